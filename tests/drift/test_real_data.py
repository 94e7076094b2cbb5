"""Scores on real before-and-after pairs, and changes planted in real tables."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from drift.cascade import classify_change
from table_io.readers.formats import read_file
from tests.drift.tables import diff, renames, snapshot


def read(path):
    return pa.Table.from_batches(read_file(path).table.batches())


def scaled(table, column, factor, decimals):
    values = pc.round(pc.multiply(table[column].cast(pa.float64()), factor), decimals)
    return table.set_column(table.column_names.index(column), column, values)


@pytest.fixture(scope="module")
def judged(shared_data):
    """Each pair's labels, with `said` for our class or verdict and `claimed` for our renames."""
    folder = shared_data / "drift-pairs"
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    for case in cases:
        sides = (read(folder / case["id"] / name) for name in ("before.csv", "after.csv"))
        verdict = classify_change(*map(snapshot, sides))
        case["said"] = verdict.change_class or verdict.verdict
        case["claimed"] = renames(verdict.diff).items()
    return cases


@pytest.fixture(scope="module")
def roadway(shared_data):
    return read(shared_data / "dc/snapshots/2026-08-05/roadway_block.geojson")


class TestRealPairs:
    def test_every_change_has_its_class_and_no_refresh_raises_an_alarm(self, judged):
        assert len(judged) == 69
        assert [
            c["id"] for c in judged if c["said"] not in [c["change"], *c["also_acceptable"]]
        ] == []

    def test_renames_are_found_and_none_is_wrong(self, judged):
        assert not any(case["claimed"] - case["renames"].items() for case in judged)
        assert sum(len(case["claimed"]) for case in judged) >= 73


class TestPlanted:
    @pytest.mark.parametrize(
        ("factor", "decimals"), [(1000, 6), (100, 6), (1.609344, 2), (0.3048, 3)]
    )
    @pytest.mark.parametrize(
        ("case", "column"),
        [
            ("oil-one-month", "Price"),
            ("italy-vaccini-deliveries", "numero_dosi"),
            ("italy-dpc-national-autumn", "tamponi"),
            ("538-more-decimals", "favorite_probability"),
            ("co2-fossil-line-endings", "Cement"),
        ],
    )
    def test_a_unit_change_in_a_real_refresh(self, shared_data, case, column, factor, decimals):
        folder = shared_data / "drift-pairs" / case
        after = scaled(read(folder / "after.csv"), column, factor, decimals)
        (shift,) = diff(read(folder / "before.csv"), after).value_shifts
        assert (shift.column, shift.factor) == (column, pytest.approx(factor, rel=0.001))

    def test_the_citys_speed_limits_in_whole_kmh(self, roadway):
        after = scaled(roadway, "SPEEDLIMITS_OB", 1.609344, 0)
        (shift,) = diff(roadway, after, key=["BLOCKKEY"]).value_shifts
        assert (shift.column, shift.factor) == ("SPEEDLIMITS_OB", 1.609344)

    @pytest.mark.parametrize("field", ["SPEEDLIMITS_OB", "BLOCKKEY", "TOTALTRAVELLANES"])
    def test_a_renamed_field_among_a_hundred(self, roadway, field):
        found = diff(roadway, roadway.rename_columns({field: "OTHER"}), key=["BLOCKKEY"])
        assert renames(found) == {field: "OTHER"}
