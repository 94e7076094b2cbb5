"""Find, open and lock the drift history, and remember its watch list."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import sqlalchemy as sa
from filelock import FileLock

from drift.snapshot import SchemaSnapshot
from drift.store.captures import load_snapshot
from drift.store.database import StoreError, lock, open_store
from drift.store.migrations import copy_history
from drift.store.schema import resources, watch_lists
from ridescore_core import CannotRun, atomic_file, data_folder
from table_io import database_url

_SETTING = "RIDESCORE_DRIFT_DATABASE"


@dataclass(frozen=True)
class HistoryLocation:
    """The folder of the kept copies, and the database of the history."""

    folder: Path
    database: str | None = None
    """None for SQLite in the folder."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(data_folder() / "drift", os.environ.get(_SETTING) or None)

    @property
    def file(self) -> Path:
        return self.folder / "history.sqlite"


@dataclass(frozen=True)
class History:
    """One named history in an open database, such as that of the watch list."""

    engine: sa.Engine
    name: str
    folder: Path

    @property
    def kept(self) -> Path:
        """Return the folder of the copies that may be read again, each named by its hash."""
        return self.folder / "kept" / self.name

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    def snapshot(self, digest: str) -> SchemaSnapshot:
        with self.engine.connect() as db:
            return load_snapshot(db, digest)


@contextmanager
def open_history(location: HistoryLocation) -> Iterator[sa.Engine]:
    if location.database:
        url, where = database_url(location.database, _SETTING), _SETTING
    else:
        where = str(location.file)
        url = sa.URL.create("sqlite", database=where)
    location.folder.mkdir(parents=True, exist_ok=True)
    _make_private(
        location.folder, *location.folder.glob("kept"), *location.folder.glob("kept/**/*")
    )
    try:
        may_create = bool(location.database)  # It may hold other tables, and none of ours yet.
        if url.get_backend_name() == "sqlite" and url.database:
            file = _private_file(Path(url.database), location.folder)
            may_create = may_create and file.stat().st_size > 0
        with open_store(url, may_create) as engine:
            yield engine
    except StoreError as error:
        raise CannotRun(f"the drift history in {where} cannot be used: {error}") from None


@contextmanager
def lock_history(location: HistoryLocation, shard: int | None = None) -> Iterator[sa.Engine]:
    """Open the history once any other run has finished its step. Shards run side by side."""
    with open_history(location) as engine, lock(engine, location.folder, "run", shard):
        yield engine


def migrate_history() -> int:
    """Copy the data folder's history to the configured database, and count its captures."""
    location = HistoryLocation.from_environment()
    if not location.database:
        raise CannotRun(f"set {_SETTING} to the database that is to take the history")
    if not location.file.is_file():
        return 0
    with (
        open_history(replace(location, database=None)) as local,
        lock_history(location) as configured,
    ):
        return copy_history(local, configured)


def _private_file(path: Path, folder: Path) -> Path:
    """Create the SQLite file atomically if it is missing, and let only its owner read it."""
    if not path.parent.is_dir():
        raise StoreError("its folder is not there")
    with nullcontext() if path.exists() else FileLock(folder / ".new.lock"):
        if not path.exists():
            with atomic_file(path) as partial:
                partial.unlink(missing_ok=True)
                partial.touch(0o600)
                with open_store(sa.URL.create("sqlite", database=str(partial))):
                    pass
    _make_private(path)
    return path


def _make_private(*paths: Path) -> None:
    """Let only the owner read these paths, since snapshots and copies hold people's data."""
    for path in paths:
        with suppress(OSError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def last_watch_list(db: sa.Connection, history: str) -> Path | None:
    """Return the path of the last watch list. Schema 1 kept none: it is then `watch.yaml`."""
    if row := _last(db, history):
        return Path(row.path) if row.path else None
    watched = db.scalar(sa.select(resources.c.id).filter_by(history=history).limit(1))
    return Path("watch.yaml").resolve() if watched and history == "watched" else None


def remember_watch_list(db: sa.Connection, history: str, path: Path | None) -> None:
    text = path and str(path)
    if _last(db, history) != (text,):
        db.execute(watch_lists.insert(), {"history": history, "path": text})


def _last(db: sa.Connection, history: str) -> sa.Row[str | None] | None:
    query = (
        sa.select(watch_lists.c.path).filter_by(history=history).order_by(watch_lists.c.id.desc())
    )
    return db.execute(query.limit(1)).first()
