from difflib import ndiff

import geopandas
import pyarrow as pa
import pytest
import shapely

from descriptions.files import read_description

ROADS = """\
# Ask the streets team before changing this.
dataset: roads
title: 'Roads'
description: >
  One row
  per block.
key: [id]  # stable
columns:
  - name: id
    type: string
    nullable: false
    description: The block.
  - name: speed
    type: "int64"  # as posted
    nullable: false
    description: The limit.
    range: [5, 65]
    # 65 is the freeway.
  # Surveyed yearly.
  - name: surface
    type: string
    description: |
      What it is paved with.
    values: {paved: Asphalt.}
"""
DATA = {"id": ["a", "b"], "speed": [20, 25], "surface": ["paved", "paved"]}


@pytest.fixture
def merged(describe, write):
    """The changed lines and the report, once a second run has been seen to change nothing."""

    def merged(data, text=ROADS):
        path = write(text)
        output = describe(data)
        after = path.read_text()
        assert "unchanged" in describe(data)
        assert path.read_text() == after
        diff = ndiff(text.splitlines(), after.splitlines())
        return [line for line in diff if line[0] in "+-"], output

    return merged


def without(name, **more):
    return {column: values for column, values in DATA.items() if column != name} | more


class TestColumns:
    def test_data_that_agrees_leaves_the_file_untouched(self, describe, write):
        path = write(ROADS)
        before = path.stat()
        assert describe(DATA) == "roads: unchanged descriptions/roads.yaml\n"
        assert path.stat().st_ino == before.st_ino

    def test_a_new_column_goes_in_the_datas_order_between_its_neighbours_comments(
        self, describe, write
    ):
        path = write(ROADS)
        assert "+ lit bool" in describe(without("surface", lit=[True, None]) | DATA)
        entry = "  - name: lit\n    type: bool\n    nullable: true\n"
        entry += "    description: TODO\n    source: TODO\n"
        assert path.read_text() == ROADS.replace("  # Surveyed", f"{entry}  # Surveyed")

    def test_a_type_is_updated_inside_its_quotes(self, merged):
        lines, output = merged(DATA | {"speed": [20.5, 25]})
        assert lines == ['-     type: "int64"  # as posted', '+     type: "float64"  # as posted']
        assert "speed.type: int64 -> float64" in output

    def test_a_column_with_no_values_keeps_its_type(self, merged):
        assert merged(DATA | {"speed": pa.nulls(2)}, ROADS.replace("false", "true"))[0] == []

    def test_a_vanished_column_is_marked_and_comes_back_as_it_was(self, merged, describe, folder):
        assert merged(without("speed"))[0] == ["+     removed: true"]
        assert "speed is revived" in describe(DATA)
        assert (folder / "roads.yaml").read_text() == ROADS

    def test_reviving_keeps_the_comment_on_the_mark(self, merged):
        lines, _ = merged(DATA, f"{ROADS}    removed: true  # since May\n")
        assert lines == ["-     removed: true  # since May", "+     # since May"]

    def test_a_range_left_on_text_is_kept_and_reported(self, merged):
        lines, output = merged(DATA | {"speed": ["slow", "fast"]})
        assert len(lines) == 2
        assert "roads.yaml:17:12: speed.range: only a numeric column" in output

    def test_a_start_by_hand_is_completed(self, describe, write):
        path = write("# Mine.\ndataset: roads\ntitle: Roads\ncolumns:\n")
        describe(DATA)
        assert path.read_text().startswith("# Mine.\ndataset: roads\ntitle: Roads\nkey: [id]\n")
        assert [column.name for column in read_description(path).columns] == list(DATA)


class TestValues:
    def test_a_value_seen_later_is_added(self, merged):
        lines, _ = merged(DATA | {"surface": ["No", "paved"]})
        assert lines[1:] == ['+     values: {paved: Asphalt., "No": TODO}']

    @pytest.mark.parametrize(
        ("kind", "known", "data", "added"),
        [("int64", "01", [1, 2], "2"), ("bool", "Yes", [True, False], "false")],
    )
    def test_numbers_and_truth_values_are_matched_by_value(self, merged, kind, known, data, added):
        text = ROADS + f"  - name: x\n    type: {kind}\n    values:\n      {known}: Known.\n"
        assert merged(DATA | {"x": data}, text)[0] == [f"+       {added}: TODO"]

    def test_a_flood_of_values_is_reported_instead(self, merged):
        many = [str(n) for n in range(500)]
        lines, output = merged({"id": many, "speed": [20] * 500, "surface": many})
        assert lines == []
        assert "surface has new values too many" in output

    def test_what_the_author_deleted_is_not_put_back(self, merged):
        text = ROADS
        for line in ["    values: {paved: Asphalt.}", "    range: [5, 65]", "key: [id]  # stable"]:
            text = text.replace(f"{line}\n", "")
        assert merged(DATA, text)[0] == []


