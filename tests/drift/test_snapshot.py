import datetime
import decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec.structs import asdict, replace

from drift.diff import diff_snapshots
from drift.identity import have_same_rows
from drift.profiles import chunks
from drift.snapshot import SchemaSnapshot
from tests.drift.tables import KNOWN, diff, renames, shuffled, snapshot, streets

BASE = streets(2000)
STORED = Path(__file__).with_name("snapshot_format_1.json")


def stored_table():
    """The table behind the stored snapshot: no random numbers, so no library can change it."""
    rows = range(30)
    return {
        "name": [f"Rue n° {n} " + "x" * n for n in rows],
        "kind": ["paved", "gravel", None] * 10,
        "speed": [n * 2.5 for n in rows],
        "day": [datetime.date(2026, 1, n + 1) for n in rows],
    }


class TestWhatIsKept:
    def test_provenance_is_copied_onto_the_stored_snapshot(self):  # FR-011
        assert (
            asdict(SchemaSnapshot.from_json(snapshot(BASE, **KNOWN).to_json()).provenance).items()
            >= KNOWN.items()
        )

    @pytest.mark.parametrize(
        "value",
        [
            pytest.param(lambda n: n * 1.37, id="numbers"),
            pytest.param(lambda n: f"{n:,}.5", id="numbers as text"),
            pytest.param(lambda n: f"{n} " + "long " * 200, id="long text"),
            pytest.param(lambda n: f"{n % 50} " + "道" * 50, id="long labels"),
        ],
    )
    def test_twenty_columns_take_about_100_kb(self, value):
        values = pa.array([value(n) for n in range(3000)])
        assert (
            len(snapshot({f"column {n}": values for n in range(20)}).to_json().encode()) < 102_000
        )

    def test_only_a_categorys_labels_are_in_the_clear(self):
        people = {
            "name": [f"Person {n}" for n in range(30)],
            "email": ["ana@example.org", "li@example.org"] * 15,
            "team": ["north"] * 15 + ["south"] * 14 + ["Seldom"],
        }
        text = snapshot(people).to_json()
        assert "north" in text and "south" in text
        assert not any(word in text for word in ("Person", "example.org", "Seldom"))

    def test_a_numeric_key_is_sampled_as_hashes_only(self):
        columns = snapshot(BASE, key=["objectid"]).by_name
        assert (len(columns["OBJECTID"].numbers), len(columns["width"].numbers)) == (0, 320)

    def test_any_arrow_type_is_profiled(self):
        columns = [
            pa.array([[1], None, [2, 3]]),
            pa.array([{"a": 1}, None, {"a": 2}]),
            pa.array([[2**62], None, [1]], pa.list_(pa.timestamp("us"))),
            pa.array([10**30, None, 10**30 + 1], pa.decimal128(38, 0)),
            pa.array(["[1]", None, "{}"], pa.json_()),
            pa.array([decimal.Decimal("1.5"), None, decimal.Decimal(2)]),
            pa.array([datetime.time(7, 30), None, datetime.time(8)]),
            pa.array([1, None, 2], pa.duration("s")),
            pa.array([1, None, 10**9], pa.timestamp("ns", "America/New_York")),
            pa.array([1, None, 2**64 - 1], pa.uint64()),
            pa.array([1.5, None, 2], pa.float16()),
            pa.array(["a", None, "b"], pa.string_view()),
            pa.array(["a", None, "b"]).dictionary_encode(),
            pa.array([b"\xff" * 16, None, bytes(16)], pa.uuid()),
        ]
        profiles = snapshot({str(column.type): column for column in columns}).columns
        assert {(profile.filled, profile.distinct) for profile in profiles} == {(2, 2)}


