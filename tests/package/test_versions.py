import re
import shutil
import struct
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_package import writer
from data_package.dataset import Dataset
from data_package.row_diff import RowDiff
from data_package.verifier import verify
from descriptions.model import Description
from ridescore_core.errors import DataError
from table_io.table import Table
from tests.package.town import Town, column, descriptor_of, edit_descriptor, files_of, line

# The town as each release published it, less the pages. These files are never written again.
EARLIER = Path(__file__).parent / "earlier"


def retype(town):
    town.set("streets", "lanes", [1, None, 4], pa.int32())
    town.entry("streets", "lanes")["type"] = "int32"


def respell_types(town):
    town.set("streets", "function", ["local", "main", "local"], pa.dictionary(pa.int8(), pa.utf8()))
    town.set("streets", "id", ["a", "b", "c"], pa.large_string())
    moments = town.data["streets"]["seen_at"].to_pylist()
    town.set("streets", "seen_at", moments, pa.timestamp("ns", "America/New_York"))


def reverse_columns(town):
    town.data["streets"] = town.data["streets"].select(range(7, -1, -1))
    town.descriptions["streets"]["columns"].reverse()


EDITS = {
    "1.0.0": {
        "nothing": lambda t: None,
        "row order": lambda t: t.keep_rows(2, 0, 1),
        "column order": reverse_columns,
        "Parquet bytes": lambda t: t.parquet_options.update(compression="gzip", row_group_size=1),
        "Arrow types": respell_types,
        "null for NaN": lambda t: t.set("streets", "width", [7.5, None, 12.25]),
        "a later fetch": lambda t: setattr(t, "day", date(2026, 9, 1)),
        "a comment": lambda t: setattr(t, "preamble", "# Checked again.\n"),
        "YAML layout": lambda t: t.yaml_options.update(default_flow_style=True, width=20),
        "wrapping": lambda t: t.entry("streets", "id").update(description="The id\nof the row.\n"),
        "a range's spelling": lambda t: t.entry("streets", "lanes").update(range=[0.0, 10.0]),
        "a default spelled out": lambda t: t.entry("streets", "lit").update(nullable=True),
        "a CRS's spelling": lambda t: t.descriptions["streets"]["geometry"].update(crs="OGC:CRS84"),
        "a removed column's prose": lambda t: t.descriptions["streets"]["columns"].append(
            column("old", "bool", removed=True)
        ),
    },
    "1.0.1": {
        "a title": lambda t: t.descriptions["streets"].update(title="Roads"),
        "a sentence": lambda t: t.entry("streets", "lit").update(description="Has lamps."),
        "a unit": lambda t: t.entry("streets", "width").update(unit="ft"),
        "a range": lambda t: t.entry("streets", "lanes").update(range=[0, 12]),
        "a meaning": lambda t: t.entry("streets", "function")["values"].update(main="Loud."),
        "nullability": lambda t: t.entry("streets", "function").update(nullable=False),
        "a claim on rows": lambda t: t.descriptions["scores"].update(rows=[1, None]),
        "bounds": lambda t: t.descriptions["streets"]["geometry"].update(bounds=[-78, 38, -76, 39]),
        "a tolerance": lambda t: t.entry("streets", "lanes").update(tolerate="1%"),
        "a reference": lambda t: t.descriptions["scores"].pop("references"),
    },
    "1.1.0": {
        "a number": lambda t: t.set("scores", "ridescore_v1", [10.0, 90.0, 50.1]),
        "a null": lambda t: t.set("streets", "lanes", [1, 0, 4]),
        "values swapped between rows": lambda t: t.set("streets", "lanes", [4, None, 1]),
        "a line": lambda t: t.set("streets", "geometry", [line(0), line(2), None]),
        "a row": lambda t: t.keep_rows(0, 1),
        "a nanosecond": lambda t: t.set(
            "streets", "seen_at", [1767323045_000000001, None, None], pa.timestamp("ns", "UTC")
        ),
    },
    "2.0.0": {
        "a new column": lambda t: t.add_column("streets", "trees", "int64", [1, 2, 3]),
        "a removed column": lambda t: t.drop_column("streets", "lit"),
        "a type": retype,
        "a key": lambda t: t.descriptions["scores"].update(key=["id", "ridescore_v1"]),
        "geometry": lambda t: t.descriptions["streets"]["geometry"].update(
            type=["LineString", "MultiLineString"]
        ),
        "a lost time zone": lambda t: t.set(
            "streets", "seen_at", t.data["streets"]["seen_at"].to_pylist(), pa.timestamp("us")
        ),
        "a new dataset": lambda t: t.add_dataset("notes", {"n": [1]}, column("n", "int64")),
        "a dataset that left": lambda t: t.data.pop("scores"),
    },
}