class TestABadRunIsNotLaundered:
    def test_a_range_is_not_widened(self, merged):
        lines, output = merged(DATA | {"speed": [20, 140]})
        assert lines == []
        assert "speed runs from 20 to 140, outside its range [5, 65]" in output

    def test_a_key_with_duplicates_is_not_swapped(self, merged):
        lines, output = merged(DATA | {"id": ["a", "a"]})
        assert lines == []
        assert "key [id] has duplicates (1 row extra)" in output

    def test_nor_is_it_when_it_is_renamed_too(self, merged, folder):
        _, output = merged({"block": ["a", "a"]} | without("id", row_key=[1, 2]))
        assert read_description(folder / "roads.yaml").key == ("block",)
        assert "key [block] has duplicates" in output

    def test_a_null_key_still_fails_its_check(self, merged, ridescore):
        assert "key column id is null in 1 row" in merged(DATA | {"id": ["a", None]})[1]
        assert ridescore("check", "roads", "--data", "roads.parquet").exit_code == 1

    def test_nullable_is_loosened_aloud_and_never_tightened(self, merged, describe):
        lines, output = merged(DATA | {"speed": [20, None]})
        assert lines == ["-     nullable: false", "+     nullable: true"]
        assert "speed.nullable: false -> true" in output
        assert "unchanged" in describe(DATA)


class TestRenames:
    @pytest.mark.parametrize(
        ("data", "hint"),
        [
            (without("speed", speed_mph=[20.0, 25.0]), "speed looks renamed to speed_mph"),
            (
                {"id": DATA["id"], "limit": [20, 25]} | without("speed"),
                "speed looks renamed to limit",
            ),
            (
                {"material": DATA["surface"]} | without("surface"),
                "surface looks renamed to material",
            ),
        ],
        ids=["by name", "by place", "by values"],
    )
    def test_a_likely_rename_is_named(self, merged, data, hint):
        assert hint in merged(data)[1]

    @pytest.mark.parametrize(
        "data",
        [
            without("surface", lanes=[1, 2]),
            without("surface", owner=["city", "state"]),
            {"id": DATA["id"], "year": [1990, 2001]} | without("speed"),
            without("speed", speed_a=[20, 25], speed_b=[20, 25]),
        ],
        ids=["another type", "other values", "another range", "two candidates"],
    )
    def test_an_unlikely_one_is_not(self, merged, data):
        assert "renamed" not in merged(data)[1]

    @pytest.mark.parametrize(("new", "is_named"), [("Speed 2019", True), ("speed_2020", False)])
    def test_the_next_of_a_series_is_not_one_by_its_name(self, merged, new, is_named):
        text = ROADS.replace("name: speed", "name: speed_2019")
        assert ("renamed" in merged(without("speed", **{new: [20, 25]}), text)[1]) == is_named


class TestGeometry:
    BLOCK = "geometry:\n  column: geometry  # traced\n  type: Point\n  crs: OGC:CRS84\n"
    MAPPED = ROADS.replace("columns:", f"{BLOCK}columns:")
    POINT, LINE = shapely.Point(0, 0), shapely.LineString([(0, 0), (1, 1)])

    def frame(self, *shapes, crs=4326):
        return geopandas.GeoDataFrame(DATA, geometry=list(shapes), crs=crs)

    def test_it_needs_no_entry_nor_another_spelling_of_its_crs(self, merged):
        assert merged(self.frame(self.POINT, None), self.MAPPED)[0] == []

    def test_a_permitted_type_that_this_run_lacks_stays(self, merged):
        text = self.MAPPED.replace("Point", "[Point, MultiPoint]")
        assert merged(self.frame(self.POINT, self.POINT), text)[0] == []

    def test_new_types_and_a_new_crs_are_recorded(self, merged):
        lines, _ = merged(self.frame(self.LINE, self.POINT, crs=3857), self.MAPPED)
        assert {"+   type: [Point, LineString]", "+   crs: EPSG:3857"} < set(lines)

    def test_an_unknown_crs_does_not_replace_the_declared_one(self, merged):
        lines, output = merged(self.frame(self.POINT, self.POINT, crs=None), self.MAPPED)
        assert lines == []
        assert "unknown CRS" in output

    def test_it_is_added_before_the_columns(self, merged):
        lines, _ = merged(self.frame(self.POINT, self.POINT))
        assert lines[:3] == ["+ geometry:", "+   column: geometry", "+   type: Point"]

    def test_it_goes_with_its_column_but_its_comments_stay(self, merged, folder):
        merged(DATA, self.MAPPED)
        assert (folder / "roads.yaml").read_text() == ROADS.replace(
            "columns:", "# traced\ncolumns:"
        )


class TestAnchors:
    SHARED = """\
dataset: roads
columns:
  - &first {name: a, type: &kind int64, nullable: false, values: &codes {1: One.}}
  - {name: b, type: *kind, values: *codes}
  - {<<: *first, name: c}
"""

    @pytest.mark.parametrize("changed", ["a", "b", "c"])
    @pytest.mark.parametrize("values", [pa.array([1, 2, None], pa.int16()), None])
    def test_a_change_to_one_column_does_not_reach_those_that_share_its_text(
        self, merged, write, changed, values
    ):
        path = write(self.SHARED)
        before = read_description(path).columns
        data = {name: [1, 1, 1] for name in "abc"} | {changed: values}
        merged({name: column for name, column in data.items() if column is not None}, self.SHARED)
        after = read_description(path).columns
        assert [old.name for old, new in zip(before, after, strict=True) if old != new] == [changed]
