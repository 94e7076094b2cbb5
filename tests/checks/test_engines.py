"""A frame, a Parquet file, a CSV file, DuckDB and PostgreSQL give the same findings."""

import csv
import math
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import duckdb
import pandas as pd
import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from asset_checks import check_table
from asset_checks.violations import offending_rows
from descriptions.model import Description
from table_io import DatabaseTable, Table, open_database, open_table
from tests.checks.cases import CASES, Case, column, describe, findings, run, sql

POSTGRES_TYPES = {"string": 'text COLLATE "und-x-icu"', "float32": "real", "float64": "float8"}
POSTGRES_TYPES |= {"int16": "int2", "int32": "int4", "int64": "int8", "timestamp": "timestamptz"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture
def frame():
    return lambda _, data: open_table(data.to_pandas(types_mapper=pd.ArrowDtype))


@pytest.fixture
def parquet(tmp_path):
    def store(name, data):
        pq.write_table(data, tmp_path / f"{name}.parquet", row_group_size=2)
        return open_table(tmp_path / f"{name}.parquet")

    return store


@pytest.fixture
def text_file(tmp_path):
    def store(name, data):
        with (tmp_path / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([data.column_names, *map(dict.values, data.to_pylist())])
        types = {column: Table.of(data).type_of(column) for column in data.column_names}
        return open_table(tmp_path / f"{name}.csv", types)

    return store


@pytest.fixture
def duck(tmp_path):
    """Text is stored with a collation that ignores case."""

    def store(name, data):
        columns = (quoted(f.name) + " COLLATE NOCASE" * (f.type == "string") for f in data.schema)
        named = (f"{c} AS {quoted(n)}" for c, n in zip(columns, data.column_names, strict=True))
        with closing(duckdb.connect(tmp_path / "wh.duckdb")) as connection:
            connection.register("given", data)
            connection.execute(
                f"CREATE OR REPLACE TABLE {name} AS FROM given SELECT {','.join(named)}"
            )
        return open_database(f"duckdb:///{tmp_path}/wh.duckdb").table(name)

    return store


@pytest.fixture
def postgres(postgres_url):
    """Text is stored with a collation that sorts `a` before `B`, and decimals with no scale."""

    def store(name, data):
        kinds = {quoted(column): Table.of(data).type_of(column) for column in data.column_names}
        columns = ", ".join(f"{c} {POSTGRES_TYPES.get(kind, kind)}" for c, kind in kinds.items())
        with psycopg.connect(postgres_url) as connection:
            connection.execute(f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns})")
            with connection.cursor().copy(f"COPY {name} FROM STDIN") as copy:
                for row in data.to_pylist():
                    copy.write_row(list(row.values()))
        return open_database(postgres_url).table(name)

    return store


@pytest.fixture
def streamed(monkeypatch):
    """The columns whose rows have left a database."""
    columns, select = [], DatabaseTable.select
    monkeypatch.setattr(
        DatabaseTable, "select", lambda t, c=None: columns.append(c) or select(t, c)
    )
    return columns


@pytest.mark.parametrize("engine", ["frame", "parquet", "duck", "postgres"])
def test_each_case_and_that_rows_stay_in_their_database(engine, request, streamed, subtests):
    store = request.getfixturevalue(engine)
    for case in CASES:
        with subtests.test(case.name):
            streamed.clear()
            run(case, store)
            assert bool(streamed) == (engine == "postgres" and not case.in_database)


COLUMNS = {
    "n": (pa.int32(), st.integers(-2, 6), {"range": [0, 5], "nullable": False}),
    "x": (pa.float32(), st.sampled_from([0.1, 0.5, -0.0, 7.25, math.nan]), {"range": [0, 0.1]}),
    "s": (
        pa.string(),
        st.text("aAé1,'", min_size=1, max_size=3),
        {"pattern": r"[a-z]\w*", "length": [1, 2], "unique": True, "tolerate": {"length": "20%"}},
    ),
    "v": (pa.string(), st.sampled_from(["open", "Open", "shut"]), {"values": ["open", "shut"]}),
    "d": (
        pa.date32(),
        st.dates(date(2024, 2, 25), date(2024, 3, 5)),
        {"range": ["2024-03-01", None], "unique": True},
    ),
    "m": (pa.decimal128(5, 2), st.decimals(0, 2, places=2), {"range": [0.5, 1.005]}),
}
FIELDS = {
    "key": ["n", "v"],
    "references": [{"columns": ["n"], "dataset": "other", "to": ["id"], "tolerate": 1}],
    "rules": [
        {"name": "of_rows", "sql": "n / 2 >= x or s < 'a'"},
        {"name": "of_groups", "sql": "sum(m) <= 2", "by": ["v"], "tolerate": "50%"},
        {"name": "of_all", "sql": "max(d) >= current_date - 7"},
    ],
}


@settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(*(v | v | st.none() for _, v, _ in COLUMNS.values())), min_size=3))
def test_all_five_give_the_same_findings(frame, parquet, text_file, duck, postgres, rows):
    rows = [(1, 0.1, "a", "open", date(2024, 3, 1), Decimal(1)), *rows]
    columns = zip(COLUMNS.items(), zip(*rows, strict=True), strict=True)
    data = {name: pa.array(values, kind) for (name, (kind, *_)), values in columns}
    data["line"] = list(range(len(rows)))  # A CSV file has no row of nothing but nulls.
    rules = {name: rule for name, (*_, rule) in COLUMNS.items()}
    case = Case("any", data, [], rules, FIELDS, {"id": [0, 1, 2, 3]})
    stores = (frame, parquet, text_file, duck, postgres)
    found = [findings(case, store) for store in stores]
    verdicts = [[(v.message, v.rows, v.overlap, v.tolerated) for v in each] for each in found]
    assert verdicts == [verdicts[0]] * len(stores)
    examples = [[v.examples for v in each] for each in found]
    assert examples[0] == examples[1] == examples[2]