@pytest.mark.parametrize(
    ("version", "edit"),
    [pytest.param(v, edit, id=name) for v, edits in EDITS.items() for name, edit in edits.items()],
)
def test_an_edit_moves_its_own_part_of_the_version(town, version, edit):
    first = town.publish()
    before = files_of(first.path)
    edit(town)
    second = town.publish()
    assert (second.version, second.path) == (version, town.packages / version)
    assert second.written == (second.digest != first.digest) == (version != "1.0.0")
    assert files_of(first.path) == before
    assert verify(second.path).descriptor.digest == second.digest


@pytest.mark.parametrize(
    ("edit", "fields"),
    [
        (lambda t: t.manifest.update(title="The city"), "The city"),
        (lambda t: t.manifest.update(made_up=True), "Made-up data"),
        (lambda t: t.manifest["facts"].update(crash_count_p95="Bad luck"), "Bad luck"),
        (lambda t: setattr(t, "credit", "The mappers"), "The mappers"),
    ],
)
def test_an_edit_to_what_is_said_of_the_whole_reaches_the_page(town, package, edit, fields):
    edit(town)
    second = town.publish()
    assert (second.version, town.publish().written) == ("1.0.1", False)
    assert fields in (second.path / "index.html").read_text("utf-8")


def test_values_and_description_move_independently_until_the_shape_resets_them(town):
    steps = [["1.1.0"], ["1.0.1"], ["1.1.0"], ["1.1.0", "1.0.1"], ["2.0.0", "1.1.0"]]
    edits = {part: iter(EDITS[part].values()) for part in EDITS}
    versions = [town.publish().version]
    for parts in steps:
        for part in parts:
            next(edits[part])(town)
        versions.append(town.publish().version)
    assert versions == ["1.0.0", "1.1.0", "1.1.1", "1.2.1", "1.3.2", "2.0.0"]


@pytest.mark.parametrize("crs", ["EPSG:4269", "+proj=tmerc +lon_0=-77 +ellps=GRS80"])
def test_a_second_geometrys_crs_is_part_of_the_shape(town, crs):
    town.add_column("streets", "kerb", "geometry", [line(0), line(1), None])
    first = town.publish()
    town.parquet_options["crs"] = {"kerb": crs}
    second = town.publish()
    assert "column kerb changed from EPSG:4326 to " in second.reasons[0]
    assert (second.version, town.publish().written) == ("2.0.0", False)
    assert verify(second.path).descriptor.digest != first.digest


def test_a_decimals_scale_is_no_change_and_hides_none(town):
    town.add_column("scores", "fee", "decimal", [Decimal("1.5"), Decimal(100), None])
    town.publish()
    town.set("scores", "fee", [Decimal("1.5"), Decimal(100), None], pa.decimal256(50, 9))
    assert not town.publish().written
    town.set("scores", "fee", [Decimal("1.500000001"), Decimal(100), None])
    published = town.publish()
    assert published.reasons == ("values: scores: 0 rows added, 0 removed, 1 changed (fee in 1)",)
    page = (town.packages / "changes" / published.version / "index.html").read_text("utf-8")
    assert "<del>1.5</del> → <ins>1.500000001</ins>" in page


def test_the_newest_package_is_found_by_number(town, package):
    for version in ("1.9.0", "1.10.0"):
        copy = shutil.copytree(package, town.packages / version)
        edit_descriptor(copy, lambda d, version=version: d.update(version=version))
    (town.packages / "9.0.0 copy").mkdir()
    town.keep_rows(0)
    assert town.publish().version == "1.11.0"


def test_two_machines_write_the_same_package(package, tmp_path):
    assert files_of(Town(tmp_path / "elsewhere").publish().path) == files_of(package)


