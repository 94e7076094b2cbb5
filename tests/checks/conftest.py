import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def describe(tmp_path, monkeypatch):
    """Write a description: `describe("t", columns={"n": "int16"}, key=["n"])`."""
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path))

    def write(dataset, columns, **fields):
        entries = [
            {"name": name, **({"type": column} if isinstance(column, str) else column)}
            for name, column in columns.items()
        ]
        document = {"dataset": dataset, "columns": entries, **fields}
        (tmp_path / f"{dataset}.yaml").write_text(json.dumps(document))

    return write


@pytest.fixture
def check(tmp_path, describe, ridescore):
    """The findings of `ridescore check --json` on a file, or on columns written as Parquet."""

    def run(data, columns, row_group_size=None, **fields):
        describe("t", columns, **fields)
        if isinstance(data, dict | pa.Table):
            table, data = pa.table(data), tmp_path / "t.parquet"
            pq.write_table(table, data, row_group_size=row_group_size)
        result = ridescore("check", "t", "--data", data, "--json")
        document = json.loads(result.stdout)
        tolerated = all(finding.get("tolerated") for finding in document["findings"])
        assert document["passed"] == (result.exit_code == 0) == tolerated
        return document["findings"]

    return run


@pytest.fixture
def faults(check):
    """Each finding as its check, column and row count."""
    return lambda *args, **fields: [
        (finding["check"], finding["column"], finding["rows"]) for finding in check(*args, **fields)
    ]
