"""Choose findings, and resolve or reopen them."""

from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import get_args

import sqlalchemy as sa

from drift.changes import FINDING_CLASSES, Resolution
from drift.store.findings import (
    close_finding,
    has_returned,
    load_finding,
    open_findings,
    reopen_finding,
)
from drift.store.records import Finding
from drift.watch.entries import parent_paths
from drift.weekly.scope import Scope
from ridescore_core import CannotRun, counted, printable

_OUTCOMES = get_args(Resolution)


@dataclass(frozen=True)
class Selection:
    """A filter on findings. A finding must match every field that is given."""

    ids: Collection[str] = ()
    resource: str | None = None
    """A glob, or the name of a resource or of what holds it."""
    classes: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.classes:
            if name not in FINDING_CLASSES:
                raise CannotRun(f"{name!r} is no class: choose from {', '.join(FINDING_CLASSES)}")

    @property
    def is_empty(self) -> bool:
        return not (self.ids or self.resource or self.classes)

    def has_resource(self, name: str) -> bool:
        pattern = self.resource or "*"
        return any(each == pattern or fnmatchcase(each, pattern) for each in parent_paths(name))

    def has(self, finding: Finding) -> bool:
        has_class = not self.classes or any(each in self.classes for each in finding.classes)
        return has_class and self.has_resource(finding.resource)

    def covers(self, finding: Finding) -> bool:
        """Return whether the finding has no class but those selected."""
        return not self.classes or set(finding.classes) <= set(self.classes)


def resolve_findings(
    scope: Scope, selection: Selection, outcome: str | None, note: str | None, dry_run: bool = False
) -> list[str]:
    """Close the selection's open findings, and return lines that say so. A wrong id closes none."""
    if selection.is_empty:
        raise CannotRun("name the findings to resolve: by id, by resource or by class")
    if outcome not in _OUTCOMES and (outcome or not dry_run):
        raise CannotRun(f"give the outcome as one of {', '.join(_OUTCOMES)}")
    with scope.transaction() as db:
        named = _load(db, selection.ids)
        for each in named:
            if each.closure:
                raise CannotRun(f"{each.id} is already closed, as {each.closure.outcome}")
        matching = list(filter(selection.has, named or open_findings(db, scope.histories)))
        chosen = list(filter(selection.covers, matching))
        left = _left_open([each for each in matching if not selection.covers(each)], selection)
        if not chosen:
            raise CannotRun("\n".join(["no open finding matches", *left]))
        if dry_run:
            return [*(f"Would close {_named(f)}: {', '.join(f.classes)}." for f in chosen), *left]
        closed = [f for f in chosen if close_finding(db, f.id, str(outcome), _clean(note))]
    return [*(f"Closed {_named(each)} as {outcome}." for each in closed), *left]


def reopen_findings(
    scope: Scope, ids: Collection[str], note: str | None, dry_run: bool = False
) -> list[str]:
    """Undo the findings' resolutions, and return lines that say so. A wrong id reopens none."""
    with scope.transaction() as db:
        for each in (named := _load(db, ids)):
            if not each.closure:
                raise CannotRun(f"{each.id} is already open")
            if each.closure.outcome not in _OUTCOMES:
                raise CannotRun(
                    f"{each.id} closed by itself, as {each.closure.outcome}:"
                    " only a resolution can be undone"
                )
            if has_returned(db, each.id):
                raise CannotRun(f"{each.id} cannot be reopened, since its outage is over")
            if not dry_run:
                reopen_finding(db, each.id, _clean(note))
    return [f"{'Would reopen' if dry_run else 'Reopened'} {_named(each)}." for each in named]


def _load(db: sa.Connection, ids: Collection[str]) -> list[Finding]:
    found = []
    for name in dict.fromkeys(printable(each.strip()).lower() for each in ids):
        if not (finding := load_finding(db, name)):
            raise CannotRun(f"there is no finding {name!r}")
        found.append(finding)
    return found


def _left_open(findings: Collection[Finding], selection: Selection) -> list[str]:
    """Return a line on the findings that have other classes too, if there are any."""
    others = sorted({name for each in findings for name in each.classes} - {*selection.classes})
    count = counted(len(findings), "finding")
    return [f"Left open: {count} with other classes too ({', '.join(others)})."] * bool(findings)


def _named(finding: Finding) -> str:
    return f"{finding.id} ({finding.resource})"


def _clean(note: str | None) -> str | None:
    return printable(note) if note else None