@pytest.mark.parametrize("engine", ["frame", "duck", "postgres"])
def test_a_row_that_breaks_two_rules_of_a_check_counts_once(engine, request):
    data = {"a": [9, 9, 1, 2], "b": [9, 1, 1, 9]}
    rules = dict.fromkeys(data, {"range": [0, 5], "unique": True})  # noqa: RUF024
    found = findings(Case("", data, [], rules), request.getfixturevalue(engine))
    counts = {c: offending_rows(v for v in found if v.check == c) for c in ("unique", "range")}
    assert ([v.rows for v in found], counts) == ([2, 4, 2, 2], {"unique": 4, "range": 3})


def test_a_database_names_its_examples_by_key_and_a_file_may_be_referenced(duck, frame):
    data, other = {"id": [3, 2, 1], "a": [7, 1, 8]}, {"n": [1]}
    references = [{"columns": ["a"], "dataset": "other"}]
    [found] = check_table(
        describe("t", data, {}, key=["id"], references=references),
        duck("t", pa.table(data)),
        lambda name: (describe(name, other, {}, key=["n"]), frame(name, pa.table(other))),
    )
    assert [(each["key"], each["value"]) for each in found.examples] == [
        ({"id": 3}, 7),
        ({"id": 1}, 8),
    ]


@pytest.mark.parametrize("engine", ["duck", "postgres"])
def test_a_rule_that_could_run_away_is_confined(engine, request, streamed):
    for text in ("replace(replace(a, 'x', a), 'x', a) <> 'y'", "a like '%x%_%_%x'"):
        streamed.clear()
        run(sql("", {"a": ["xxxx", "y"]}, 1, text), request.getfixturevalue(engine))
        assert streamed


def test_postgres_does_not_read_its_clock_for_a_rule(postgres):
    [found] = findings(sql("", {"a": [date(2024, 1, 1)]}, 0, "a < 'today'"), postgres)
    assert "not checked" in found.message


SHAPES = ["POINT (1 1)", "POINT (1 2.5)", "POINT EMPTY", "LINESTRING (0 0, 9 9)", None]


@pytest.mark.parametrize("kind", ["geometry", "geography"])
def test_postgis_judges_shapes_as_a_file_does(postgis_url, streamed, kind):
    with psycopg.connect(postgis_url) as connection:
        connection.execute(f"CREATE EXTENSION postgis; CREATE TABLE t (g {kind}(Geometry, 4326))")
        connection.cursor().executemany("INSERT INTO t VALUES (%s)", [[each] for each in SHAPES])
    geometry = {"column": "g", "type": "Point", "crs": "EPSG:4326", "bounds": [0, 0, 2, 2]}
    columns = [{"name": "g", "type": "geometry", "nullable": False}]
    description = Description(dataset="t", columns=columns, geometry=geometry)
    shapes = pa.table({"g": pa.array(shapely.to_wkb(shapely.from_wkt(SHAPES)), pa.binary())})
    for table in (open_database(postgis_url).table("t"), Table.of(shapes, {"g": "EPSG:4326"})):
        found = check_table(description, table, None)
        shown = [(each.check, each.rows, each.examples[0]["value"]) for each in found]
        assert shown == [
            ("nulls", 1, None),
            ("geometry", 1, "LineString"),
            ("geometry", 1, "[1, 2.5]"),
        ]
    assert not streamed


