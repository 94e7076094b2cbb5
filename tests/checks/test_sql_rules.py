"""SQL rules, the limits on them, partitions, and private values."""

import json
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

from asset_checks import check_table, example_text
from asset_checks.checker import check_parts
from asset_checks.sandbox import QueryFailed, run_confined
from descriptions import open_described
from descriptions.model import Description
from table_io import Table, open_table
from tests.checks.cases import describe


def check(data, columns=None, **fields):
    return check_table(
        describe("t", data, columns or {}, **fields), open_table(pa.table(data)), None
    )


def rules(**sql):
    return [{"name": name, "sql": text} for name, text in sql.items()]


class TestLimits:
    @pytest.mark.parametrize(
        "sql", ["FROM read_text('{file}')", "SET threads = 2", "COPY (SELECT 1) TO '{file}'"]
    )
    def test_the_database_reaches_no_file_or_setting(self, sql, tmp_path):
        (file := tmp_path / "file").write_text("ours")
        with pytest.raises(QueryFailed, match=r"disabled|locked"):
            run_confined(sql.format(file=file), pa.table({"a": [1]}).to_reader(), 20)
        assert file.read_text() == "ours"

    def test_it_fetches_no_extension(self):
        sql = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
        assert (
            run_confined(sql, pa.table({"a": [1]}).to_reader(), 20)[0].to_pylist() == ["false"] * 2
        )

    def test_a_slow_query_is_stopped_and_the_next_runs(self):
        endless = "SELECT sum(hash(range)) FROM range(1000000000000)"
        with pytest.raises(QueryFailed, match="needs more than"):
            run_confined(endless, pa.table({"a": [1]}).to_reader(), 0.3)
        assert check({"a": [1]}, rules=rules(holds="a = 1")) == []

    def test_a_rule_that_cannot_be_evaluated_fails_only_its_own_check(self):
        sql = rules(bad="cast(a as integer) > 0", good="a <> ''", broken="a = '1'")
        bad, broken = check({"a": ["1", "x"]}, rules=sql)
        assert (bad.check, bad.rows, broken.check, broken.rows) == ("bad", 0, "broken", 1)
        assert "not checked against bad, because Conversion Error" in bad.message

    def test_many_rules_share_one_allowance_of_time(self, monkeypatch):
        monkeypatch.setattr("asset_checks.queries._QUERIES_IN_ALL", 0)
        [found] = check({"a": [1]}, rules=rules(first="a = 1", second="sum(a) = 1"))
        assert (found.check, "took all the time" in found.message) == ("second", True)

    def test_a_rule_on_a_missing_column_fails_unless_it_is_optional(self):
        for optional, expected in ((False, ["columns", "holds"]), (True, [])):
            columns = {"b": {"optional": optional}}
            description = describe("t", {"a": [1], "b": [1]}, columns, rules=rules(holds="a < b"))
            found = check_table(description, open_table(pa.table({"a": [1]})), None)
            assert [each.check for each in found] == expected


def test_a_text_file_is_parsed_once_more_however_many_rules_it_breaks():
    data, passes = pa.table({name: [1, 9] for name in "abcd"}), []

    def part(columns):
        passes.append(columns)
        return iter(data.select(columns or list("abcd")).to_batches())

    description = describe("t", data.to_pydict(), {name: {"range": [0, 5]} for name in "bcd"})
    found = check_table(description, Table(data.schema, [part], exact_types=False), None)
    assert ([example_text(v.examples[0]) for v in found], len(passes)) == (["row 2: 9"] * 3, 2)


def test_extra_columns_pass_only_where_allowed():
    table = open_table(pa.table({"a": [1], "more": [b"x"]}))
    for extra, expected in (("allow", []), ("forbid", ["columns", "types"])):
        found = check_table(describe("t", {"a": [1]}, {}, extra_columns=extra), table, None)
        assert [each.check for each in found] == expected


def test_a_group_shows_its_aggregates_and_a_share_is_of_groups():
    data = {"year": [1, 1, 1, 2], "share": [0.25, 0.25, 0.5, 0.9]}
    rule = {"name": "adds_up", "sql": "sum(share) = 1", "by": ["year"], "tolerate": "50%"}
    [found] = check(data, rules=[rule])
    assert (found.tolerated, example_text(found.examples[0])) == (True, "year 2: 0.9")