class TestStability:
    def test_a_stored_snapshot_opens_whole_and_matches_todays(self):
        stored = SchemaSnapshot.from_json(STORED.read_text())
        today = snapshot(stored_table(), **KNOWN)
        as_then = tuple(
            replace(column, is_prose=False, packed_traits=b"", zoned=None)
            for column in today.columns
        )
        assert stored == replace(today, columns=as_then, distinct_rows=())
        renamed = pa.table(stored_table()).rename_columns({"speed": "limit"})
        assert renames(diff_snapshots(stored, snapshot(renamed))) == {"speed": "limit"}

    def test_types_that_the_grammar_widens_keep_their_stored_name_and_digest(self):
        columns = {
            "byte": pa.array([1, 2], pa.uint8()),
            "fee": pa.array([decimal.Decimal("1.10"), decimal.Decimal(2)], pa.decimal128(10, 2)),
            "at": pa.array([datetime.time(7, 30), None]),
            "tags": pa.array([["a"], []]),
        }
        found = snapshot(columns, exact=True)
        assert [c.type for c in found.columns] == [str(c.type) for c in columns.values()]
        assert found.digest == "5682a2a31f1d26c2bfce81b42486d9bc0a60e3a1c2edc9ba2d3ae3536703fc4c"

    def test_chunks_and_row_order_choose_nothing(self, monkeypatch):
        table = BASE.drop(columns="OBJECTID")
        whole = snapshot(table)
        monkeypatch.setattr(chunks, "CHUNK_ROWS", 150)
        streamed = snapshot(shuffled(table))
        assert streamed.digest == whole.digest
        for one, other in zip(whole.columns, streamed.columns, strict=True):
            assert one.value_counts == other.value_counts
            assert one.packed_cells == other.packed_cells
            assert one.quantiles == pytest.approx(other.quantiles, rel=0.1)

    @pytest.mark.parametrize("key", [["block"], ["BLOCK"], ["absent"], []])
    def test_the_key_is_found_in_any_case_or_else_inferred(self, key):
        assert snapshot(BASE, key=key).key == ("block",)

    def test_a_composite_key_is_inferred_from_labels_before_numbers(self):
        panel = {"cases": np.arange(40) * 7, "place": list("abcd") * 10, "week": np.arange(40) // 4}
        panel["week"] = [f"2026-W{n}" for n in panel["week"]]
        assert snapshot(panel).key == ("place", "week")


class TestDigest:
    def test_it_ignores_order_and_provenance(self):
        assert snapshot(shuffled(BASE).iloc[:, ::-1], **KNOWN).digest == snapshot(BASE).digest

    @pytest.mark.parametrize(
        "after",
        [
            BASE.assign(share=BASE.share.mask(BASE.index == 1234, 0.12345)),
            BASE.assign(width=shuffled(BASE).width),
            BASE.assign(surface=BASE.surface.str.title()),
            BASE.rename(columns={"width": "wide"}),
            pd.concat([BASE, BASE[:1]]),
        ],
    )
    def test_it_sees_any_other_difference(self, after):
        assert snapshot(after).digest != snapshot(BASE).digest

    def test_it_tells_apart_integers_too_large_for_a_float(self):
        assert snapshot({"n": [2**60]}).digest != snapshot({"n": [2**60 + 1]}).digest


class TestIdentity:
    def test_a_republished_table_is_recognised_by_its_rows(self):
        again = shuffled(BASE).assign(OBJECTID=BASE.OBJECTID + 10_000).add_prefix("new_")
        old, new = snapshot(BASE[:1900]), snapshot(again)
        assert have_same_rows(old, new) and set(old.row_hashes) & set(new.row_hashes)

    def test_another_months_file_of_the_same_shape_is_not(self):
        july = BASE.assign(traffic=BASE.traffic + 1)
        assert not have_same_rows(snapshot(BASE), snapshot(july))
        assert diff(BASE, july).is_empty

    def test_nor_are_two_tables_without_rows(self):
        assert not have_same_rows(snapshot(BASE[:0]), snapshot(BASE[:0]))