@pytest.mark.parametrize("engine", ["frame", "duck"])
def test_nanoseconds_compare_with_any_date(engine, request):
    new_year = pd.Timestamp("2024-01-01").value
    data = {"a": pa.array([new_year - 1, new_year], pa.timestamp("ns"))}
    rules = [{"name": "holds", "sql": "a < date '9999-12-31'"}]
    columns = {"a": {"range": ["0001-01-01", "2023-12-31"]}}
    run(Case("", data, [("range", 1)], columns, {"rules": rules}), request.getfixturevalue(engine))


@pytest.mark.parametrize(("number", "offenders"), [("1" * 38, 1), ("0." + "6" * 37, 0)])
def test_the_widest_decimals_compare_with_any_number(parquet, number, offenders):
    values = pa.array([Decimal(number)], pa.decimal256(76, 38))
    run(column("", values, offenders, range=[0.5, 1000]), parquet)
    run(column("", values, 1, values_=[0.5, 1000]), parquet)


BIG, TINY = Decimal(10**30), Decimal("1e-30")
NEAR_BIG = Decimal(f"{10**30}.{'0' * 29}1")


def wide(*numbers):
    return pa.array(numbers, pa.decimal256(76, 38))


class TestDecimalsOfOver38Digits:
    def test_a_range_and_a_list_see_the_last_digit(self, parquet):
        values = wide(BIG, NEAR_BIG, TINY, None)
        run(column("", values, 1, range=[0, 10**30]), parquet)
        run(column("", values, 0, range=[1e-30, None]), parquet)
        run(column("", values, 1, values_=[10**30, 1e-30]), parquet)

    @pytest.mark.parametrize("engine", ["parquet", "duck"])
    def test_so_they_do_in_a_fraction_of_38_digits(self, engine, request):
        numbers = [Decimal("0.5"), Decimal(f"0.5{'0' * 36}1"), Decimal("-0.5")]
        values, store = pa.array(numbers, pa.decimal128(38, 38)), request.getfixturevalue(engine)
        run(column("", values, 1, range=[-0.5, 0.5]), store)
        run(column("", values, 1, values_=[-0.5, 0.5]), store)

    def test_a_key_sees_it(self, check):
        assert not check({"a": wide(BIG, NEAR_BIG)}, {"a": "decimal"}, key=["a"])
        [found] = check({"a": wide(NEAR_BIG, BIG, NEAR_BIG)}, {"a": "decimal"}, key=["a"])
        assert (found["rows"], Decimal(found["examples"][0]["value"])) == (2, NEAR_BIG)

    @pytest.mark.parametrize(
        ("theirs", "offenders"),
        [
            (wide(BIG, Decimal(7)), 1),
            (wide(NEAR_BIG, BIG, Decimal(7)), 0),
            (pa.array([BIG, Decimal(7)], pa.decimal128(38, 2)), 1),
            (pa.array([7]), 2),
            (pa.array([7.0]), 2),
        ],
    )
    def test_a_reference_sees_it(self, theirs, offenders):
        fields = {"columns": [{"name": "a", "type": "decimal"}], "key": "a"}
        own = Description(dataset="t", references=[{"columns": "a", "dataset": "u"}], **fields)
        other = Description(dataset="u", **fields), Table.of(pa.table({"a": theirs}))
        table = Table.of(pa.table({"a": wide(BIG, NEAR_BIG, Decimal(7))}))
        assert sum(each.rows for each in check_table(own, table, lambda _: other)) == offenders

    def test_a_sql_rule_fails_and_says_why(self, check):
        rules = [{"name": "small", "sql": f"a <= {10**30}"}]
        assert not check({"a": wide(BIG)}, {"a": "decimal"}, rules=rules)
        [found] = check({"a": wide(NEAR_BIG)}, {"a": "decimal"}, rules=rules)
        assert "not checked against small, because a needs more than the 38" in found["message"]


def test_sqlite_compares_text_by_its_bytes_and_has_no_nan(tmp_path):
    with closing(sqlite3.connect(tmp_path / "wh.db")) as database:
        database.executescript(
            """CREATE TABLE t (a text COLLATE NOCASE, n real);
            INSERT INTO t VALUES ('open', 1.5), ('OPEN', NULL)"""
        )
    columns = [
        {"name": "a", "type": "string", "values": ["open"]},
        {"name": "n", "type": "float64", "range": [0, 1]},
    ]
    table = open_database(f"sqlite:///{tmp_path}/wh.db").table("t")
    found = check_table(Description(dataset="t", key="a", columns=columns), table, None)
    assert [(each.check, each.rows) for each in found] == [("range", 1), ("values", 1)]
