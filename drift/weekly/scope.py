"""What one run of the weekly job looks at."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import sqlalchemy as sa

from drift.store.history import (
    History,
    HistoryLocation,
    last_watch_list,
    lock_history,
    open_history,
)
from drift.store.notices import count_runs
from drift.watch.resource import Failure, Resource, Target
from drift.watch.watch_list import WatchList, read_watch_list
from ridescore_core import CannotRun
from table_io import Table

ASSETS, WATCHED = "assets", "watched"
"""The histories of a project's own assets, and of the tables in its watch list."""

LogFn = Callable[[str], None]
Rebuild = Callable[[str, str], Table]
"""What today's code makes of a dataset, by its name and a resource's `built_from`."""


@dataclass(frozen=True)
class OwnData:
    """How a project's own data is captured. The defaults cover its described assets."""

    history: str = ASSETS
    sources: Callable[[LogFn], Iterable[Target | Failure]] = lambda _: ()
    """The raw files that the assets are made from, each named `<history>/<file>`."""
    annotate: Callable[[Resource], Resource] = lambda resource: resource
    """Adds to a dataset's resource what is known of its making."""
    rebuild: Rebuild | None = None


@dataclass(frozen=True)
class Scope:
    """The watch list and the project's data that one run captures and reports on."""

    watch: Path | None
    own: OwnData | None = None
    label: str = "the watch list"
    also_report: tuple[str, ...] = ()
    """Histories that this run adds nothing to, but whose open findings still count."""
    name: str = ""
    """The job's name, where a project has several. Each has histories of its own."""
    location: HistoryLocation = field(default_factory=HistoryLocation.from_environment)

    @cached_property
    def watch_list(self) -> WatchList:
        return read_watch_list(self.watch)

    @property
    def watched(self) -> str:
        """The name of the history that holds the watch list's tables."""
        return f"{self.name}_{WATCHED}" if self.name else WATCHED

    @property
    def histories(self) -> tuple[str, ...]:
        own = [self.own.history] if self.own else []
        return tuple(dict.fromkeys([*own, *self.also_report, self.watched]))

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with open_history(self.location) as engine, engine.begin() as db:
            yield db

    @contextmanager
    def lock(self, shard: int | None = None) -> Iterator[History]:
        """Yield the watch list's history, once any other run has finished its step."""
        with lock_history(self.location, shard) as engine:
            yield History(engine, self.watched, self.location.folder)


def with_watch_list(scope: Scope) -> Scope:
    """Give a scope without a watch list the last one used, so that its policy still applies."""
    if scope.watch:
        return scope
    with scope.transaction() as db:
        return replace(scope, watch=last_watch_list(db, scope.watched))


def named_scope(name: str) -> Scope:
    """Return the histories of the weekly job that was made with this name."""
    scope = Scope(None, label=f"the job named {name}", also_report=(f"{name}_{ASSETS}",), name=name)
    with scope.transaction() as db:
        if not count_runs(db, scope.watched):
            raise CannotRun(f"no weekly job named {name!r} has run with this history")
    return scope