@pytest.mark.parametrize("earlier", sorted(EARLIER.iterdir()), ids=lambda path: path.name)
def test_a_package_from_an_earlier_release_verifies_and_compares_equal(town, earlier):
    verify(shutil.copytree(earlier, town.packages / "1.0.0"))
    assert not town.publish().written


class TestWhatChanged:
    def test_rows_are_counted_by_key(self, town, package):
        town.set("streets", "id", ["a", "b", "d"])
        town.set("streets", "lanes", [1, 2, 4])
        del town.data["scores"]
        published = town.publish()
        assert published.reasons == (
            "shape: scores: dataset removed",
            "values: streets: 1 row added, 1 removed, 1 changed (lanes in 1)",
            "description: town: map edited",
        )
        descriptor = descriptor_of(published.path)
        assert descriptor["ridescore:previous"] == "1.0.0"
        rows = descriptor["ridescore:changes"][1]["rows"]
        assert [rows[what] for what in ("added", "removed", "changed")] == [{"count": 1}] * 3

    def test_columns_and_edited_fields_are_named_to_people(self, town, package):
        retype(town)
        town.drop_column("streets", "lit")
        town.add_column("streets", "trees", "int64", [1, 2, 3])
        town.entry("streets", "width")["unit"] = "ft"
        path = town.publish().path
        for name in ("README.md", "index.html"):
            text = (path / name).read_text(encoding="utf-8")
            assert "column lanes retyped from int16 to int32" in text
            assert "column lit removed" in text
            assert "column trees added (int64)" in text
            assert re.search(r"(?s)\bm\b.{1,80}\bft\b", text)

    @pytest.mark.parametrize("key", [["id"], []])
    def test_a_column_that_only_numbers_the_rows_changes_none(self, town, key):
        town.descriptions["scores"]["key"] = key
        town.add_column("scores", "n", "int64", [0, 1, 2])
        town.publish()
        town.data["scores"] = town.data["scores"].take([1, 2])
        town.set("scores", "n", [0, 1])
        assert town.publish().reasons == ("values: scores: 0 rows added, 1 removed, 0 changed",)
        town.data["scores"] = town.data["scores"].take([1, 0])
        town.set("scores", "n", [0, 1])
        assert "numbered in another order (n)" in town.publish().reasons[0]
        town.set("scores", "n", [0, 5])
        assert "another order" not in town.publish().reasons[0]

    def test_an_edit_has_both_its_sides(self, town, package):
        town.entry("streets", "width")["unit"] = "ft"
        town.entry("streets", "lanes").update(range=[0, None], description="How many.")
        lanes, width = town.publish().descriptor.changes
        assert width.summary == "unit of column width edited: was m, is now ft"
        assert [(edit.old, edit.new) for edit in lanes.edits] == [
            ("The lanes of the row.", "How many."),
            ("[0, 10]", "[0, null]"),
        ]

    @pytest.mark.parametrize(
        ("code", "day", "causes"),
        [
            ("new", 6, "its code changed; crash_count_p95 was 2, is now 3"),
            ("old", 5, "crash_count_p95 was 2, is now 3"),
            ("old", 6, None),
        ],
    )
    def test_new_code_or_new_facts_from_the_same_input_are_a_method(self, town, code, day, causes):
        town.code = "old"
        town.publish()
        town.code, town.day = code, date(2026, 8, day)
        town.facts["scores"]["crash_count_p95"] = 3
        town.set("scores", "ridescore_v1", [10.0, 85.5, 50.0])
        *method, _ = town.publish().reasons
        assert method == [f"values: scores: a change of method: {causes}"] * bool(causes)

    @staticmethod
    def dataset(rows, key):
        columns = [column("old", "int64"), column("sign", "float64")]
        description = Description(dataset="d", key=key, columns=columns)
        schema = pa.schema({"old": pa.int64(), "sign": pa.float64()})
        records = [dict(zip(schema.names, row, strict=True)) for row in rows]
        return Dataset(description, Table.of(pa.Table.from_pylist(records, schema)))

    cells = st.sampled_from([None, 0.0, 1.5])

    @given(st.dictionaries(st.integers(0, 6), cells), st.dictionaries(st.integers(0, 6), cells))
    def test_keyed_counts_match_a_plain_comparison(self, old, new):
        rows = RowDiff(*(self.dataset(side.items(), "old") for side in (old, new))).row_changes
        assert rows.added.count == len(new.keys() - old.keys())
        assert rows.removed.count == len(old.keys() - new.keys())
        assert rows.changed.count == sum(old[k] != new[k] for k in old.keys() & new.keys())

    def test_rows_without_a_key_are_matched_by_content(self):
        old = self.dataset([(1, None), (1, None), (2, 0.5)], ())
        new = self.dataset([(2, 0.5), (1, None), (3, 0.5), (3, 0.5)], ())
        rows = RowDiff(old, new).row_changes
        assert (rows.added.count, rows.removed.count) == (2, 1)
        assert old.values_digest == self.dataset([(2, 0.5), (1, None), (1, None)], ()).values_digest


