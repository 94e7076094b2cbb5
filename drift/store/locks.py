"""Take turns: by lock files on one machine, and by PostgreSQL's advisory locks across several."""

import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

_SECONDS_BETWEEN_TRIES = 0.2


@contextmanager
def turn(engine: sa.Engine, folder: Path, name: str, shard: int | None = None) -> Iterator[None]:
    """Hold `name` whole, or one shard of it. The whole excludes every shard, and a shard itself."""
    with ExitStack() as held:
        whole = FileLock(folder / f".{name}.lock")
        if shard is None:
            held.enter_context(whole)
            for path in folder.glob(f".{name}.*.lock"):
                held.enter_context(FileLock(path))
        else:
            with whole:
                held.enter_context(FileLock(folder / f".{name}.{shard}.lock"))
        if engine.dialect.name == "postgresql":
            _lock(held.enter_context(engine.connect()), name, shard)
        yield


def _lock(db: sa.Connection, name: str, shard: int | None) -> None:
    """A transaction's locks, since behind PgBouncer a session's exclude nobody.

    Between tries the connection is given back, or those who wait could use up the pooler's.
    """
    whole, lock = _key(f"drift {name}"), sa.func.pg_try_advisory_xact_lock
    wanted = [lock(whole)]
    if shard is not None:
        wanted = [sa.func.pg_try_advisory_xact_lock_shared(whole), lock(_key(f"{name} {shard}"))]
    while not all(db.execute(sa.select(*wanted)).one()):
        db.rollback()
        time.sleep(_SECONDS_BETWEEN_TRIES)
    db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def _key(name: str) -> sa.Cast[int]:
    return sa.cast(zlib.crc32(name.encode()), sa.BigInteger)
