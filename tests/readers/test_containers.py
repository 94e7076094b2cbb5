"""Workbooks, JSON, archives and folders of parts."""

import gzip
import json
import math
import zipfile
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path

import geopandas
import odf.number
import odf.table
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
import xlwt

from table_io import DataError, open_table
from table_io.format import Format
from table_io.readers.opening import read_file, read_source, tables_in
from tests.readers.workbooks import workbook

TREES = [["tree", "height"], *([f"T{n}", n + 0.5] for n in range(8))]
COLUMNS = {"tree": [row[0] for row in TREES[1:]], "height": [row[1] for row in TREES[1:]]}
CSV = "".join(f"{tree},{height}\n" for tree, height in TREES)
COVERS = {
    "Front": [["Tree survey"], [], ["Published:", "2024-01-31"], ["Contact:", "Parks"]],
    "Guide": [["Sheet", "Holds"], ["trees", "Each tree"], ["Front", "Who made this"]],
    "Indice dei fogli": [["Foglio", "Campo"], ["Guide", "tree"], *[["Front", "data"]] * 40],
    "Notes": [["Column", "Meaning"], ["tree", "Its tag"], ["height", "In metres"]],
    "Method": [["Each tree was measured once from the ground in the spring of that year."]] * 3,
}


def archive(name, **members):
    with zipfile.ZipFile(name, "w") as file:
        for member, content in members.items():
            file.writestr(member.replace("_", "."), content)
    return Path(name)


def document(value):
    Path("t.json").write_text(json.dumps(value))
    return Path("t.json")


def values(path, *args, **options):
    return open_table(path, *args, **options).read().to_pydict()


