"""Open the drift history."""

from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from drift.store.schema import SCHEMA_VERSION, metadata, versions

_CREATING = 0x6472696674_01
"""The key of an advisory lock in PostgreSQL."""
_PATIENCE = {
    "sqlite": {"timeout": 60},
    "sqlite+pysqlite": {"timeout": 60},
    "postgresql+psycopg": {"connect_timeout": 10, "prepare_threshold": None},
    "postgresql+psycopg2": {"connect_timeout": 10},
}
"""Seconds to wait for a lock or a server, by the drivers that we ship.

A prepared statement would stay on a connection that PgBouncer hands to someone else.
"""


class StoreError(Exception):
    """The history cannot be read or written. The message holds no password."""


@contextmanager
def open_store(url: sa.URL) -> Iterator[sa.Engine]:
    """The history's engine, with its tables made if they are not there."""
    if url.drivername not in _PATIENCE:
        raise StoreError("it must be a sqlite:// or postgresql:// database")
    engine = sa.create_engine(url, connect_args=_PATIENCE[url.drivername])
    try:
        with engine.begin() as db:
            _prepare(db)
        yield engine
    except sa.exc.DBAPIError as error:
        raise StoreError(str(error.orig).partition("\n")[0]) from None
    finally:
        engine.dispose()


def insert_new(db: sa.Connection, table: sa.Table, **values: object) -> bool:
    """Add a row unless one with its key is there. True if it was added."""
    dialect = postgresql if db.dialect.name == "postgresql" else sqlite
    statement = dialect.insert(table).on_conflict_do_nothing().returning(sa.literal_column("1"))
    return db.execute(statement, values).first() is not None


def _prepare(db: sa.Connection) -> None:
    if not sa.inspect(db).has_table(versions.name):
        if db.dialect.name == "postgresql":
            db.execute(sa.select(sa.func.pg_advisory_xact_lock(_CREATING)))
        else:
            db.exec_driver_sql("BEGIN IMMEDIATE")
        metadata.create_all(db)
        if db.scalar(sa.select(versions.c.version)) is None:
            db.execute(versions.insert(), {"version": SCHEMA_VERSION})
    found = db.scalar(sa.select(sa.func.max(versions.c.version)))
    if found != SCHEMA_VERSION:
        raise StoreError(
            f"it has schema version {found}, and this release knows version {SCHEMA_VERSION}:"
            " upgrade ridescore"
        )
