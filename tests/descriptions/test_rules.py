"""How rules are written, what they become, and what `describe` does with them."""

import pickle

import geopandas
import pytest
import shapely

from descriptions import (
    DescriptionError,
    ForeignKey,
    InRange,
    InSet,
    NotNull,
    RowCount,
    Unique,
    checks_of,
    read_description,
    rules_of,
    strict_rules,
)
from descriptions.validation import validate

HEAD = "dataset: roads\ntitle: Roads\ndescription: All.\n"
COLUMN = "columns: [{name: n, type: int64, description: Lanes., %s}]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rows: [1.5, 2]", "expected whole numbers of rows"),
        ("rows: [5, 1]", "is reversed"),
        ("format: {shet: a}", "did you mean 'sheet'"),
        ("geometry: {column: g, type: Point, crs: WGS84, bounds: [1, 2, 0, 3]}", "is reversed"),
        ("geometry: {column: g, type: Point, crs: WGS84, bounds: [1, 2]}", "four numbers"),
        ("tolerate: 1", "a key tolerates nothing"),
        (COLUMN % "tolerate: 0.5", "neither a count of rows"),
        (COLUMN % "tolerate: 101%", "neither a count of rows"),
        (COLUMN % "tolerate: {key: 1}", "'key' tolerates nothing"),
        ("key: n\ncolumns: [{name: n, type: json}]", "cannot identify a row"),
    ],
)
def test_a_malformed_rule_is_named(write, text, message):
    with pytest.raises(DescriptionError, match=message):
        read_description(write(HEAD + text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key: n\n" + COLUMN % "nullable: false, tolerate: 1", "a key tolerates nothing"),
        (COLUMN % "tolerate: 1", "has nothing to tolerate"),
    ],
)
def test_a_tolerance_that_does_nothing_is_pointed_out(write, text, message):
    [problem] = validate([write(HEAD + text)])
    assert message in problem.message


def test_describe_leaves_tolerant_rules_to_their_author(write, describe):
    path = write(HEAD + COLUMN % "nullable: false, values: {1: One.}, tolerate: 1")
    assert describe({"n": [1, 2, None]}).splitlines()[1:] == []
    assert "null in 2 rows, more than it tolerates" in describe({"n": [1, None, None]})
    assert read_description(path).columns[0].tolerances == {"nulls": 1, "values": 1}


def test_describe_keeps_rows_and_bounds_and_says_where_the_data_breaks_them(write, describe):
    geometry = "geometry: {column: geometry, type: Point, crs: EPSG:4326, bounds: [0, 0, 1, 1]}\n"
    path = write(text := f"{HEAD}rows: [2, null]\n{geometry}")
    said = describe(geopandas.GeoDataFrame(geometry=[shapely.Point(2, 0)], crs=4326))
    assert "should have at least 2" in said and "outside the bounds [0, 0, 1, 1]" in said
    assert path.read_text().replace("key: []\n", "") == text


def test_describe_and_check_both_take_minus_zero_for_zero(write, describe, ridescore, tmp_path):
    write(HEAD + "key: n\ncolumns: [{name: n, type: float64}]\n")
    assert "key [n] has duplicates (1 row extra)" in describe({"n": [0.0, -0.0, 1.0]})
    checked = ridescore("check", "roads", "--data", tmp_path / "roads.parquet")
    assert "2 rows share 1 duplicate key" in checked.output


EVERY_RULE = """
key: id
rows: [1, null]
geometry: {column: g, type: Point, crs: WGS84, bounds: [0, 0, 1, 1]}
references: [{columns: n, dataset: lanes, tolerate: 2}]
columns:
  - {name: id, type: string, nullable: false, tolerate: 1}
  - {name: n, type: int64, range: [0, null], values: {1: One.}, tolerate: {range: 1%}}
  - {name: gone, type: int64, range: [0, 1], removed: true}
"""


def test_a_description_becomes_a_list_of_plain_rules(write):
    description = read_description(write(HEAD + EVERY_RULE))
    *others, shapes, box = rules = rules_of(description)
    assert [(r.check, r.columns, r.constraint, r.tolerance) for r in others] == [
        ("rows", (), RowCount(1, None), None),
        ("key", ("id",), Unique(), None),
        ("references", ("n",), ForeignKey("lanes"), 2),
        ("key", ("id",), NotNull(), None),
        ("nulls", ("id",), NotNull(), None),
        ("range", ("n",), InRange(0, None), "1%"),
        ("values", ("n",), InSet((1,)), None),
    ]
    assert (shapes.constraint.types, box.constraint.box) == (("Point",), (0, 0, 1, 1))
    assert set(pickle.loads(pickle.dumps(rules))) == set(rules)
    assert rules_of(description, grammar=1) == [*others, shapes]
    assert {r.check for r in set(rules) - set(strict_rules(description))} == {"references", "range"}


def test_only_a_description_that_limits_its_rows_has_that_check(write):
    assert "rows" in checks_of(read_description(write(HEAD + EVERY_RULE)))
    assert checks_of(read_description(write(HEAD))) == checks_of(None)
    assert "rows" not in checks_of(None)
