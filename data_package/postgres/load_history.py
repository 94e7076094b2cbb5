"""The table that records each load, and with it which tables in the schema are ours."""

from dataclasses import dataclass

from psycopg import sql
from psycopg.types.json import Jsonb

from data_package.descriptor import Descriptor
from data_package.postgres.catalog import Schema
from data_package.postgres.ddl import TableLayout
from ridescore_core import CannotRun

LOAD_HISTORY = "ridescore_loads"
FORMAT = 1

# A regclass follows the table itself, through a dump and restore too, and not another of its name.
_COLUMNS = {
    "load": "integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "package": "text NOT NULL",
    "version": "text NOT NULL",
    "digest": "text NOT NULL",
    "sample": "boolean NOT NULL",
    "loaded_at": "timestamptz NOT NULL DEFAULT clock_timestamp()",
    "format": "integer NOT NULL",
    "tables": "regclass[] NOT NULL",
    "layouts": "jsonb NOT NULL",
}


@dataclass(frozen=True)
class Load:
    package: str
    version: str
    digest: str
    made_up: bool
    tables: dict[str, TableLayout]
    """The tables that the load left and that still exist under their names."""


def last_load(schema: Schema) -> Load | None:
    """Return the schema's most recent load, or None if there was none."""
    if not schema.existing([LOAD_HISTORY]):
        return None
    if not set(_COLUMNS) <= set(schema[LOAD_HISTORY].columns()):
        raise CannotRun(
            f"{schema.name}.{LOAD_HISTORY} was not created by ridescore, which needs that name "
            "for its record of loads: rename it, or load into another --schema"
        )
    query = """
        SELECT package, version, digest, sample, format, layouts, ARRAY(
            SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname = {schema} AND array_position(tables, pg_class.oid::regclass) > 0
              AND layouts -> (array_position(tables, pg_class.oid::regclass) - 1) ->> 0 = relname)
        FROM {table} ORDER BY load DESC LIMIT 1"""
    row = schema[LOAD_HISTORY].run(query, schema=schema.name).fetchone()
    if row is None:
        return None
    package, version, digest, made_up, written_as, layouts, remaining = row
    if written_as > FORMAT:
        raise CannotRun(
            f"{schema.name}.{LOAD_HISTORY} was written by a later release: upgrade ridescore"
        )
    tables = {
        name: TableLayout.model_validate(layout) for name, layout in layouts if name in remaining
    }
    return Load(package, version, digest, made_up, tables)


def other_digest(schema: Schema, package: Descriptor) -> str | None:
    """Return the digest of any earlier load of other content under this name and version."""
    query = "SELECT max(digest) FROM {table} WHERE (package, version) = ({}, {}) AND digest <> {}"
    [(found,)] = schema[LOAD_HISTORY].run(query, package.name, package.version, package.digest)
    return str(found) if found else None


def record_load(schema: Schema, package: Descriptor, layouts: dict[str, TableLayout]) -> None:
    history = schema[LOAD_HISTORY]
    if not schema.existing([LOAD_HISTORY]):
        columns = sql.SQL(", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items()))
        history.run("CREATE TABLE {table} ({})", columns)
        about = "Each package that ridescore loaded into this schema. The last one is current."
        history.run("COMMENT ON TABLE {table} IS {}", about)
    history.run(
        """INSERT INTO {table} (package, version, digest, sample, format, tables, layouts)
           VALUES ({}, {}, {}, {}, {}, {}::regclass[], {})""",
        *(package.name, package.version, package.digest, package.made_up, FORMAT),
        [schema[name].name.as_string() for name in layouts],
        Jsonb([[name, layout.model_dump(mode="json")] for name, layout in layouts.items()]),
    )
