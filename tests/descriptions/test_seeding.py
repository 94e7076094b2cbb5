from datetime import date, timedelta

import geopandas
import pyarrow as pa
import pytest
import shapely
import yaml

from descriptions.files import read_description

AWKWARD = [
    "No", "y", "010", "1.10", "null", "~", "", " a ", "a: b", "a #b", "#", "two\nlines", "it's",
    'say "hi"', "- x", "[a, b]", "*a", "<<", "a.b", "naïve 😀", "\x1b[2J", "a\u2028b", "a\\b",
    "TODO", "2024-01-31", "07:30", "a:", "\ttab", "a\r\nb", "=",
]  # fmt: skip


def test_machine_fields_are_filled_and_the_rest_is_todo(describe, folder):
    describe(
        {
            "road_id": ["a", "b", "c", "d"],
            "speed": pa.array([25, None, 20, 45], pa.int16()),
            "grade": pa.array([0.1, float("nan"), 2, 1], pa.float32()),
            "surface": pa.array(["paved", "gravel", "paved", "paved"]).dictionary_encode(),
        }
    )
    prose = "    description: TODO\n    source: TODO\n"
    assert (folder / "roads.yaml").read_text() == (
        "dataset: roads\ntitle: TODO\ndescription: TODO\nkey: [road_id]\ncolumns:\n"
        f"  - name: road_id\n    type: string\n    nullable: false\n{prose}"
        f"  - name: speed\n    type: int16\n    nullable: true\n    unit: TODO\n{prose}"
        "    range: TODO  # observed 20 to 45\n"
        f"  - name: grade\n    type: float32\n    nullable: true\n    unit: TODO\n{prose}"
        "    range: TODO  # observed 0.1 to 2\n"
        f"  - name: surface\n    type: string\n    nullable: false\n{prose}"
        "    values:\n      gravel: TODO\n      paved: TODO\n"
    )


def test_every_row_group_counts(describe, folder):
    describe({"n": [*range(4999), -7], "kind": ["a"] * 4999 + ["b"], "gap": [1] * 4999 + [None]})
    _, kind, gap = read_description(folder / "roads.yaml").columns
    assert (list(kind.values), gap.nullable) == (["a", "b"], True)
    assert "observed -7 to 4998" in (folder / "roads.yaml").read_text()


def test_free_text_is_no_category(describe, folder):
    describe(
        {"id": range(90), "street": [f"{n % 30} St" for n in range(90)], "note": ["x" * 99] * 90}
    )
    assert [c.values for c in read_description(folder / "roads.yaml").columns] == [None] * 3


def test_no_rows_claim_no_key_and_allow_nulls(describe, folder):
    describe({"id": pa.array([], pa.int32())})
    read = read_description(folder / "roads.yaml")
    assert (read.key, read.columns[0].type, read.columns[0].nullable) == ((), "int32", True)


def test_geometry_has_its_types_and_crs(describe, folder):
    shapes = [shapely.box(0, 0, 1, 1), None, shapely.MultiPolygon([shapely.box(0, 0, 1, 1)])]
    describe(geopandas.GeoDataFrame({"id": [1, 2, 3]}, geometry=shapes, crs=26985))
    geometry = read_description(folder / "roads.yaml").geometry
    assert (geometry.type, geometry.crs) == (("Polygon", "MultiPolygon"), "EPSG:26985")


def test_an_unknown_crs_is_not_guessed(describe, folder):
    output = describe(geopandas.GeoDataFrame(geometry=[shapely.Point(0, 0)]))
    assert "unknown CRS" in output
    assert "geometry.crs" in read_description(folder / "roads.yaml").unwritten()


def test_awkward_names_and_values_read_back_as_they_are_in_any_yaml_reader(
    describe, ridescore, folder
):
    output = describe({name: [name, name] for name in AWKWARD})
    path = folder / "roads.yaml"
    expected = [(name, [name]) for name in AWKWARD]
    assert [(c.name, list(c.values)) for c in read_description(path).columns] == expected
    theirs = yaml.safe_load(path.read_bytes())["columns"]
    assert [(c["name"], list(c["values"])) for c in theirs] == expected
    assert "\x1b" not in output
    assert ridescore("check", "roads", "--data", "roads.parquet").exit_code == 0


def test_types_that_the_grammar_lacks_are_refused_by_column(describe, folder):
    output = describe({"id": [1], "photo": [b"\xff\xd8"], "wait": [timedelta(1)]}, status=1)
    assert all(word in output for word in ["'photo' is 'binary", "'wait' is 'duration", "json"])
    assert list(folder.iterdir()) == []


DAYS = [date(2024, 1, 1), date(2024, 1, 2)]
KEYS = {
    "identifier over name": ({"name": ["a", "b"], "block_id": [7, 8]}, ("block_id",)),
    "identifier over serial": ({"OBJECTID": [1, 2], "BLOCKKEY": ["x", "y"]}, ("BLOCKKEY",)),
    "serial over name": ({"name": ["a", "b"], "OBJECTID": [1, 2]}, ("OBJECTID",)),
    "not one that repeats": ({"ward_id": [1, 1], "crashId": [1, 2]}, ("crashId",)),
    "not one with nulls": ({"id": [1, None], "name": ["a", "b"]}, ("name",)),
    "not a word that ends in id": ({"name": ["a", "b"], "paid": [3, 4]}, ("name",)),
    "composite": (
        {"station": list("aabb"), "day": DAYS * 2, "count": [5, 6, 7, 8], "note": list("wxyz")},
        ("station", "day"),
    ),
    "composite of identifiers": (
        {"note": list("wxyz"), "route_id": [1, 1, 2, 2], "stop_id": [1, 2, 1, 2]},
        ("route_id", "stop_id"),
    ),
    "composite with attributes in between": (
        {
            "coach": list("pqpp"),
            "year": [1, 1, 2, 2],
            "club": list("aaaa"),
            "league": list("xxxx"),
            "spell": [1, 2, 1, 2],
        },
        ("year", "spell"),
    ),
    "name over a leading number": ({"people": [9, 4], "name": ["a", "b"]}, ("name",)),
    "a leading number at last": ({"year": [2020, 2021], "count": [9, 4]}, ("year",)),
    "no prose": ({"remark": ["a" * 200, "b"]}, ()),
    "no measure": ({"kind": ["a", "a"], "speed": [20, 25], "length": [0.5, 0.7]}, ()),
    "repeat far apart": ({"id": [*range(20_000), 0]}, ()),
}


@pytest.mark.parametrize(("data", "key"), KEYS.values(), ids=KEYS)
def test_the_key_is_what_identifies_a_row(describe, folder, data, key):
    describe(data)
    assert read_description(folder / "roads.yaml").key == key
