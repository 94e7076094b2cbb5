"""Watched tables, in DuckDB and on a real PostgreSQL server."""

from decimal import Decimal

import psycopg
import pytest

from drift import code_version
from drift.watch import database_source, resource
from table_io.databases.dumps import read_dump
from tests.databases.conftest import Warehouse
from tests.services import free_port
from tests.weekly.weeks import cleared, found, noticed, watch

ROWS = "SELECT n AS id, md5(n::text) AS name, n * 1.37 AS metres FROM generate_series(1, {}) n"


@pytest.fixture
def execute(postgres_url, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_URL", postgres_url)
    watch({"id": "house", "database_env": "WAREHOUSE_URL", "tables": "raw.*"})
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA raw; CREATE TABLE raw.roads AS {ROWS.format(50)}")
        connection.execute("CREATE TABLE not_watched (id int)")
        yield connection.execute


@pytest.mark.parametrize(
    ("change", "change_class"),
    [
        ("ALTER TABLE raw.roads RENAME name TO title", "rename"),
        ("ALTER TABLE raw.roads DROP name", "removal"),
        ("ALTER TABLE raw.roads ALTER metres TYPE text", "type_change"),
        ("UPDATE raw.roads SET metres = metres * 1000", "semantic"),
    ],
)
def test_a_change_to_a_table_is_found(change, change_class, execute, week):
    assert week()["captured"] == {"profiled": 1}
    execute(change)
    assert found(week()) == [("house/raw.roads", change_class)]


def test_odd_names_types_and_values_are_read(execute, week):
    execute("""
        CREATE TABLE raw."a ""b""; 100% {x}" (
            "select" bool, "t" date, "%s" timestamptz, "{0}" timestamp, n numeric, f float4,
            j jsonb, list int[], raw bytea, id uuid, note text);
        INSERT INTO raw."a ""b""; 100% {x}" VALUES
            (true, 'infinity', now(), '0044-03-15 BC', 'NaN', '-Infinity', '{"a": 1}', '{1}',
             'x', gen_random_uuid(), E'two\\n"lines"'),
            (null, '2020-01-01', null, now(), 1e400, 1.5, null, null, null, null, '');
        CREATE TABLE raw.empty (id int);
        CREATE VIEW raw.only_null AS SELECT null::int AS id;
    """)
    report = week()
    assert (report["captured"], report["notices"]) == ({"profiled": 4}, [])


def test_a_changed_crs_is_found(postgis_url, execute, week):
    execute("CREATE EXTENSION postgis; ALTER TABLE raw.roads ADD shape geometry")
    execute("UPDATE raw.roads SET shape = ST_Point(id, id, 4326) WHERE id > 1")
    week()
    execute("UPDATE raw.roads SET shape = ST_Transform(shape, 3857)")
    (finding,) = week()["findings"]
    assert [shift["kind"] for shift in finding["diff"]["value_shifts"]] == ["crs"]


@pytest.mark.parametrize("key", ["", "ALTER TABLE raw.roads ADD PRIMARY KEY (id)"])
def test_a_capped_read_gives_the_same_rows_however_they_are_stored(key, execute, week, monkeypatch):
    monkeypatch.setattr(resource, "MAX_ROWS", 20)
    execute(key)
    week()
    execute("UPDATE raw.roads SET name = name WHERE id % 2 = 0")
    assert week()["captured"] == {"unchanged": 1}


def test_a_column_dropped_in_the_week_that_a_table_passes_the_cap_surfaces(
    execute, week, monkeypatch
):
    monkeypatch.setattr(resource, "MAX_ROWS", 60)
    week()
    execute(f"INSERT INTO raw.roads {ROWS.format(50)}; ALTER TABLE raw.roads DROP name")
    report = week()
    assert (cleared(report), found(report)) == ({}, [("house/raw.roads", "removal")])


@pytest.mark.parametrize(
    ("value", "change", "classes"),
    [
        ("(id * 1.37)::numeric(18, 6)", "TYPE numeric(18, 0)", ["type_change"]),
        ("(id * 1.37)::numeric", "TYPE float8", ["type_change"]),
        ("timestamp '2024-01-01' + id * interval '7 h'", "TYPE timestamptz", ["type_change"]),
        ("format('[%s]', id)", "TYPE jsonb USING v::jsonb", ["type_change"]),
        ("md5(name)::uuid::text", "TYPE uuid USING v::uuid", ["type_change"]),
        (
            "jsonb_build_object('a', id)",
            "TYPE jsonb USING jsonb_build_object('b', id)",
            ["type_change"],
        ),
        ("jsonb_build_object(name, id)", "TYPE jsonb USING jsonb_build_object(id, id)", []),
        ("repeat('a', id % 3 + 1)::varchar(8)", "TYPE char(8)", []),
    ],
)
def test_the_databases_own_types_are_compared(value, change, classes, execute, week):
    execute(f"CREATE TABLE raw.typed AS SELECT id, {value} AS v FROM raw.roads")
    week()
    execute(f"ALTER TABLE raw.typed ALTER v {change}")
    assert [c for finding in week()["findings"] for c in finding["change_classes"]] == classes


def test_numeric_is_read_exactly(execute, tmp_path):
    exact = ["123456789012345678901234567890.000000000000000001", "-0.1", "0"]
    execute("CREATE TABLE raw.exact (n numeric PRIMARY KEY)")
    execute("INSERT INTO raw.exact SELECT unnest(%s::numeric[])", [[*exact, "NaN"]])
    path, _ = database_source.dump_table("WAREHOUSE_URL", ("raw", "exact"), tmp_path)
    assert read_dump(path, None)[0].read()["n"].to_pylist() == [*sorted(map(Decimal, exact)), None]


@pytest.mark.parametrize(
    ("value", "change", "kinds"),
    [
        ("id * 1e50", "v * 1000", ["unit"]),
        ("id * 1e-50", "v * 1000", ["unit"]),
        ("id * 1.5", "'Infinity'", ["flooded"]),
        ("id / 7.0", "'Infinity' WHERE id = 1", []),
    ],
)
def test_numbers_that_no_decimal_holds_are_compared(value, change, kinds, execute, week):
    execute(f"CREATE TABLE raw.wide AS SELECT id, name, {value} AS v FROM raw.roads")
    week()
    execute(f"UPDATE raw.wide SET v = {change}")
    findings = week()["findings"]
    assert [each["change_classes"] for each in findings] == [["semantic"]] * len(kinds)
    assert [s["kind"] for each in findings for s in each["diff"]["value_shifts"]] == kinds


def test_a_very_long_row_is_read(execute, week):
    execute("UPDATE raw.roads SET name = repeat('x', 9000000) WHERE id = 7")
    assert week()["captured"] == {"profiled": 1}


def test_a_curve_is_read(postgis_url, execute, week):
    execute("CREATE EXTENSION postgis; ALTER TABLE raw.roads ADD shape geometry")
    execute("UPDATE raw.roads SET shape = 'SRID=4326;CIRCULARSTRING(0 0, 1 1, 2 0)'")
    assert week()["captured"] == {"profiled": 1}
    execute("UPDATE raw.roads SET shape = NULL")
    assert found(week()) == [("house/raw.roads", "semantic")]


@pytest.mark.parametrize("ours", ["upgrade", "cap"])
def test_no_change_of_ours_hides_a_retyped_or_rescaled_column(ours, execute, week, monkeypatch):
    execute("ALTER TABLE raw.roads ADD PRIMARY KEY (id)")
    week()
    if ours == "upgrade":
        monkeypatch.setattr(code_version, "_library_version", lambda _: "99")
    else:
        monkeypatch.setattr(resource, "MAX_ROWS", 45)
    execute(
        "ALTER TABLE raw.roads ALTER id TYPE bigint; UPDATE raw.roads SET metres = metres * 1000"
    )
    (finding,) = week()["findings"]
    assert finding["change_classes"] == ["type_change", "semantic"]


def test_a_table_past_the_limit_of_bytes_is_cut_and_says_so(execute, week, monkeypatch):
    monkeypatch.setattr(resource, "MAX_BYTES", 1500)
    assert noticed(week()) == {"house/raw.roads": "truncated"}


def test_rows_that_a_policy_would_hide_are_an_error(execute, postgres_url, week, monkeypatch):
    role = postgres_url.rpartition("/")[2]
    execute(f"CREATE ROLE {role} LOGIN IN ROLE pg_read_all_data")
    monkeypatch.setenv("WAREHOUSE_URL", postgres_url.replace("postgres@", f"{role}@"))
    assert week()["notices"] == []
    execute("ALTER TABLE raw.roads ENABLE ROW LEVEL SECURITY")
    execute("CREATE POLICY some_rows ON raw.roads USING (id < 40)")
    (notice,) = week()["notices"]
    assert "row-level security" in notice["detail"]


def test_tables_are_read_behind_pgbouncer(execute, pooled_url, week, monkeypatch):
    execute("CREATE TABLE raw.more AS TABLE raw.roads; CREATE TABLE raw.most AS TABLE raw.roads")
    monkeypatch.setenv("WAREHOUSE_URL", pooled_url)
    assert week()["captured"] == {"profiled": 3}


def test_reading_cannot_write(execute, week):
    execute("CREATE SEQUENCE counter; CREATE VIEW raw.counting AS SELECT nextval('counter')")
    (notice,) = week()["notices"]
    assert "read-only" in notice["detail"]
    assert execute("SELECT is_called FROM counter").fetchone() == (False,)


def test_a_slow_table_times_out_alone(execute, week, monkeypatch):
    monkeypatch.setattr(database_source, "STATEMENT_SECONDS", 1)
    execute("CREATE VIEW raw.slow AS SELECT pg_sleep(60)::text AS slept")
    report = week()
    assert "statement timeout" in report["notices"][0]["detail"]
    assert report["captured"] == {"profiled": 1, "failed": 1}


def test_a_renamed_table_continues_its_history_and_a_dropped_one_has_vanished(execute, week):
    week()
    execute("ALTER TABLE raw.roads RENAME TO streets")
    assert noticed(week()) == {"house/raw.streets": "rekeyed"}
    execute("DROP TABLE raw.streets")
    assert [notice["kind"] for notice in week()["notices"]] == ["vanished", "rekeyed"]


@pytest.mark.parametrize(
    ("url", "detail"),
    [
        ("", "WAREHOUSE_URL is not set"),
        ("hunter2", "not a database URL"),
        ("mysql://me:hunter2@127.0.0.1:{}/x", "driver that is not installed"),
        ("postgresql://me:hunter2@127.0.0.1:{}/x", "Connection refused"),
        ("postgresql://me@127.0.0.1:{}/x?password=hunter2", "Connection refused"),
        ("postgresql://me:a@hunter2@127.0.0.1:{}/x", "%40"),
    ],
)
def test_a_database_out_of_reach_is_said_without_its_password_and_its_tables_have_not_vanished(
    url, detail, execute, week, monkeypatch
):
    week()
    monkeypatch.setenv("WAREHOUSE_URL", url.format(free_port()))
    report = week()
    assert noticed(report) == {"house": "unreachable"}
    assert detail in report["notices"][0]["detail"]
    assert "hunter2" not in str(report)


@pytest.fixture
def in_duckdb(tmp_path, monkeypatch):
    warehouse = Warehouse(f"duckdb:///{tmp_path}/wh.duckdb")
    monkeypatch.setenv("WAREHOUSE_URL", warehouse.url)
    watch({"id": "house", "database_env": "WAREHOUSE_URL", "tables": "r*"})
    warehouse.execute(f"CREATE TABLE roads AS SELECT *, '[1]'::json j FROM ({ROWS.format(50)} (n))")
    return warehouse.execute


@pytest.mark.parametrize(
    ("change", "classes"),
    [
        ("CREATE OR REPLACE TABLE roads AS FROM roads ORDER BY id DESC", []),
        ("ALTER TABLE roads DROP name", ["removal"]),
        ("ALTER TABLE roads ALTER metres TYPE decimal(30, 2)", ["type_change"]),
        ("UPDATE roads SET metres = metres * 1000", ["semantic"]),
    ],
)
def test_a_duckdb_table_is_watched(change, classes, in_duckdb, week):
    assert week()["captured"] == {"profiled": 1}
    in_duckdb(change)
    report = week()
    assert found(report) == [("house/main.roads", each) for each in classes]
    assert report["captured"] == {"profiled" if classes else "unchanged": 1}


@pytest.mark.parametrize("limit", [{"MAX_ROWS": 20}, {"MAX_BYTES": 100}])
def test_a_duckdb_table_past_a_limit_is_cut_and_says_so(limit, in_duckdb, week, monkeypatch):
    monkeypatch.setattr("table_io.databases.duckdb_file._BATCH_ROWS", 30)
    monkeypatch.setattr(resource, *limit.popitem())
    assert noticed(week()) == {"house/main.roads": "truncated"}
