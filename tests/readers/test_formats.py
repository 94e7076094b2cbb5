import gzip
import json
import math
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import geopandas
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely

from descriptions import Description, open_described
from ridescore_core.environment import expand_home
from ridescore_core.errors import CannotRun, DataError
from table_io.readers.opening import open_table, read_file

POINT = shapely.Point(1, 2)


def geojson(*rows, **members):
    features = [
        {"type": "Feature", "id": n, "properties": row, "geometry": POINT.__geo_interface__}
        for n, row in enumerate(rows)
    ]
    document = {"type": "FeatureCollection", "features": features, **members}
    Path("t.geojson").write_text(json.dumps(document), encoding="utf-8-sig")
    return Path("t.geojson")


def types(table):
    return {name: table.type_of(name) for name in table.schema.names}


class TestGeoJson:
    def test_text_stays_text_and_numbers_numbers(self):
        table = open_table(
            geojson(
                {"time": "07:30:00", "code": "42", "n": 1, "mixed": 1, "day": "2024-01-31"},
                {"n": math.nan, "mixed": "x", "tags": ["a"]},
            )
        )
        assert types(table) == {
            **{"time": "string", "code": "string", "n": "int64", "mixed": "string"},
            **{"day": "date", "tags": "json", "geometry": "geometry"},
        }
        assert (table.geometry, table.exact_types) == ({"geometry": "EPSG:4326"}, False)

    @pytest.mark.parametrize("kind", ["int16", "int64", "float32", "float64"])
    def test_whole_numbers_fit_any_numeric_type(self, kind):
        table = open_table(geojson({"n": 25}, {"n": 30.0}, {"n": None}), {"n": kind})
        assert (table.type_of("n"), table.read()["n"].to_pylist()) == (kind, [25, 30, None])

    def test_the_description_names_the_geometry_and_may_ask_for_the_ids(self):
        table = open_table(geojson({}, {}), {"id": "int16", "shape": "geometry"})
        assert table.read().to_pydict() == {"id": [0, 1], "shape": [POINT.wkb] * 2}

    def test_with_no_features_it_has_the_declared_columns(self):
        declared = {"n": "int16", "day": "date", "geometry": "geometry"}
        assert types(open_table(geojson(), declared)) == declared

    def test_a_stated_crs_is_kept(self):
        crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::26985"}}
        assert open_table(geojson({}, crs=crs)).geometry == {"geometry": "EPSG:26985"}


class TestGeoPackage:
    def test_it_keeps_its_types_shapes_and_crs(self):
        kinds = {"a": "int16", "b": "int32", "c": "int64", "d": "float32", "e": "bool"}
        frame = pd.DataFrame(dict.fromkeys(kinds, (0, 1))).astype(kinds)
        line = shapely.LineString([(0, 0), (1, 1)])
        geopandas.GeoDataFrame(frame, geometry=[line, None], crs=26985).to_file("a b#.gpkg")
        table = open_table(Path("a b#.gpkg"))
        assert types(table) == kinds | {"geometry": "geometry"}
        assert table.geometry == {"geometry": "EPSG:26985"}
        assert table.read()["geometry"].to_pylist() == [line.wkb, None]

    def test_with_no_crs_it_is_unknown(self):
        with pytest.warns(UserWarning, match="crs"):
            geopandas.GeoDataFrame(geometry=[POINT]).to_file("t.gpkg")
        assert open_table(Path("t.gpkg")).geometry == {"geometry": None}

    def test_among_several_layers_none_is_guessed(self):
        for layer in ("roads", "stops"):
            frame = geopandas.GeoDataFrame({layer: [1]}, geometry=[POINT], crs=4326)
            frame.to_file("t.gpkg", layer=layer)
        assert open_table(Path("t.gpkg"), name="stops").schema.names == ["stops", "geometry"]
        with pytest.raises(DataError, match=r"tables 'roads', 'stops'; .*layer"):
            open_table(Path("t.gpkg"))
        named = Path("t.gpkg").rename("roads.gpkg")
        assert open_table(named, name="other").schema.names == ["roads", "geometry"]

    def test_one_with_no_features_need_not_list_geometry_columns(self):
        pyogrio.write_dataframe(pd.DataFrame({"n": [1, 2]}), "t.gpkg")
        with closing(sqlite3.connect("t.gpkg")) as database:
            database.execute("DROP TABLE IF EXISTS gpkg_geometry_columns")
        assert open_table("t.gpkg").read().to_pydict() == {"n": [1, 2]}


