"""Choose findings by id, resource or class, and resolve them together."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase

import sqlalchemy as sa

from drift.changes import Resolution
from drift.store.findings import close_finding, load_finding, open_findings
from drift.store.records import Finding
from drift.watch.entries import parent_paths
from drift.weekly.history import HistoryLocation, open_history
from drift.weekly.scope import Scope
from ridescore_core import CannotRun, printable


@dataclass(frozen=True)
class Selection:
    """All that is given must hold."""

    ids: Collection[str] = ()
    resource: str | None = None
    """A glob, or the name of a resource or of what holds it."""
    classes: Collection[str] = ()

    def has_resource(self, name: str) -> bool:
        pattern = self.resource or "*"
        return any(each == pattern or fnmatchcase(each, pattern) for each in parent_paths(name))

    def has(self, finding: Finding) -> bool:
        has_class = not self.classes or any(each in self.classes for each in finding.classes)
        return has_class and self.has_resource(finding.resource)


def resolve_findings(
    place: HistoryLocation,
    scope: Scope,
    selection: Selection,
    outcome: Resolution,
    note: str | None,
) -> list[Finding]:
    """Close every open finding of the selection. A wrong id closes none."""
    if not (selection.ids or selection.resource or selection.classes):
        raise CannotRun("name the findings to resolve: by id, by resource or by class")
    ids = dict.fromkeys(printable(each.strip()).lower() for each in selection.ids)
    note = printable(note) if note else None
    with open_history(place) as engine, engine.begin() as db:
        named = [_still_open(db, each) for each in ids] or open_findings(db, scope.histories)
        if not (chosen := list(filter(selection.has, named))):
            raise CannotRun("no open finding matches")
        return [each for each in chosen if close_finding(db, each.id, outcome, note)]


def _still_open(db: sa.Connection, name: str) -> Finding:
    if not (finding := load_finding(db, name)):
        raise CannotRun(f"there is no finding {name!r}")
    if finding.closure:
        raise CannotRun(f"{name} is already closed, as {finding.closure.outcome}")
    return finding
