"""List and read PostgreSQL tables, read-only and under a statement timeout."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import psycopg
from psycopg import sql

from drift.watch import resource
from ridescore_core import CannotRun, Unreachable
from table_io import database_url, psycopg_options, write_dump

STATEMENT_SECONDS = 120

# Spelled out, so that no setting of a server or a role can pass for a change in the data.
_SETTINGS = {"TimeZone": "UTC", "DateStyle": "ISO", "extra_float_digits": "1"}
_SETTINGS |= {"IntervalStyle": "postgres", "bytea_output": "hex"}
_SETTINGS |= {"row_security": "off"}  # A policy that would hide rows is then an error.
_TABLES = """
    SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    ORDER BY 1, 2
"""
_COLUMNS = """
    SELECT a.attname, t.typname, t.typnamespace::regnamespace::text,
      format_type(t.oid, greatest(a.atttypmod, own.typtypmod)), a.attnum = ANY (k.conkey)
    FROM pg_attribute a JOIN pg_type own ON own.oid = a.atttypid
    JOIN pg_type t ON t.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
    LEFT JOIN pg_constraint k ON k.conrelid = a.attrelid AND k.contype = 'p'
    WHERE a.attrelid = %s::regclass AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attnum
"""
_IN_ARROWS_RANGE = "CASE WHEN {0} BETWEEN '0001-01-01' AND '9999-12-31 23:59:59' THEN {0} END"
_READ_AS = {
    **dict.fromkeys(("date", "timestamp", "timestamptz"), _IN_ARROWS_RANGE),
    "geometry": "{1}.ST_CurveToLine({0})",
}
"""By type: the SQL that reads a column, from its name and the schema of its type."""


def matching_tables(variable: str, pattern: str) -> list[tuple[str, str]]:
    """Return each schema and table that matches. Without a dot, the schema is `public`."""
    pattern = pattern if "." in pattern else f"public.{pattern}"
    with _reading(variable) as cursor:
        tables = cursor.execute(_TABLES).fetchall()
    return [(schema, name) for schema, name in tables if fnmatchcase(f"{schema}.{name}", pattern)]


def dump_table(variable: str, table: tuple[str, str], folder: Path) -> tuple[Path, tuple[str, ...]]:
    """Write a file for `read_dump`, the same for the same rows. Return it and the primary key."""
    name = sql.Identifier(*table)
    with _reading(variable) as cursor:
        columns = cursor.execute(_COLUMNS, [name.as_string(cursor)]).fetchall()
        key = tuple(column for column, *_, in_key in columns if in_key)
        values = [
            sql.SQL(_READ_AS.get(kind, "{0}")).format(sql.Identifier("t", column), sql.SQL(schema))
            for column, kind, schema, *_ in columns
        ]
        by_key = sql.SQL(", ").join(sql.Identifier("t", column) for column in key)
        query = sql.SQL("COPY (SELECT {} FROM {} t ORDER BY {} LIMIT {}) TO STDOUT (FORMAT csv)")
        with cursor.copy(
            query.format(
                sql.SQL(", ").join(values),
                name,
                by_key if key else sql.SQL("md5(ROW(t.*)::text)"),
                resource.MAX_ROWS + 1,
            )
        ) as rows:
            types = {column: (kind, declared) for column, kind, _, declared, _ in columns}
            path = folder / "table.dump"
            write_dump(path, types, map(bytes, rows), resource.MAX_BYTES)
    return path, key


@contextmanager
def _reading(variable: str) -> Iterator[psycopg.Cursor]:
    """Yield a cursor in a read-only transaction that is never committed."""
    if not os.environ.get(variable):
        raise Unreachable(f"the variable {variable} is not set")
    try:
        url = database_url(os.environ[variable], variable)
    except CannotRun as error:
        raise Unreachable(str(error)) from None
    if url.get_backend_name() != "postgresql":
        raise Unreachable(f"{variable} is not a postgresql:// URL")
    settings = {**_SETTINGS, "statement_timeout": f"{STATEMENT_SECONDS * 1000:.0f}"}
    try:
        with closing(psycopg.connect(**psycopg_options(url))) as connection:
            connection.read_only = True
            cursor = connection.cursor()
            for setting in settings.items():
                cursor.execute("SELECT set_config(%s, %s, true)", setting)
            yield cursor
    except psycopg.Error as error:
        raise Unreachable(str(error).partition("\n")[0]) from None