class TestWorkbooks:
    def test_the_only_table_is_read_and_said(self):
        workbook(**COVERS, trees=TREES)
        assert values("t.xlsx") == COLUMNS
        assert open_table("t.xlsx").assumed == ("the table is the sheet 'trees'",)

    def test_among_several_the_setting_or_the_name_chooses(self):
        workbook(**COVERS, **{"Street trees": TREES, "shrubs": TREES[:4]})
        with pytest.raises(DataError, match=r"tables 'Street trees', 'shrubs'; .*sheet"):
            open_table("t.xlsx")
        assert values("t.xlsx", name="street_trees") == COLUMNS
        assert (
            len(values("t.xlsx", format=Format(sheet="shrubs"), name="street_trees")["tree"]) == 3
        )
        with pytest.raises(DataError, match="no sheet 'herbs', only 'Front'"):
            open_table("t.xlsx", format=Format(sheet="herbs"))

    def test_a_sheet_of_values_is_a_table_whatever_it_is_called(self):
        workbook(Index=[["year", "level"], *([2000 + n, 100.5] for n in range(9))], trees=TREES)
        assert list(tables_in(Path("t.xlsx"))) == ["Index", "trees"]

    def test_rows_are_numbered_as_the_sheet_shows_them(self):
        workbook(trees=[[], [], *([None, None, *row] for row in [["Trees"], *TREES])])
        assert values("t.xlsx") == values("t.xlsx", format=Format(header_row=4)) == COLUMNS

    @pytest.mark.parametrize("error", ["#DIV/0!", "#N/A"])
    def test_an_error_cell_is_a_cast_failure(self, error):
        workbook(trees=[*TREES[:3], ["T", error], *TREES[3:]])
        assert error in open_table("t.xlsx", {"height": "float64"}).cast_failures["height"]

    def test_a_formula_that_was_never_computed_is_a_cast_failure(self):
        workbook(trees=[*TREES[:3], ["T", "=B2*2"], *TREES[3:]])
        failures = open_table("t.xlsx", {"height": "float64"}).cast_failures
        assert failures == {"height": "#UNCOMPUTED!"}

    def test_padded_numbers_keep_their_zeros_unless_declared_numbers(self):
        book = workbook(trees=[["tree", "zip"], ["T", 2131]])
        book["trees"]["B2"].number_format = "00000"
        book.save("t.xlsx")
        assert values("t.xlsx", {"zip": "string"})["zip"] == ["02131"]
        assert values("t.xlsx", {"zip": "int32"})["zip"] == [2131]

    def test_padding_that_only_xlsx_tells_is_named(self):
        sheet = (book := xlwt.Workbook()).add_sheet("trees")
        for number, cell in enumerate(["zip", 2131, 20001]):
            sheet.write(number, 0, cell)
        book.save("plain.xls")
        sheet.write(3, 0, 2102, xlwt.easyxf(num_format_str="00000"))
        book.save("t.xls")
        with pd.ExcelWriter("t.ods") as writer:
            pd.DataFrame({"zip": [2131, 20001]}).to_excel(writer, index=False)
            writer.book.styles.addElement(style := odf.number.NumberStyle(name="zip"))
            style.addElement(odf.number.Number(minintegerdigits=5))
        assert values("plain.xls", {"zip": "string"})["zip"] == ["2131", "20001"]
        for name in ("t.xls", "t.ods"):
            assert values(name, {"zip": "int32"})["zip"][0] == 2131
            with pytest.raises(DataError, match="'zip' with leading zeros"):
                open_table(name, {"zip": "string"})

    def test_the_sheet_named_as_the_dataset_is_read_though_it_looks_like_notes(self):
        workbook(trees=TREES, Notes=[["tree", "note"], ["T", "leans"]]).save("t.xlsx")
        assert open_table("t.xlsx", name="notes").schema.names == ["tree", "note"]

    def test_a_far_stray_cell_is_named_before_the_sheet_is_loaded(self):
        book = workbook(trees=TREES)
        book["trees"]["ZZ900000"] = "x"
        book.save("t.xlsx")
        with pytest.raises(DataError, match="cell ZZ900000"):
            open_table("t.xlsx")

    def test_a_far_stray_cell_in_ods_is_named_too(self):
        def save(cell):
            with pd.ExcelWriter("t.ods") as writer:
                pd.DataFrame(COLUMNS).to_excel(writer, index=False)
                sheet = writer.book.spreadsheet.lastChild
                sheet.addElement(empty := odf.table.TableRow(numberrowsrepeated=90_000))
                empty.addElement(odf.table.TableCell(numbercolumnsrepeated=1000))
                sheet.addElement(last := odf.table.TableRow())
                last.addElement(odf.table.TableCell(numbercolumnsrepeated=1000))
                last.addElement(odf.table.TableCell(**cell))

        save({})
        assert values("t.ods") == COLUMNS
        save({"valuetype": "float", "value": 1})
        with pytest.raises(DataError, match=r"'Sheet1' has a stray cell .* 1,001 and row 90010"):
            open_table("t.ods")

    def test_a_binary_workbook_is_refused_by_its_name(self):
        with pytest.raises(DataError, match="Excel binary workbook"):
            open_table(archive("t.xlsb", **{"xl/workbook_bin": ""}))

    def test_a_workbook_that_sharepoint_has_edited_is_read(self):
        workbook(trees=TREES)
        with zipfile.ZipFile("t.xlsx", "a") as file:
            file.writestr("[trash]/0000.dat", b"\xff" * 8)
            for member in file.infolist():  # whose own headers keep the earlier time
                member.date_time = (1980, 1, 1, 0, 0, 0)
        assert values("t.xlsx") == COLUMNS

    def test_xls_and_ods_read_as_xlsx_does(self):
        sheet = (book := xlwt.Workbook()).add_sheet("trees")
        for number, row in enumerate(TREES):
            for at, cell in enumerate(row):
                sheet.write(number, at, cell)
        book.save("t.xls")
        pd.DataFrame(COLUMNS).to_excel("t.ods", index=False)
        assert values("t.xls") == values("t.ods") == COLUMNS

    def test_compare_covers_every_table_and_no_cover(self, ridescore):
        workbook("a.xlsx", **COVERS, trees=TREES, shrubs=TREES, herbs=TREES)
        workbook("b.xlsx", Front=[["New cover"]], herbs=TREES, shrubs=TREES, trees=TREES)
        assert ridescore("drift", "compare", "a.xlsx", "b.xlsx").exit_code == 0
        workbook("b.xlsx", trees=TREES, shrubs=[["bush", "height"], *TREES[1:]])
        result = ridescore("drift", "compare", "a.xlsx", "b.xlsx", "--json")
        tables = json.loads(result.stdout)["tables"]
        assert (result.exit_code, list(tables)) == (1, ["trees", "shrubs", "herbs"])
        assert "bush" in json.dumps(tables["shrubs"])
        one = ridescore("drift", "compare", "a.xlsx", "b.xlsx", "--format", "sheet=trees")
        assert one.exit_code == 0

    def test_describe_writes_its_format_down_and_check_follows_it(self, ridescore, tmp_path):
        workbook(other=TREES, data=[["Trees"], *TREES, ["Total", 32]])
        where = ("trees", "--data", "t.xlsx", "--descriptions", tmp_path)
        assert "{sheet: 'other'}" in ridescore("describe", *where).output
        assert "footer_rows: 1" in ridescore("describe", *where, "--format", "sheet=data").output
        both = ("--format", "sheet=data", "--format", "footer_rows=1")
        assert "the table starts on row 2" in ridescore("describe", *where, *both).output
        assert ridescore("check", *where).exit_code == 0
        assert "unchanged" in ridescore("describe", *where, *both).output
        assert ridescore("describe", *where, "--format", "shet=data").exit_code == 2