@pytest.mark.parametrize(
    "text",
    [
        "POINT (1 2)",
        "LINESTRING Z (0 0 1, 1 1 2)",
        "POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 1, 6 2, 5 1))",
        "MULTIPOINT (0 0, 1 1)",
        "MULTILINESTRING ((0 0, 1 1), (2 2, 3 3, 4 4))",
        "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), ((5 5, 6 5, 6 6, 5 5)))",
    ],
)
def test_native_geoparquet_reads_as_its_wkb(text):
    shapes = [shapely.from_wkt(text), None, shapely.from_wkt(text)]
    frame = geopandas.GeoDataFrame(geometry=shapes, crs=4326)
    frame.to_parquet("t.parquet", geometry_encoding="geoarrow")
    wkb = open_table(Path("t.parquet")).read()["geometry"].to_pylist()
    assert wkb == list(shapely.to_wkb(shapes, flavor="iso"))


def test_the_row_numbers_that_pandas_saves_are_no_column_but_a_named_index_is():
    filtered = pd.DataFrame({"id": [5, 9, 7, 3], "n": 1}).query("id != 9")
    for frame, names in [(filtered, ["id", "n"]), (filtered.set_index("id"), ["n", "id"])]:
        frame.to_parquet("t.parquet", index=True)
        assert open_table(Path("t.parquet")).read().column_names == names


def test_a_folder_is_not_called_missing():
    Path("t.parquet").mkdir()
    with pytest.raises(CannotRun, match="holds no Parquet or CSV"):
        open_table(Path("t.parquet"))


def test_a_workbook_gives_its_first_sheet_that_holds_anything():
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()
    row = [1, 1.234, "0042", date(2024, 1, 31), datetime(2024, 1, 31, 7, 30), True]
    for cells in (["A title"], [], [*"abcde", 2024], row):
        sheet.append(cells)
    workbook.save("t.xlsx")
    reading = read_file(Path("t.xlsx"))
    assert reading.table.read().to_pylist() == [dict(zip([*"abcde", "2024"], row, strict=True))]
    assert reading.layout_profile == "title_skipped"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "geojson", "gpkg"])
def test_a_read_stops_at_its_cap_and_says_so_whatever_the_file_is_called(suffix):
    frame = geopandas.GeoDataFrame({"n": range(5)}, geometry=[POINT] * 5, crs=4326)
    write = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    write.get(suffix, frame.to_file)(f"t.{suffix}")
    path = Path(f"t.{suffix}").rename("download")
    for cap in (4, 5):
        reading = read_file(path, cap)
        assert reading.table.read(["n"])["n"].to_pylist() == list(range(cap))
        assert reading.is_truncated == (cap == 4)