class TestDrafts:
    def test_a_todo_takes_no_version(self, town, package):
        town.entry("streets", "width")["unit"] = "TODO"
        draft = town.publish()
        assert (draft.version, draft.path) == ("draft", town.packages / "draft")
        assert draft.reasons == ("streets still has a TODO in width.unit",)
        assert "not for publication" in (draft.path / "README.md").read_text(encoding="utf-8")
        verify(draft.path)
        town.entry("streets", "width")["unit"] = "ft"
        assert town.publish().version == "1.0.1"

    def test_an_older_snapshot_takes_no_version(self, town, package):
        town.day = date(2026, 8, 4)
        assert town.publish().reasons == (
            "the data of 2026-08-04 is older than that of 1.0.0 (2026-08-05)",
        )

    def test_a_date_in_the_future_holds_up_no_later_build(self, town, package):
        town.keep_rows(0, 1)
        town.day = date(2999, 1, 1)
        assert "in the future" in town.publish().reasons[0]
        town.day = date(2026, 8, 6)
        second = town.publish()
        edit_descriptor(second.path, lambda d: d.update({"ridescore:snapshot": "2999-01-01"}))
        town.keep_rows(0)
        assert (second.version, town.publish().version) == ("1.1.0", "1.2.0")

    def test_a_draft_is_replaced_only_when_it_differs(self, town):
        town.descriptions["streets"]["title"] = "TODO"
        assert [town.publish().written, town.publish().written] == [True, False]
        del town.data["scores"]
        assert list(verify(town.publish().path).datasets) == ["streets"]
        assert [path.name for path in town.packages.iterdir()] == ["draft"]

    def test_a_failed_write_leaves_the_last_draft_whole(self, town, monkeypatch):
        town.descriptions["streets"]["title"] = "TODO"
        town.publish()
        before = files_of(town.packages)
        town.keep_rows(0)

        def disk_full(*_):
            raise OSError("No space left on device")

        monkeypatch.setattr(writer, "write_pages", disk_full)
        with pytest.raises(OSError, match="No space"):
            town.publish()
        assert files_of(town.packages) == before


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda p: (p / "datapackage.json").unlink(),
        lambda p: (p / "datapackage.json").write_text("{"),
        lambda p: (p / "data" / "scores.parquet").write_text(""),
        lambda p: edit_descriptor(p, lambda d: d.update(version="1.2.0")),
        lambda p: edit_descriptor(p, lambda d: d.update({"ridescore:grammar": 4})),
        lambda p: edit_descriptor(
            p, lambda d: d.update({"ridescore:digest": "sha256:" + "0" * 64})
        ),
    ],
)
def test_a_damaged_newest_package_stops_the_next_version(town, package, damage):
    town.keep_rows(0, 1)
    damage(town.publish().path)
    town.keep_rows(0)
    with pytest.raises(DataError, match=r"(?s)1\.1\.0.*Restore it"):
        town.publish()
    assert not list(town.packages.glob("1.2.0*"))


ARC = struct.pack("<BII6d", 1, 8, 3, 0, 0, 1, 1, 2, 0)


@pytest.mark.parametrize("curve", [ARC, struct.pack("<BII", 1, 7, 1) + ARC], ids=["arc", "within"])
def test_a_curve_in_a_second_geometry_is_published_as_it_is(town, curve):
    town.add_column("streets", "kerb", "geometry", [line(0), line(1), None])
    town.publish()
    town.set("streets", "kerb", [curve, line(1), None], pa.binary())
    streets = verify(town.publish().path).datasets["streets"]
    assert streets.rows.read()["kerb"].to_pylist() == [curve, line(1), None]