class TestJson:
    RECORDS = tuple(dict(zip(TREES[0], row, strict=True)) for row in TREES[1:])

    @pytest.mark.parametrize("value", [RECORDS, {"ok": 1, "result": {"rows": RECORDS}}, TREES])
    def test_records_and_rows_are_read(self, value):
        assert values(document(value)) == COLUMNS

    def test_so_are_lines_packed_or_not(self):
        lines = "\n".join(map(json.dumps, self.RECORDS)).encode()
        Path("t.jsonl").write_bytes(lines)
        Path("t.jsonl.gz").write_bytes(gzip.compress(lines))
        assert values("t.jsonl") == values("t.jsonl.gz") == COLUMNS

    def test_nothing_is_lost_to_a_type(self):
        Path("t.json").write_text(
            '[{"fee": 0.12345678901234567890, "x": Infinity, "o": {"a": [1]}}]'
        )
        assert values("t.json")["x"] == [math.inf]
        Path("t.json").write_text('[{"fee": 0.12345678901234567891, "o": {"a": [1]}}, {"fee": 2}]')
        assert values("t.json", {"fee": "decimal"}) == {
            "fee": [Decimal("0.12345678901234567891"), 2],
            "o": ['{"a":[1]}', None],
        }

    @pytest.mark.parametrize(
        ("geometry", "wkt"),
        [
            ({"points": [[1, 2], [3, 4]]}, "MULTIPOINT (1 2, 3 4)"),
            ({"xmin": 0, "ymin": 0, "xmax": 1, "ymax": 1}, "POLYGON ((0 0, 0 1, 1 1, 1 0, 0 0))"),
            (
                {
                    "rings": [
                        [[0, 0], [0, 4], [4, 4], [4, 0], [2, 0], [3, 1], [1, 1], [2, 0], [0, 0]]
                    ]
                },
                "POLYGON ((0 0, 0 4, 4 4, 4 0, 0 0), (2 0, 3 1, 1 1, 2 0))",
            ),
            ({"type": "Point", "coordinates": [1, 2, 3, 4]}, "POINT (1 2 3)"),
        ],
    )
    def test_each_shape_is_read(self, geometry, wkt):
        [wkb] = values(document({"features": [{"geometry": geometry}]}))["geometry"]
        assert shapely.from_wkb(wkb).equals(shapely.from_wkt(wkt))

    def test_no_shape_becomes_null(self):
        flat = {"rings": [[[0, 0], [1, 1], [2, 2], [0, 0]]]}
        assert values(document({"features": [{"geometry": flat}]}))["geometry"] != [None]
        with pytest.raises(DataError, match="curvePaths"):
            open_table(document({"features": [{"geometry": {"curvePaths": [[]]}}]}))

    @pytest.mark.parametrize(("wkid", "crs"), [(102100, "EPSG:3857"), (102003, "ESRI:102003")])
    def test_an_esri_layer_has_its_crs_and_dates(self, wkid, crs):
        layer = {
            "spatialReference": {"wkid": wkid},
            "fields": [{"name": "seen", "type": "esriFieldTypeDate"}],
            "features": [{"attributes": {"seen": 86_400_000}, "geometry": {"x": 1, "y": 2}}],
        }
        assert open_table(document(layer)).geometry == {"geometry": crs}
        assert values("t.json")["seen"] == [datetime(1970, 1, 2)]
        assert read_source(Path("t.json")).read()["seen"].to_pylist() == [86_400_000]

    def test_one_page_of_a_layer_is_refused_or_marked(self):
        path = document({"features": [], "exceededTransferLimit": True})
        assert read_file(path).is_truncated
        with pytest.raises(DataError, match="only one page"):
            open_table(path)


