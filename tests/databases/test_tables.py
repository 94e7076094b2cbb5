"""A table in DuckDB or PostgreSQL, read as a `Table`."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
import shapely

from ridescore_core import CannotRun, Unavailable
from table_io import open_database
from table_io.databases import duckdb_file, postgres_csv
from tests.services import free_port

UUID = "00000000-0000-0000-0000-000000000001"
VALUES = [
    ("true", "bool", True),
    ("1::smallint", "int16", 1),
    ("9007199254740993", "int64", 9007199254740993),
    ("1.5::real", "float32", 1.5),
    ("0.1::float8", "float64", 0.1),
    ("1.50::numeric(9, 2)", "decimal", Decimal("1.5")),
    ("1.25::numeric", "decimal", Decimal("1.25")),
    ("''::text", "string", ""),
    ("'\ufeffa,\"b\n'::text", "string", '\ufeffa,"b\n'),
    (f"'{UUID}'::uuid", "string", UUID),
    ("'ok'::mood", "string", "ok"),
    ("date '2020-01-02'", "date", date(2020, 1, 2)),
    ("time '01:02:03.5'", "time", time(1, 2, 3, 500000)),
    ("timestamp '2020-01-02 03:04'", "timestamp", datetime(2020, 1, 2, 3, 4)),
    ("timestamptz '2020-01-02 03:00:00+02'", "timestamp", datetime(2020, 1, 2, 1, tzinfo=UTC)),
    ("'[1]'::json", "json", "[1]"),
    ("'ab'::bytea", None, b"ab"),
]


def test_each_type_comes_with_its_values_and_its_nulls(warehouse):
    values = ", ".join(f'{sql} AS "%s ""{i}"' for i, (sql, _, _) in enumerate(VALUES))
    warehouse.execute(f"""CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t AS SELECT {values};
        INSERT INTO t DEFAULT VALUES""")
    table = open_database(warehouse.url).table("t")
    assert list(map(table.type_of, table.schema.names)) == [kind for _, kind, _ in VALUES]
    expected = [[value, None] for *_, value in VALUES]
    assert list(table.read().to_pydict().values()) == expected
    assert [table.read([name])[0].to_pylist() for name in table.schema.names] == expected


def test_a_query_gives_typed_columns_even_with_no_rows(warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT 1 AS n")
    query = open_database(warehouse.url).query
    assert query("SELECT count(*) AS n, '5%' AS s FROM t").to_pylist() == [{"n": 1, "s": "5%"}]
    assert query("SELECT n FROM t WHERE n > 1").schema.types == ["int32"]


def test_a_name_finds_the_one_table_that_it_can_mean(warehouse):
    warehouse.execute("""CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a."Odd.One" (n int);
        CREATE TABLE a.twice (n int); CREATE VIEW b.twice AS SELECT 1 AS n""")
    database, catalogue = open_database(warehouse.url), Path(warehouse.url).stem
    assert database.table('"odd.one"').name == ("a", "Odd.One")
    assert database.table(f'"{catalogue}".B.twice').name == ("b", "twice")
    for name in ("twice", "c.twice"):
        with pytest.raises(Unavailable, match=r"but it has a\.twice, b\.twice"):
            database.table(name)
    with pytest.raises(Unavailable, match="in another database"):
        database.table("other.a.twice")
    warehouse.execute("CREATE TABLE twice (n int)")
    assert database.table("twice").name[0] in ("main", "public")


def test_a_query_cannot_write(warehouse):
    warehouse.execute("CREATE SEQUENCE counter")
    with pytest.raises(CannotRun, match="read-only"):
        open_database(warehouse.url).query("SELECT nextval('counter')")


def test_postgres_rows_come_in_blocks(postgres, monkeypatch):
    monkeypatch.setattr(postgres_csv, "BLOCK", 1000)
    postgres.execute("CREATE TABLE t AS SELECT generate_series(1, 2000) AS n")
    table = open_database(postgres.url).table("t")
    assert all(0 < len(batch) < 500 for batch in table.batches())
    assert table.read()["n"].to_pylist() == list(range(1, 2001))


def test_types_that_only_postgres_has(postgres, postgis_url):
    postgres.execute("""CREATE EXTENSION postgis; CREATE DOMAIN whole AS int;
        CREATE TABLE t AS SELECT 1::whole AS d, 'a'::char(3) AS c, ARRAY[1, 2] AS list,
          'NaN'::numeric AS nan, '9999-12-31'::date AS until, ST_Point(1, 2, 3857) AS loose,
          ST_Point(1, 2)::geography(Point, 4326) AS typed""")
    table, point = open_database(postgres.url).table("t"), shapely.Point(1, 2).wkb
    assert table.geometry == {"loose": "EPSG:3857", "typed": "EPSG:4326"}
    (row,) = table.read().to_pylist()
    assert list(row.values()) == [1, "a", "[1, 2]", None, date.max, point, point]


def test_rows_that_a_policy_would_hide_are_an_error(postgres):
    role = postgres.url.rpartition("/")[2]
    postgres.execute(f"""CREATE ROLE {role} LOGIN IN ROLE pg_read_all_data;
        CREATE TABLE t AS SELECT 1 AS n; ALTER TABLE t ENABLE ROW LEVEL SECURITY""")
    with pytest.raises(CannotRun, match="row-level security"):
        open_database(postgres.url.replace("postgres@", f"{role}@")).table("t").read()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{}/x",
        "postgresql://me@127.0.0.1:{}/x?password=hunter2",
        "postgresql://me:a@hunter2@127.0.0.1:{}/x",
        "nosuch://me:hunter2@127.0.0.1:{}/x",
        "duckdb:///none.duckdb?token=hunter2",
    ],
)
def test_no_error_holds_the_password(url):
    with pytest.raises(CannotRun) as caught:
        open_database(url.format(free_port())).table("t")
    assert "hunter2" not in str(caught.value)
    assert "hunter2" not in str(caught.value.__context__)


def test_a_duckdb_files_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert open_database("duckdb:///~old.duckdb").path == tmp_path / "~old.duckdb"


def test_a_missing_duckdb_file_is_not_created(duck, tmp_path):
    with pytest.raises(Unavailable, match="no such file"):
        open_database(duck.url).table("t")
    assert not (tmp_path / "wh.duckdb").exists()


def test_duckdb_installs_no_extension(duck):
    duck.execute("SELECT 1")
    setting = "SELECT current_setting('autoinstall_known_extensions')"
    assert open_database(duck.url).query(setting)[0].to_pylist() == [False]


def test_another_process_can_write_to_a_duckdb_file_between_reads(duck, tmp_path):
    duck.execute("CREATE TABLE t AS FROM range(300000)")
    table = open_database(duck.url).table("t")
    assert any(map(len, table.batches()))  # This pass is left unfinished.
    write = "import duckdb; duckdb.connect('wh.duckdb').execute('DELETE FROM t WHERE range > 0')"
    subprocess.run([sys.executable, "-c", write], cwd=tmp_path, check=True)
    assert len(table.read()) == 1


def test_a_writer_of_a_duckdb_file_is_waited_for(duck, tmp_path, monkeypatch):
    duck.execute("CREATE TABLE t (n int)")
    hold = "import duckdb; c = duckdb.connect('wh.duckdb'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        with monkeypatch.context() as patch, pytest.raises(CannotRun, match="lock"):
            patch.setattr(duckdb_file, "LOCK_SECONDS", 0)
            open_database(duck.url).table("t")
        writer.stdin.write(b"\n")
        writer.stdin.flush()
        assert open_database(duck.url).table("t").schema.names == ["n"]


def test_a_duckdb_file_is_read_beside_the_users_own_reader(duck, tmp_path):
    duck.execute("CREATE TABLE t AS SELECT 1 AS n")
    with duckdb.connect(tmp_path / "wh.duckdb", read_only=True):
        assert len(open_database(duck.url).table("t").read()) == 1
    with duckdb.connect(tmp_path / "wh.duckdb"), pytest.raises(CannotRun, match="close that"):
        open_database(duck.url).table("t")


def test_another_database_is_read_through_its_sqlalchemy_driver(tmp_path):
    url = f"sqlite:///{tmp_path}/wh.db"
    with pytest.raises(Unavailable, match="no such file"):
        open_database(url)
    with closing(sqlite3.connect(tmp_path / "wh.db")) as connection:
        connection.executescript("""CREATE TABLE t (n integer, "a%" text, day date, ok boolean);
            INSERT INTO t VALUES (5000000000, ':x', '2020-01-02', 1), (null, null, null, null)""")
    database = open_database(url)
    first, nulls = database.table("t").read().to_pylist()
    assert first == {"n": 5000000000, "a%": ":x", "day": date(2020, 1, 2), "ok": True}
    assert set(nulls.values()) == {None}
    with pytest.raises(CannotRun, match="readonly"):
        database.query("DELETE FROM t")


@pytest.mark.parametrize("file", ["it's.v2.duckdb", "main.db"])
def test_a_view_that_names_its_own_catalogue_is_read(file, tmp_path):
    with duckdb.connect(tmp_path / file) as connection:
        [(catalogue,)] = connection.sql("SELECT current_database()").fetchall()
        connection.execute(f'CREATE TABLE t (n int); CREATE VIEW v AS FROM "{catalogue}".main.t')
    assert open_database(f"duckdb:///{tmp_path / file}").table("v").read().column_names == ["n"]


def test_a_query_that_fails_after_some_rows_is_an_error(warehouse):
    warehouse.execute("""CREATE VIEW v AS SELECT CAST(CASE WHEN n < 20000 THEN '1' ELSE 'x' || n END
        AS int) AS i FROM generate_series(1, 20000) s (n)""")
    with pytest.raises(CannotRun, match="x20000"):
        open_database(warehouse.url).table("v").read()
