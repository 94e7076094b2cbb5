from collections import Counter
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from asset_checks.keys import duplicate_violations
from descriptions import Rule, Unique
from table_io.table import Table


class TestKey:
    def test_parts_may_repeat_but_not_together(self, faults):
        columns, key = {"a": "int64", "b": "string"}, ["a", "b"]
        assert faults({"a": [1, 1, 2], "b": ["x", "y", "x"]}, columns, key=key) == []
        assert faults({"a": [1, 1, 2], "b": ["x"] * 3}, columns, key=key) == [("key", "a, b", 2)]

    def test_a_duplicate_is_found_across_row_groups(self, check):
        ids = [*map(str, range(50)), "3"]
        [finding] = check({"id": ids}, {"id": "string"}, row_group_size=10, key=["id"])
        assert finding["examples"] == [{"row": 51, "key": {"id": "3"}, "value": "3"}]

    @pytest.mark.parametrize("values", [["a", None, None], pa.array([None, None], pa.string())])
    def test_a_null_fails_but_is_no_duplicate(self, faults, values):
        assert faults({"id": values}, {"id": "string"}, key=["id"]) == [("key", "id", 2)]

    @pytest.mark.parametrize(
        ("kind", "values"),
        [
            ("string", ["", ""]),
            ("bool", [True, False, True]),
            ("float64", [0.0, 1.0, -0.0]),
            ("int64", [2**60, 2**60 + 1, 2**60]),
            ("date", [date(2024, 1, day) for day in (1, 2, 1)]),
            ("timestamp", [datetime(2024, 1, 1, hour) for hour in (1, 2, 1)]),
        ],
    )
    def test_any_type_can_be_a_key(self, faults, kind, values):
        assert faults({"id": values}, {"id": kind}, key=["id"]) == [("key", "id", 2)]

    def test_keys_with_one_hash_are_still_told_apart(self, faults, monkeypatch):
        monkeypatch.setattr("table_io.keys.hash_values", lambda rows: np.zeros(len(rows), "u8"))
        assert faults({"id": list("abc")}, {"id": "string"}, key=["id"]) == []
        assert faults({"id": list("abca")}, {"id": "string"}, key=["id"]) == [("key", "id", 2)]

    @given(st.lists(st.text("aé\0", max_size=3).map(lambda s: s * 5)), st.integers(1, 5))
    def test_the_count_is_exact_however_rows_are_batched(self, ids, batch_rows):
        data = pa.table({"id": pa.array(ids, pa.string())})
        table = Table.of(pa.Table.from_batches(data.to_batches(batch_rows), data.schema))
        repeated = sum(count for count in Counter(ids).values() if count > 1)
        found = duplicate_violations(Rule("key", ("id",), Unique()), table)
        assert sum(finding.rows for finding in found) == repeated


class TestReferences:
    @pytest.fixture
    def refer(self, check, describe, tmp_path):
        """Check columns that reference the key of a file beside them."""

        def run(ours, theirs):
            def kinds(data):
                table = Table.of(pa.table(data))
                return {name: table.type_of(name) for name in data}

            describe("other", kinds(theirs), key=list(theirs))
            pq.write_table(pa.table(theirs), tmp_path / "other.parquet")
            references = [{"columns": list(ours), "dataset": "other"}]
            return check(ours, kinds(ours), row_group_size=2, references=references)

        return run

    def test_known_keys_and_nulls_pass(self, refer):
        assert refer({"a": ["x", None, "x"]}, {"id": pa.array(["x", "y"], "large_string")}) == []
        assert refer({"a": pa.nulls(2)}, {"id": ["x"]}) == []

    def test_an_int32_is_checked_against_an_int64(self, refer):
        [finding] = refer({"a": pa.array([1, 1, 7], pa.int32())}, {"id": [1, 2**40]})
        assert (finding["check"], finding["rows"]) == ("references", 1)
        assert finding["examples"] == [{"row": 3, "key": {}, "value": 7}]

    def test_the_parts_of_a_composite_key_must_be_found_together(self, refer):
        [finding] = refer({"a": [1, 1], "b": ["x", "y"]}, {"n": [1, 2], "s": ["x", "y"]})
        assert [example["value"] for example in finding["examples"]] == [[1, "y"]]

    def test_nothing_is_found_in_an_empty_dataset(self, refer):
        [finding] = refer({"a": [1, 2]}, {"id": pa.array([], pa.int64())})
        assert finding["rows"] == 2

    @pytest.mark.parametrize(
        ("theirs", "why"),
        [({"id": ["1"]}, "int64 cannot be compared"), ({"m": [1], "n": [1]}, "is [m, n]")],
    )
    def test_a_key_of_another_shape_fails(self, refer, theirs, why):
        [finding] = refer({"a": [1]}, theirs)
        assert why in finding["message"]

    def test_an_absent_dataset_fails_and_hides_nothing(self, check):
        references = [{"columns": ["a"], "dataset": "other"}]
        found = check({"a": [1, 1]}, {"a": "int64"}, key=["a"], references=references)
        assert [finding["check"] for finding in found] == ["key", "references"]
        assert "not checked against other, because other has no description" in found[1]["message"]

    def test_a_dataset_may_reference_itself(self, faults):
        data, columns = {"id": [1, 2], "parent": [2, 3]}, {"id": "int64", "parent": "int64"}
        references = [{"columns": ["parent"], "dataset": "t"}]
        found = faults(data, columns, key=["id"], references=references)
        assert found == [("references", "parent", 1)]
