from datetime import date, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest


class TestColumns:
    def test_the_described_columns_pass_in_any_order(self, faults):
        assert faults({"b": [1], "a": ["x"]}, {"a": "string", "b": "int64"}) == []

    def test_each_missing_and_each_unexpected_column_is_named(self, faults):
        found = faults({"a": [1], "b": [1]}, {"c": "int64", "d": "int64"})
        assert found == [("columns", name, 0) for name in "abcd"]

    def test_a_removed_column_is_expected_absent(self, faults):
        columns = {"a": "int64", "old": {"type": "int64", "removed": True}}
        assert faults({"a": [1]}, columns) == []
        assert faults({"a": [1], "old": [1]}, columns) == [("columns", "old", 0)]

    def test_with_no_rows_the_shape_is_still_checked(self, faults):
        empty = {"a": pa.array([], pa.int32())}
        assert faults(empty, {"a": {"type": "int32", "range": [0, 1]}}, key=["a"]) == []
        assert faults(empty, {"a": "int16", "b": "bool"}) == [
            ("columns", "b", 0),
            ("types", "a", 0),
        ]

    @pytest.mark.parametrize("name", ["^a.*$", "*", "a.b", "row", "0", "check_output"])
    def test_any_name_is_only_a_name(self, faults, name):
        columns = {name: {"type": "int64", "range": [0, 5]}, "a": "int64"}
        found = faults({name: [9, 9], "a": [7, 8]}, columns, key=[name])
        assert found == [("key", name, 2), ("range", name, 2)]


class TestTypes:
    @pytest.mark.parametrize(
        ("values", "declared"),
        [
            (pa.array([None, None], pa.int16()), "int16"),
            (pa.nulls(2), "int16"),
            (pa.nulls(2), "date"),
            (pa.array([True, None]), "bool"),
            (pa.array([1, None], pa.int16()), "int16"),
            (pa.array([date(2024, 1, 31)]), "date"),
            *[(pa.array([1], kind), "int16") for kind in ("int8", "uint8")],
            (pa.array([1], pa.uint16()), "int32"),
            (pa.array([1], pa.uint32()), "int64"),
            (pa.array([2**64 - 1], pa.uint64()), "decimal"),
            (pa.array([Decimal("1.50")]), "decimal"),
            *[(pa.array([time(7, 30)], kind), "time") for kind in ("time32[ms]", "time64[ns]")],
            *[(pa.array([nested]), "json") for nested in ([1], {"x": 1})],
            *[(pa.array([1], pa.timestamp(unit)), "timestamp") for unit in ("s", "ms", "us", "ns")],
            (pa.array([1], pa.timestamp("us", "America/New_York")), "timestamp"),
        ],
    )
    def test_a_column_passes_as_its_declared_type(self, faults, values, declared):
        assert faults({"a": values}, {"a": declared}) == []

    @pytest.mark.parametrize(
        "kind",
        [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
    )
    def test_text_is_string_however_it_is_encoded(self, faults, kind):
        data = {"a": pa.array(["x", "y", "y"], kind)}
        found = faults(data, {"a": {"type": "string", "values": {"x": "X"}}}, key=["a"])
        assert found == [("key", "a", 2), ("values", "a", 2)]

    @pytest.mark.parametrize("values", [[2.7], [2.0], [2], ["2"], pa.array([2], pa.int32())])
    def test_nothing_is_coerced(self, faults, values):
        assert faults({"a": values}, {"a": "int16"}) == [("types", "a", 0)]

    @pytest.mark.parametrize("values", [[b"x"], [timedelta(1)]])
    def test_a_type_that_the_grammar_lacks_is_named_with_those_on_offer(self, check, values):
        column = {"type": "float64", "nullable": False, "range": [0, 1], "values": {"1": "One"}}
        [finding] = check({"odd": values}, {"odd": column}, key=["odd"])
        assert (finding["check"], finding["column"]) == ("types", "odd")
        assert "string, bool, int16" in finding["message"]

    def test_a_number_of_another_type_is_still_held_to_its_range_and_values(self, faults):
        column = {"type": "float64", "range": [0, 100], "values": {"1.0": "A", "1.5": "B"}}
        found = faults({"a": pa.array([1, 140], pa.int16())}, {"a": column})
        assert found == [("types", "a", 0), ("range", "a", 1), ("values", "a", 1)]
