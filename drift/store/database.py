"""Connect to the drift history's database, and lock it."""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.dialects import postgresql, sqlite

from drift.store.migrations import from_schema_1, from_schema_2
from drift.store.records import DamagedRow
from drift.store.schema import SCHEMA_VERSION, metadata, versions

T = TypeVar("T")

_MIGRATION_LOCK = 0x6472696674_01
"""The key of an advisory lock in PostgreSQL."""
_CONNECT_ARGS = {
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
def open_store(url: sa.URL, may_create: bool = True) -> Iterator[sa.Engine]:
    """Yield the history's engine, with its tables created or migrated."""
    if url.drivername not in _CONNECT_ARGS:
        raise StoreError("it must be a sqlite:// or postgresql:// database")
    engine = sa.create_engine(url, connect_args=_CONNECT_ARGS[url.drivername])
    if engine.dialect.name == "sqlite":
        sa.event.listen(engine, "connect", _read_any_text)
    try:
        with engine.begin() as db:
            _prepare(db, may_create)
        yield engine
    except sa.exc.DBAPIError as error:
        raise StoreError(str(error.orig).partition("\n")[0]) from None
    finally:
        engine.dispose()


def insert_new(db: sa.Connection, table: sa.Table, **values: object) -> bool:
    """Add a row unless one with its key exists, and return whether it was added."""
    dialect = postgresql if db.dialect.name == "postgresql" else sqlite
    statement = dialect.insert(table).on_conflict_do_nothing().returning(sa.literal_column("1"))
    return db.execute(statement, values).first() is not None


def encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()


def decoded(text: object, kind: type[T]) -> T:
    """Parse a stored JSON value, or raise `DamagedRow`."""
    try:
        return msgspec.json.decode(str(text), type=kind)
    except msgspec.DecodeError:
        raise DamagedRow("its record in the history is damaged") from None


def _prepare(db: sa.Connection, may_create: bool) -> None:
    if _version(db, may_create) == SCHEMA_VERSION:
        return
    if db.dialect.name == "postgresql":
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    else:
        db.exec_driver_sql("BEGIN IMMEDIATE")
    found = _version(db, may_create)  # Another run may have got there first.
    if found != SCHEMA_VERSION:
        if found == 1:
            from_schema_1(db)
        elif found == 2:
            from_schema_2(db)
        metadata.create_all(db)
        db.execute(versions.insert(), {"version": SCHEMA_VERSION})


def _version(db: sa.Connection, may_create: bool) -> int | None:
    exists = sa.inspect(db).has_table(versions.name)
    found: int | None = db.scalar(sa.select(sa.func.max(versions.c.version))) if exists else None
    if found is None and (exists or not may_create):
        raise StoreError(
            "it has been emptied. Restore it from a backup, or delete it to start a new history"
        )
    if found and found > SCHEMA_VERSION:
        raise StoreError(
            f"it has schema version {found}, and this release knows version {SCHEMA_VERSION}:"
            " upgrade ridescore"
        )
    return found


def _read_any_text(connection: sqlite3.Connection, _: object) -> None:
    """Replace bytes that are not UTF-8, so that one damaged byte fails no query."""
    connection.text_factory = lambda text: text.decode(errors="replace")


_SECONDS_BETWEEN_TRIES = 0.2


@contextmanager
def lock(engine: sa.Engine, folder: Path, name: str, shard: int | None = None) -> Iterator[None]:
    """Lock `name`, or one shard of it, by lock files and by PostgreSQL's advisory locks.

    The whole excludes every shard, while different shards run side by side.
    """
    with ExitStack() as stack:
        whole = FileLock(folder / f".{name}.lock")
        if shard is None:
            stack.enter_context(whole)
            for path in folder.glob(f".{name}.*.lock"):
                stack.enter_context(FileLock(path))
        else:
            with whole:
                stack.enter_context(FileLock(folder / f".{name}.{shard}.lock"))
        if engine.dialect.name == "postgresql":
            _advisory_lock(stack.enter_context(engine.connect()), name, shard)
        yield


def _advisory_lock(db: sa.Connection, name: str, shard: int | None) -> None:
    """Wait for a transaction's lock, since behind PgBouncer a session's lock excludes nobody.

    Between tries the connection is given back, or those who wait could use up the pooler's.
    """
    whole, try_lock = _key(f"drift {name}"), sa.func.pg_try_advisory_xact_lock
    wanted = [try_lock(whole)]
    if shard is not None:
        wanted = [
            sa.func.pg_try_advisory_xact_lock_shared(whole),
            try_lock(_key(f"{name} {shard}")),
        ]
    while not all(db.execute(sa.select(*wanted)).one()):
        db.rollback()
        time.sleep(_SECONDS_BETWEEN_TRIES)
    db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def _key(name: str) -> sa.Cast[int]:
    return sa.cast(zlib.crc32(name.encode()), sa.BigInteger)
