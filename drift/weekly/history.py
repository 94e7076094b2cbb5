"""Where the drift history lies, and holding it for one run at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from drift.snapshot import SchemaSnapshot
from drift.store.captures import load_snapshot
from drift.store.database import StoreError, open_store
from drift.store.locks import turn
from drift.store.transfer import copy_history
from drift.weekly.scope import Rebuild
from table_io.databases import database_url
from table_io.environment import data_folder
from table_io.errors import CannotRun

_SETTING = "RIDESCORE_DRIFT_DATABASE"


@dataclass(frozen=True)
class HistoryPlace:
    folder: Path
    database: str | None = None
    """None for SQLite in the folder."""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(data_folder() / "drift", os.environ.get(_SETTING) or None)


@dataclass(frozen=True)
class History:
    engine: sa.Engine
    name: str
    folder: Path
    rebuild: Rebuild | None = None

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


@contextmanager
def open_history(place: HistoryPlace) -> Iterator[sa.Engine]:
    if place.database:
        url, where = database_url(place.database, _SETTING), _SETTING
    else:
        where = str(_local_file(place))
        url = sa.URL.create("sqlite", database=where)
        place.folder.mkdir(parents=True, exist_ok=True)
    try:
        with open_store(url) as engine:
            yield engine
    except StoreError as error:
        raise CannotRun(f"the drift history in {where} cannot be used: {error}") from None


@contextmanager
def hold_history(place: HistoryPlace, shard: int | None = None) -> Iterator[sa.Engine]:
    """As `open_history`, once any other run has finished its step. Shards run side by side."""
    place.folder.mkdir(parents=True, exist_ok=True)
    with open_history(place) as engine, turn(engine, place.folder, "run", shard):
        yield engine


def migrate_history(place: HistoryPlace) -> int:
    """How many captures were copied from the data folder's history to the configured one."""
    if not place.database:
        raise CannotRun(f"set {_SETTING} to the database that is to take the history")
    if not _local_file(place).is_file():
        return 0
    with (
        open_history(replace(place, database=None)) as local,
        hold_history(place) as configured,
    ):
        return copy_history(local, configured)


def _local_file(place: HistoryPlace) -> Path:
    return place.folder / "history.sqlite"