class TestPartitions:
    def parts(self, read, **days):
        def table(data):
            def part(columns):
                read.append(columns)
                return pa.table(data).select(columns or list(data)).to_batches()

            return Table(pa.table(data).schema, [part])

        return {day: table({"id": ids, "n": [1] * len(ids)}) for day, ids in days.items()}

    def test_a_repeated_key_is_named_in_each_and_only_its_columns_are_read(self):
        description, read = describe("t", {"id": [1], "n": [1]}, {}, key=["id"]), []
        ours, earlier = self.parts([], tue=[3], wed=[4, 5, 2]), self.parts(read, mon=[1, 2])
        [found] = check_parts(description, ours, None, False, all_parts=lambda: earlier | ours)
        shown = ["partition mon, row 2, id 2", "partition wed, row 3, id 2"]
        assert list(map(example_text, found.examples)) == shown
        assert set(map(tuple, read)) == {("id",)}

    @pytest.mark.parametrize(("total", "expected"), [(3, []), (1, ["holds"])])
    def test_an_aggregate_is_of_all_of_them(self, total, expected):
        description = describe(
            "t", {"id": [1], "n": [1]}, {}, rules=rules(holds=f"sum(n) = {total}")
        )
        parts = self.parts([], mon=[1, 2], tue=[3])
        found = check_parts(
            description, {"tue": parts["tue"]}, None, False, all_parts=lambda: parts
        )
        assert [each.check for each in found] == expected


def test_no_finding_shows_a_private_value():
    data = {"email": ["secret", "secret"], "n": [1, 9]}
    columns = {"email": {"tags": ["pii"], "pattern": ".*@.*"}, "n": {"range": [0, 5]}}
    sql = rules(row="email = 'x'", whole="max(email) = 'x'", error="cast(email as integer) > 0")
    found = check(data, columns, key=["email"], rules=sql)
    assert [each.check for each in found] == ["key", "range", "pattern", "row", "whole", "error"]
    assert "secret" not in json.dumps([each.as_json() for each in found])
    assert example_text(found[1].examples[0]) == "row 2, email (hidden): 9"


@pytest.mark.parametrize("values", [[7, "6.8m", 158], ["7", "6.8m", "158"]])
def test_text_among_a_frames_numbers_is_named_as_in_a_csv_file(values, tmp_path):
    columns = [{"name": "height", "type": "float64", "range": [0, 100]}]
    description, frame = Description(dataset="t", columns=columns), pd.DataFrame({"height": values})
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        found = check_table(description, open_described(data, description), None)
        shown = [(each.check, *map(example_text, each.examples)) for each in found]
        assert shown == [("types", "row 2: '6.8m'"), ("range", "row 3: 158.0")]


def test_the_command_gives_its_verdict_without_loading_pandas(tmp_path):
    (tmp_path / "t.csv").write_text("a,at\n1,2024-01-01 07:00\n9,2024-01-02 07:00\n")
    columns = [{"name": "a", "type": "int64", "range": [0, 5]}, {"name": "at", "type": "timestamp"}]
    document = {"dataset": "t", "key": "at", "columns": columns, "rules": rules(holds="a < 9")}
    (tmp_path / "t.yaml").write_text(json.dumps(document))
    code = """import atexit, sys; from ridescore.cli import main
atexit.register(lambda: print("pandas" in sys.modules)); main()"""
    command = [sys.executable, "-c", code, "check", "t", "--data", "t.csv", "--descriptions", "."]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, "")
    assert result.stdout.count("row 2, at '2024-01-02T07:00:00': 9") == 2
    assert result.stdout.endswith("False\n")


def test_a_program_that_calls_the_command_keeps_all_of_pandera(tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n")
    (tmp_path / "t.yaml").write_text("{dataset: t, columns: [{name: a, type: int64}]}")
    code = """from click.testing import CliRunner; from ridescore.cli import main
print(CliRunner().invoke(main, "check t --data t.csv --descriptions .").exit_code)
import pandera.pandas"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"