class TestRefused:
    @pytest.mark.parametrize(
        ("name", "content", "why"),
        [
            ("t.csv", b"", "it is empty"),
            ("t.csv", b"\r\n,,\r\n", "it is empty"),
            ("t.csv", b"\n<!DOCTYPE html><title>404</title>", "it is an HTML or XML page"),
            ("t.csv", b'{"error": "not found"}', "it has no records or features, only the ser"),
            ("t.csv", gzip.compress(b"a,b\n1,2\n" * 99, mtime=0)[:-9], "it cannot be unpacked"),
            ("t.csv", b"\xef\xbb\xbfname\ncaf\xe9\n", "line 2 is not text in utf-8"),
            ("t.csv", b"a\n1\n" + bytes(500), "it is damaged, or in no known format: line 3"),
            ("t.csv", b"%PDF-1.7", "it is a PDF document"),
            ("t.xls", b"<table><tr><td>1", "it is an HTML or XML page"),
            ("t.kml", b'<?xml version="1.0"?>\n<kml>', "it is a KML file"),
            ("t.csv", b"ARROW1\0\0", "it is an Arrow or Feather file"),
            ("t.json", b'{"type": "Topology"}', "it is TopoJSON"),
            pytest.param("t.json", b"[" * 99_999, "it is JSON that is nested too", id="deep"),
            ("t.geojson", b'{"type": "FeatureCollection", "features": [{', "it is not valid JSON"),
            ("t.geojson", b'{"type": "FeatureCollection", "features": [1]}', "it is not valid"),
            ("t.geojson", b'{"type": "FeatureCollection"}', "it is JSON, but holds no list"),
            ("t.geojson", b'{"type": "Feature", "geometry": {"type": "X"}}', "it is not valid"),
            ("t.parquet", b"a,b\n1,2\n", "it is damaged, or not a .parquet file"),
            ("t.parquet", b"PAR1\x15\x04", "it is damaged Parquet"),
            ("t.gpkg", b"SQLite format 3\0" + bytes(99), "it is not a valid GeoPackage"),
            ("t.xlsx", b"PK\x03\x04", "it is not a whole zip archive or workbook"),
        ],
    )
    def test_what_is_no_table_is_named_for_what_it_is(self, name, content, why):
        Path(name).write_bytes(content)
        with pytest.raises(DataError, match=re.escape(f"{name} cannot be read: {why}")):
            open_table(Path(name))

    def test_an_archive_with_no_table(self):
        with zipfile.ZipFile("t.zip", "w") as archive:
            archive.writestr("t.pdf", "a\n1\n")
        with pytest.raises(DataError, match="it holds no table"):
            open_table(Path("t.zip"))

    def test_two_parquet_columns_of_one_name(self):
        pq.write_table(pa.table([[1], [2]], ["a", "a"]), "t.parquet")
        with pytest.raises(DataError, match="2 columns named 'a'"):
            open_table(Path("t.parquet"))

    def test_a_file_past_the_limit_is_not_read(self):
        with Path("t.csv").open("wb") as file:
            file.write(b"[{")
            file.truncate(2**31 + 1)
        with pytest.raises(DataError, match="only Parquet and CSV may be larger than 2 GB"):
            open_table(Path("t.csv"))


def test_every_real_file_passes_its_own_check_or_is_refused_by_column(
    shared_data, ridescore, tmp_path, monkeypatch
):
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path))
    paths = [p for p in (shared_data / "formats").rglob("*") if p.suffix in (".parquet", ".csv")]
    assert paths
    for n, path in enumerate(paths):
        described = ridescore("describe", f"d{n}", "--data", path)
        table = open_described(path, Description(dataset="d"))
        lacking = [name for name, kind in types(table).items() if kind is None]
        if path.name == "int96_from_spark.parquet":  # with a time that overflows
            assert "INT96" in described.stderr
        elif lacking:
            assert described.exit_code == 1, path
            assert lacking[0] in described.stderr, path
        else:
            checked = ridescore("check", f"d{n}", "--data", path)
            is_off_the_globe = path.name == "geospatial-with-nan.parquet"  # at latitude 140
            assert checked.exit_code == is_off_the_globe, (path, checked.output)
            assert not is_off_the_globe or "EPSG:4326" in checked.output


def test_a_tilde_is_a_home_folder_only_where_there_is_one(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ana")
    assert expand_home("~/trees.csv") == Path("/home/ana/trees.csv")
    assert expand_home("~old-trees.csv") == Path("~old-trees.csv")
