import re

import geopandas
import pytest
import shapely

from descriptions.files import read_description

REFUSAL = re.compile(r"the grammar lacks a type:\n  '.+' is \S+")


def test_every_real_file_is_described_and_passes_or_is_refused_by_column_and_type(
    ridescore, folder, shared_data
):
    files = [f for f in (shared_data / "formats").rglob("*") if f.suffix in (".parquet", ".csv")]
    passed, wrong = 0, {}
    for number, file in enumerate(sorted(files)):
        name = f"file_{number}"
        described = ridescore("describe", name, "--data", file)
        if described.exit_code == 1 and REFUSAL.search(described.output):
            continue
        checked = ridescore("check", name, "--data", file)
        again = ridescore("describe", name, "--data", file)
        if (described.exit_code, checked.exit_code) == (0, 0) and "unchanged" in again.output:
            passed += 1
        else:
            wrong[file.name] = described.output + checked.output
    # This one has a latitude of 100, as both commands say.
    assert wrong.pop("geospatial-with-nan.parquet").count("that EPSG:4326 cannot hold") == 2
    assert "column 'a' has an INT96 timestamp" in wrong.pop("int96_from_spark.parquet")
    assert wrong == {}
    assert passed > len(files) / 2


@pytest.mark.parametrize("suffix", ["parquet", "geojson", "gpkg"])
def test_one_table_has_one_description_in_every_format(ridescore, folder, suffix):
    data = {"id": ["001", "002"], "share": [0.5, None], "lit": [True, False]}
    frame = geopandas.GeoDataFrame(data, geometry=[shapely.Point(1, 2)] * 2, crs=4326)
    (frame.to_parquet if suffix == "parquet" else frame.to_file)(f"roads.{suffix}")
    assert ridescore("describe", "roads", "--data", f"roads.{suffix}").exit_code == 0
    read = read_description(folder / "roads.yaml")
    assert [(c.type, c.nullable) for c in read.columns] == [
        ("string", False), ("float64", True), ("bool", False), ("geometry", False),
    ]  # fmt: skip
    assert (read.key, read.geometry.type, read.geometry.crs) == (("id",), ("Point",), "EPSG:4326")


class TestFormatsWithoutExactTypes:
    DECLARED = """
        dataset: roads
        columns:
          - {name: code, type: string}
          - {name: lanes, type: int16}
          - {name: width, type: float32}
          - {name: opened, type: date}
    """

    @pytest.fixture
    def types_after(self, ridescore, write, tmp_path):
        def types_after(row):
            path = write(self.DECLARED)
            (tmp_path / "roads.csv").write_text(f"code,lanes,width,opened\n7,2,12,\n{row}\n")
            output = ridescore("describe", "roads", "--data", "roads.csv").output
            return [column.type for column in read_description(path).columns], output

        return types_after

    def test_a_declared_type_that_the_values_fit_stays(self, types_after):
        types, output = types_after("8,4,30,")
        assert types == ["string", "int16", "float32", "date"]
        assert "unchanged" in output

    def test_one_that_they_outgrow_changes_and_the_report_says_why(self, types_after):
        types, output = types_after("8,2.5,30,")
        assert types == ["string", "float64", "float32", "date"]
        assert "lanes.type: int16 -> float64, for values such as '2.5'" in output


def test_a_range_that_nobody_wrote_goes_when_a_number_becomes_a_date(ridescore, folder, tmp_path):
    for day in ("1980", "1980-01-01"):
        (tmp_path / "years.csv").write_text(f"id,start\na,{day}\n")
        ridescore("describe", "years", "--data", "years.csv")
        assert ridescore("check", "years", "--data", "years.csv").exit_code == 0


class TestRowsThatAreNoRecords:
    @pytest.fixture
    def describe(self, ridescore, folder, tmp_path):
        def describe(top="", foot=""):
            rows = f"stop,riders,length\n{top}Elm,10,1.5\nOak,20,2.5\nAsh,5,NA\n{foot}"
            (tmp_path / "stops.csv").write_text(rows)
            return ridescore("describe", "stops", "--data", "stops.csv")

        return describe

    @pytest.mark.parametrize(
        ("rows", "named"),
        [
            ({"top": ",-,km\n"}, "row 2, with '-'"),
            ({"top": "-,people,km\n"}, "header_rows: 2"),
            ({"foot": "Total,35,4.0\n"}, "row 5, with 'Total'"),
            ({"foot": "Total riders,35,\n"}, "row 5, with 'Total riders'"),
            ({"foot": "Source: the 2024 count\n"}, "row 5, with 'Source: the 2024 count'"),
            ({"foot": "Total,35,4.0\n* estimated,,\n"}, "footer_rows: 2"),
            ({"foot": "stop,riders,length\nYew,1,1\n"}, "row 5 repeats the header"),
            ({"foot": ",counted in May,\n"}, "row 5, with 'counted in May'"),
        ],
    )
    def test_one_is_refused_by_name_and_nothing_is_seeded(self, describe, folder, rows, named):
        result = describe(**rows)
        assert (result.exit_code, list(folder.glob("*.yaml"))) == (1, [])
        assert named in result.output

    @pytest.mark.parametrize(
        "rows",
        [
            {"top": "Fir,many,long\n"},
            {"top": ",NA,-\n"},
            {"foot": "Yew,,\n"},
            {"foot": "Total Wine,3,1\n"},
            {"top": "Total,1,1\n", "foot": "Total,2,2\n"},
            {"foot": "Total,35,4.0\nYew,1,1\n"},
        ],
    )
    def test_an_odd_record_is_data(self, describe, rows):
        assert describe(**rows).exit_code == 0


def test_wkt_keeps_the_crs_that_its_author_declared(ridescore, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path))
    (tmp_path / "stops.csv").write_text("stop,at\na,POINT (401300 137957)\n")
    (tmp_path / "stops.yaml").write_text(
        "dataset: stops\ngeometry: {column: at, type: Point, crs: 'EPSG:26985'}\n"
    )
    assert ridescore("describe", "stops", "--data", "stops.csv").exit_code == 0
    assert "crs: 'EPSG:26985'" in (tmp_path / "stops.yaml").read_text()
    assert ridescore("check", "stops", "--data", "stops.csv").exit_code == 0


@pytest.mark.parametrize(
    "command", ["check stops --data out/stops.csv", "publish p.yaml --data out"]
)
@pytest.mark.parametrize(("last_id", "status"), [("c", 0), ("a", 1)])
def test_a_command_says_what_it_assumed_whatever_its_outcome(
    ridescore, folder, tmp_path, command, last_id, status
):
    (tmp_path / "p.yaml").write_text("{name: stops, publisher: Us, licence: CC0-1.0}")
    (stops := tmp_path / "out/stops.csv").parent.mkdir()
    stops.write_text("Our stops\n\nid,riders\na,1\nb,3\n")
    described = ridescore("describe", "stops", "--data", stops)
    assert "assumed:\n  the table starts on row 3" in described.stdout
    stops.write_text(f"{stops.read_text()}{last_id},2\n")
    result = ridescore(*command.split(), "--json")
    assert result.exit_code == status
    assert result.stderr.count("assumed of out/stops.csv: the table starts on row 3") == 1
