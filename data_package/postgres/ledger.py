"""The table that records each load, and with it which tables in the schema are ours."""

from dataclasses import dataclass

from psycopg import sql
from psycopg.types.json import Jsonb

from data_package.descriptor import Descriptor
from data_package.postgres.catalog import columns_of, relations_named
from data_package.postgres.connection import Database
from data_package.postgres.layout import TableLayout
from table_io.errors import CannotRun

LEDGER = "ridescore_loads"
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
    """The tables that it left and that still stand under their names."""


def last_load(database: Database, schema: str) -> Load | None:
    if not relations_named(database, schema, [LEDGER]):
        return None
    if not set(_COLUMNS) <= set(columns_of(database, schema, LEDGER)):
        raise CannotRun(
            f"{schema}.{LEDGER} was not created by ridescore, which needs that name for its record "
            "of loads: rename it, or load into another --schema"
        )
    query = sql.SQL("""
        SELECT package, version, digest, sample, format, layouts, ARRAY(
            SELECT relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname = {schema} AND array_position(tables, pg_class.oid::regclass) > 0
              AND layouts -> (array_position(tables, pg_class.oid::regclass) - 1) ->> 0 = relname)
        FROM {ledger} ORDER BY load DESC LIMIT 1""")
    row = database.execute(
        query.format(schema=schema, ledger=sql.Identifier(schema, LEDGER))
    ).fetchone()
    if row is None:
        return None
    package, version, digest, made_up, written_as, layouts, standing = row
    if written_as > FORMAT:
        raise CannotRun(f"{schema}.{LEDGER} was written by a later release: upgrade ridescore")
    tables = {
        name: TableLayout.model_validate(layout) for name, layout in layouts if name in standing
    }
    return Load(package, version, digest, made_up, tables)


def other_digest(database: Database, schema: str, package: Descriptor) -> str | None:
    """That of any earlier load of other content under this package's name and version."""
    query = sql.SQL(
        "SELECT max(digest) FROM {} WHERE (package, version) = ({}, {}) AND digest <> {}"
    )
    ledger = sql.Identifier(schema, LEDGER)
    [(found,)] = database.execute(
        query.format(ledger, package.name, package.version, package.digest)
    )
    return str(found) if found else None


def record_load(
    database: Database, schema: str, package: Descriptor, layouts: dict[str, TableLayout]
) -> None:
    ledger = sql.Identifier(schema, LEDGER)
    if not relations_named(database, schema, [LEDGER]):
        columns = sql.SQL(", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items()))
        database.execute(sql.SQL("CREATE TABLE {} ({})").format(ledger, columns))
        about = "Each package that ridescore loaded into this schema. The last one is current."
        database.execute(sql.SQL("COMMENT ON TABLE {} IS {}").format(ledger, about))
    tables = [sql.Identifier(schema, name).as_string(database) for name in layouts]
    stored = Jsonb([[name, layout.model_dump(mode="json")] for name, layout in layouts.items()])
    insert = sql.SQL("""
        INSERT INTO {} (package, version, digest, sample, format, tables, layouts)
        VALUES ({}, {}, {}, {}, {}, {}::regclass[], {})""")
    values = (
        package.name,
        package.version,
        package.digest,
        package.made_up,
        FORMAT,
        tables,
        stored,
    )
    database.execute(insert.format(ledger, *values))
