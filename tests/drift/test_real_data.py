"""Scores on real before-and-after pairs, and changes planted in real tables."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from benchmarks.drift_damage import drift_reasons, planted
from benchmarks.drift_pairs import read_pairs
from benchmarks.drift_plants import GROSS
from benchmarks.drift_scores import score
from drift.cascade import classify_change
from drift.gates import DriftContext
from table_io.readers.opening import read_file
from tests.drift.tables import diff, renames, snapshot


def read(path):
    return read_file(path).table.read()


def scaled(table, column, factor, decimals):
    values = pc.round(pc.multiply(table[column].cast(pa.float64()), factor), decimals)
    return table.set_column(table.column_names.index(column), column, values)


@pytest.fixture(scope="module")
def pairs(shared_data):
    return read_pairs([shared_data / "drift-pairs"])


@pytest.fixture(scope="module")
def roadway(shared_data):
    return read(shared_data / "dc/snapshots/2026-08-05/roadway_block.geojson")


class TestRealPairs:
    def test_every_change_has_its_class_every_rename_is_seen_and_no_alarm_is_false(self, pairs):
        total = sum(map(score, pairs), Counter())
        assert (total["classes_right"], total["false_alarms"]) == (total["changes"], 0)
        assert (total["renames_found"], total["hints_right"], total["renames_wrong"]) == (73, 2, 0)

    def test_nine_in_ten_planted_damages_are_found(self, pairs):
        cases = [case for pair in pairs if pair.is_refresh for case in planted(pair, list(GROSS))]
        assert np.mean([bool(drift_reasons(versions)) for _, versions in cases]) >= 0.9

    @pytest.mark.parametrize("series", [False, True])
    def test_the_next_month_of_flights_is_no_change(self, shared_data, series):
        folder = shared_data / "field-cases/drift"
        months = (snapshot(read(folder / f"flights-{m}.parquet")) for m in ("january", "february"))
        assert classify_change(*months, DriftContext(series=series)).verdict == "no_change"

    def test_a_renamed_and_a_dropped_column_of_flights(self, shared_data):
        folder = shared_data / "field-cases/drift"
        found = diff(*(read(folder / f"flights-{side}.parquet") for side in ("before", "after")))
        assert (list(renames(found)), found.removed) == (["dep_delay"], ("tailnum",))
        assert not found.value_shifts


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