class TestArchives:
    def test_a_member_is_chosen_by_name_and_prose_is_no_table(self):
        path = archive("t.zip", trees_txt=CSV, stops_txt="id,n\n", README_txt="Hello, all.\nBye.")
        assert list(tables_in(path)) == ["trees.txt", "stops.txt"]
        assert (
            values(path, name="trees") == values(path, format=Format(layer="trees.txt")) == COLUMNS
        )

    def test_a_shapefile_is_read_loose_or_zipped(self):
        points = [shapely.Point(1, 2)]
        geopandas.GeoDataFrame({"name": ["Zoë"]}, geometry=points, crs=26985).to_file("a.shp")
        files = {path.name.replace(".", "_"): path.read_bytes() for path in Path().glob("a.*")}
        for path in ("a.shp", archive("t.zip", **files)):
            assert values(path) == {"name": ["Zoë"], "geometry": [points[0].wkb]}
            assert open_table(path).geometry == {"geometry": "EPSG:26985"}


class TestParts:
    def parts(self, **files):
        for name, content in files.items():
            (path := Path("t", name)).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content)
            else:
                pq.write_table(pa.table(content), path)

    def test_parts_of_text_are_typed_together_in_the_order_of_their_numbers(self):
        self.parts(**{"p10.csv": "b,a\ny,0042\n", "p2.csv": "a,b\n7,x\n", "_SUCCESS": ""})
        assert values("t") == values("t/*.csv") == {"a": ["7", "0042"], "b": ["x", "y"]}

    def test_a_folder_s_name_gives_its_column(self):
        self.parts(**{"year=2023/0.parquet": {"n": [1]}, "year=2024/0.parquet": {"n": [2.5]}})
        assert values("t") == {"n": [1, 2.5], "year": [2023, 2024]}
        assert open_table("t").read(["year"]).to_pydict() == {"year": [2023, 2024]}

    def test_parts_that_differ_are_named(self):
        self.parts(**{"1.csv": "a,b\n1,x\n", "2.csv": "a,c\n1,x\n"})
        with pytest.raises(DataError, match=r"1\.csv and .*2\.csv has a column 'b'"):
            open_table("t")


def test_far_dates_in_old_parquet_are_kept():
    far = {"at": [datetime(9999, 12, 31)]}
    pq.write_table(pa.table(far), "t.parquet", use_deprecated_int96_timestamps=True)
    assert values("t.parquet") == far


@pytest.mark.parametrize(
    ("kind", "cells", "as_declared"),
    [
        ("decimal", ["1.10", "1,200", "1e-3", "x"], [Decimal("1.1"), 1200, Decimal("0.001"), None]),
        ("time", ["7:30", "07:30:01 PM", "25:00"], [time(7, 30), time(19, 30, 1), None]),
        ("json", ["[1]", "{a}"], ["[1]", None]),
    ],
)
def test_text_fits_the_later_types(kind, cells, as_declared):
    Path("t.csv").write_text("id,a\n" + "".join(f'x,"{cell}"\n' for cell in cells))
    table = open_table("t.csv", {"a": kind}).as_declared
    assert (table.type_of("a"), table.read()["a"].to_pylist()) == (kind, as_declared)
