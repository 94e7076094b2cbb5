"""Where the drift history lies, and holding it for one run at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from drift.snapshot import SchemaSnapshot
from drift.store.captures import load_snapshot
from drift.store.database import StoreError, open_store, sole_writer
from drift.store.transfer import copy_history
from ridescore_assets.settings import Settings
from table_io.databases import database_url
from table_io.errors import CannotRun

WATCHED = "watched"
"""The watched tables' history. The sample and the real data each have their own beside it."""

_SETTING = "RIDESCORE_DRIFT_DATABASE"


@dataclass(frozen=True)
class History:
    engine: sa.Engine
    name: str
    folder: Path

    @property
    def kept(self) -> Path:
        """The raw bytes of the captures that may yet be read again, each named by its hash."""
        return self.folder / "kept" / self.name

    @property
    def scratch(self) -> Path:
        return self.folder / "scratch"

    def snapshot(self, digest: str) -> SchemaSnapshot:
        with self.engine.connect() as db:
            return load_snapshot(db, digest)


def drift_folder(settings: Settings) -> Path:
    return settings.data / "drift"


@contextmanager
def open_history(settings: Settings) -> Iterator[sa.Engine]:
    if settings.drift_database:
        url, where = database_url(settings.drift_database, _SETTING), _SETTING
    else:
        where = str(_local_file(settings))
        url = sa.URL.create("sqlite", database=where)
        drift_folder(settings).mkdir(parents=True, exist_ok=True)
    try:
        with open_store(url) as engine:
            yield engine
    except StoreError as error:
        raise CannotRun(f"the drift history in {where} cannot be used: {error}") from None


@contextmanager
def hold_history(settings: Settings) -> Iterator[sa.Engine]:
    """As `open_history`, once any other run has finished its step."""
    drift_folder(settings).mkdir(parents=True, exist_ok=True)
    lock = FileLock(drift_folder(settings) / ".lock")
    with lock, open_history(settings) as engine, sole_writer(engine):
        yield engine


def migrate_history(settings: Settings) -> int:
    """How many captures were copied from the data folder's history to the configured one."""
    if not settings.drift_database:
        raise CannotRun(f"set {_SETTING} to the database that is to take the history")
    if not _local_file(settings).is_file():
        return 0
    with (
        open_history(replace(settings, drift_database=None)) as local,
        hold_history(settings) as configured,
    ):
        return copy_history(local, configured)


def _local_file(settings: Settings) -> Path:
    return drift_folder(settings) / "history.sqlite"
