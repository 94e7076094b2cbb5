"""The cases that every engine must judge alike, on Trino."""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import uuid4

import pyarrow as pa
import pytest

from table_io import DatabaseTable, Table, open_database
from tests.checks.cases import CASES, run
from tests.trino.conftest import execute

TYPES = {"string": "varchar", "bool": "boolean", "float32": "real", "float64": "double"}
TYPES |= {"int16": "smallint", "int32": "integer", "int64": "bigint", "decimal": "decimal(18, 4)"}
TYPES |= {"date": "date", "time": "time(6)", "timestamp": "timestamp(6) with time zone"}


def literal(value, kind):
    if value is None:
        return f"CAST(NULL AS {kind})"
    if isinstance(value, float) and not math.isfinite(value):
        value = str(Decimal(value))
    text = str(value).replace("'", "''")
    return f"CAST('{text}' AS {kind})"


@pytest.fixture
def store(trino_url):
    def store(name, data):
        database = open_database(trino_url)
        kinds = [TYPES[Table.of(data).type_of(column)] for column in data.column_names]
        rows = [row.values() for row in data.to_pylist()] or [[None] * len(kinds)]
        values = ", ".join(f"ROW({', '.join(map(literal, row, kinds))})" for row in rows)
        names = ", ".join(map(database.quote, data.column_names))
        name = f"{name}_{uuid4().hex}"
        execute(trino_url, f"CREATE TABLE {name} ({names}) AS VALUES {values} LIMIT {len(data)}")
        return database.table(name)

    return store


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_each_case_and_that_rows_stay_in_trino(case, store, monkeypatch):
    if case.in_database:
        monkeypatch.setattr(DatabaseTable, "select", lambda *_: pytest.fail("rows were read"))
    run(case, store)


def test_each_type_comes_back_as_it_went_in(store):
    values = [True, 2**60, 0.1, "it's 5%", Decimal("1.5"), date(2020, 1, 2), time(1, 2, 3, 4)]
    values += [datetime(2020, 1, 2, 3, tzinfo=UTC)]
    data = pa.table({f"c{i}": [value, None] for i, value in enumerate(values)})
    assert store("t", data).read().to_pylist() == data.to_pylist()


def test_a_table_is_described_and_then_checked(trino_url, ridescore, tmp_path):
    execute(
        trino_url,
        """CREATE TABLE trees AS SELECT n AS tree, uuid() AS tag, CAST('oak' AS char(5)) AS kind,
        ARRAY[n] AS list, MAP(ARRAY['a'], ARRAY[n]) AS map, CAST(n AS tinyint) AS small
        FROM UNNEST(sequence(1, 30)) t (n)""",
    )
    options = ["trees", "--database", trino_url, "--descriptions", tmp_path]
    assert ridescore("describe", *options).exit_code == 0
    assert ridescore("check", *options).exit_code == 0
    execute(trino_url, "INSERT INTO trees SELECT * FROM trees LIMIT 1")
    result = ridescore("check", *options)
    assert (result.exit_code, "key" in result.output) == (1, True)
