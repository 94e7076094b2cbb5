import math
from datetime import date

import pyarrow as pa
import pytest
from pandera.config import config_context

SCORE = {"type": "float64", "range": [0, 100]}


class TestNulls:
    def test_only_a_nullable_column_may_hold_them(self, faults):
        data = {"a": [1, None, None]}
        assert faults(data, {"a": "int64"}) == []
        assert faults(data, {"a": {"type": "int64", "nullable": False}}) == [("nulls", "a", 2)]

    def test_they_pass_a_range_and_a_list_of_values(self, faults):
        columns = {"a": SCORE, "b": {"type": "string", "values": {"x": "X"}}}
        assert faults({"a": [1.0, None], "b": ["x", None]}, columns) == []
        assert faults({"a": pa.nulls(2), "b": pa.nulls(2)}, columns) == []

    def test_nan_is_null(self, faults):
        data = {"a": [1.0, math.nan]}
        assert faults(data, {"a": SCORE}) == []
        assert faults(data, {"a": SCORE | {"nullable": False}}) == [("nulls", "a", 1)]


class TestRange:
    @pytest.mark.parametrize(
        ("kind", "bounds", "inside", "outside"),
        [
            ("float64", [0, 100], [0, 100], [-0.001, 140, math.inf, -math.inf]),
            ("float64", [0, None], [0, math.inf], [-math.inf]),
            ("float64", [None, 0], [-math.inf], [math.inf]),
            ("float32", [-0.1, 0.1], [-0.1, 0.1], [0.11]),
            ("float32", [0, 1e300], [3e38], [math.inf]),
            ("int16", [0.5, 1e30], [1, 32767], [0]),
            ("int64", [None, 2**60], [2**60, -(2**63)], [2**60 + 1]),
        ],
    )
    def test_both_ends_are_included_and_nothing_beyond(self, faults, kind, bounds, inside, outside):
        columns = {"a": {"type": kind, "range": bounds}}
        assert faults({"a": pa.array(inside, kind)}, columns) == []
        assert faults({"a": pa.array(outside, kind)}, columns) == [("range", "a", len(outside))]

    def test_a_suggestion_is_not_enforced(self, faults):
        assert faults({"a": [140.0]}, {"a": {"type": "float64", "range": "TODO"}}) == []

    def test_pandera_cannot_be_switched_off(self, faults, monkeypatch):
        monkeypatch.setattr("pandera.config.CONFIG.validation_enabled", False)
        with config_context(validation_enabled=False):
            assert faults({"a": [140.0]}, {"a": SCORE}) == [("range", "a", 1)]


class TestValues:
    @pytest.mark.parametrize(
        ("kind", "listed", "good", "bad"),
        [
            ("string", "010", "010", "10"),
            ("string", "Yes", "Yes", "yes"),
            ("int16", "1", 1, 2),
            ("float32", "0.1", 0.1, 0.2),
            ("bool", "true", True, False),
        ],
    )
    def test_only_listed_values_pass(self, faults, kind, listed, good, bad):
        columns = {"a": {"type": kind, "values": {listed: "Meaning."}}}
        assert faults({"a": pa.array([good], kind)}, columns) == []
        assert faults({"a": pa.array([good, bad], kind)}, columns) == [("values", "a", 1)]


class TestExamples:
    @pytest.mark.parametrize("row_group_size", [None, 7])
    def test_all_offenders_are_counted_and_the_first_few_shown(self, check, row_group_size):
        data = {"id": [f"k{n}" for n in range(100)], "a": [n * 1.0 + 50 for n in range(100)]}
        [finding] = check(data, {"id": "string", "a": SCORE}, row_group_size, key=["id"])
        assert finding["rows"] == 49
        assert finding["examples"] == [
            {"row": n + 1, "key": {"id": f"k{n}"}, "value": n + 50} for n in range(51, 56)
        ]

    def test_rows_are_numbered_across_row_groups(self, check):
        [finding] = check({"a": [140.0, 1.0, 1.0] * 3}, {"a": SCORE}, row_group_size=2)
        assert [example["row"] for example in finding["examples"]] == [1, 4, 7]

    def test_they_are_short_and_valid_json(self, check):
        key = {"day": [date(2024, 1, 31)], "at": pa.array([1], "timestamp[ns]"), "s": ["x" * 999]}
        columns = {"day": "date", "at": "timestamp", "s": "string", "a": SCORE}
        [finding] = check(key | {"a": [math.inf]}, columns, key=list(key))
        shown = {"day": "2024-01-31", "at": "1970-01-01T00:00:00", "s": "x" * 80 + "..."}
        assert finding["examples"] == [{"row": 1, "key": shown, "value": "inf"}]
