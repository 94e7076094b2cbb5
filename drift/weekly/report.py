"""Step 3 of the weekly job: report the findings under the policy, and let people resolve them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self, get_args

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.changes import Diff, Resolution
from drift.store.baselines import summary_of
from drift.store.captures import reading_notices
from drift.store.findings import (
    close_finding,
    closed_findings,
    load_finding,
    open_findings,
    outcomes,
)
from drift.store.notices import current_notices
from drift.store.records import Finding, Notice
from drift.summary import Summary, summarize
from drift.watch.entries import ACTIONS, parent_paths
from drift.watch.watch_list import WatchList, strictest
from drift.weekly.outages import Availability
from drift.weekly.scope import Scope, with_watch_list
from drift.weekly.update import Update
from ridescore_core import CannotRun, printable


@dataclass(frozen=True)
class Selection:
    """A filter on findings. A finding must match every field that is given."""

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
    scope: Scope, selection: Selection, outcome: Resolution, note: str | None
) -> list[Finding]:
    """Close the selection's open findings, and return them. A wrong id closes none."""
    if not (selection.ids or selection.resource or selection.classes):
        raise CannotRun("name the findings to resolve: by id, by resource or by class")
    ids = dict.fromkeys(printable(each.strip()).lower() for each in selection.ids)
    note = printable(note) if note else None
    with scope.transaction() as db:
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


_RECENTLY_CLOSED = 20
_NO_PAIR = Verdict(verdict="unexplained", reason="", gates_not_evaluated=(), diff=Diff())


@dataclass(frozen=True)
class Report:
    """The findings, notices and counts of the histories in a scope."""

    source: str
    summary: Summary
    findings: Sequence[Finding]
    """The open findings, those with the strictest action first."""
    closed: Sequence[Finding]
    notices: Sequence[tuple[str, Notice]]
    not_seen: Sequence[str]
    """The resources that the last run wanted, and could not look at."""
    resolved: Mapping[str, int]
    watch: Path | None
    watch_list: WatchList
    has_compared: bool
    """Whether any run so far has had a pair to classify."""
    taken_back: Sequence[str] = ()
    unsent: Sequence[str] = ()
    """A warning for each notification that could not be sent."""

    @property
    def precision(self) -> float | None:
        """Return the share of the resolved findings that were the publisher's doing."""
        total = sum(self.resolved.values())
        return self.resolved["upstream"] / total if total else None

    @property
    def action(self) -> str:
        """Return the strictest action of any open finding, or `fail` for a faulty watch list."""
        if self.watch_list.mistakes:
            return "fail"
        return strictest(map(self.action_for, self.findings[:1]))

    @property
    def violations(self) -> list[Finding]:
        """Return the findings on which the policy warns or fails."""
        return [finding for finding in self.findings if self.action_for(finding) != ACTIONS[0]]

    def action_for(self, finding: Finding) -> str:
        return self.watch_list.action_for(finding)

    def only(self, selection: Selection) -> Self:
        notices = [each for each in self.notices if selection.has_resource(each[1].resource)]
        return replace(
            self,
            findings=list(filter(selection.has, self.findings)),
            closed=list(filter(selection.has, self.closed)),
            notices=[] if selection.classes else notices,
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "watch_list": self.watch and str(self.watch),
            "summary": self.summary.as_json() | {"not_seen": len(self.not_seen)},
            "findings": list(map(self._finding_json, self.findings)),
            "closed": list(map(self._finding_json, self.closed)),
            "taken_back": list(self.taken_back),
            "notices": [
                {"resource": each.resource, "kind": each.kind, "detail": each.detail, "date": day}
                for day, each in self.notices
            ],
            "not_seen": list(self.not_seen),
            "resolved": dict(self.resolved),
            "precision": self.precision,
            "policy": self.action,
            "watch_list_mistakes": list(self.watch_list.mistakes),
            "unsent": list(self.unsent),
        }

    def _finding_json(self, finding: Finding) -> dict[str, Any]:
        """Return a finding as JSON, with the keys of a verdict whatever its kind."""
        verdict = finding.verdict or _NO_PAIR
        return {
            "id": finding.id,
            "resource": finding.resource,
            "title": finding.title or None,
            "owner": self.watch_list.owner_of(finding.resource),
            "opened": finding.opened,
            "policy": self.action_for(finding),
            **verdict.as_json(),
            "change_class": finding.classes[0],
            "change_classes": list(finding.classes),
            "reason": finding.detail or verdict.reason,
            **(asdict(finding.closure) if finding.closure else {}),
        }


def read_report(db: sa.Connection, scope: Scope, all_closed: bool = False) -> Report:
    """Read the report from the history, with the summary of all runs so far."""
    histories, watch_list = scope.histories, scope.watch_list
    summary, closed = summary_of(db, histories), outcomes(db, histories)
    findings = open_findings(db, histories)
    unavailable = {finding.resource for finding in findings if finding.kind == "unavailable"}
    notices, not_seen = [], []
    for history in histories:
        availability = Availability.read(
            db, history, watch_list if history == scope.watched else None
        )
        not_seen += availability.not_seen(unavailable)
        notices += current_notices(db, history)
        notices += [
            n for n in reading_notices(db, history) if n[1].resource in availability.present
        ]
    return Report(
        source=scope.label,
        summary=summary,
        findings=sorted(findings, key=lambda f: -ACTIONS.index(watch_list.action_for(f))),
        closed=closed_findings(db, histories, None if all_closed else _RECENTLY_CLOSED),
        notices=notices,
        not_seen=not_seen,
        resolved={outcome: closed[outcome] for outcome in get_args(Resolution)},
        watch=scope.watch,
        watch_list=watch_list,
        has_compared=summary.evaluated > 0,
    )


def report_run(scope: Scope, update: Update) -> Report:
    """Return the report of one run, whose summary counts only that run's comparisons."""
    with scope.lock() as history, history.engine.connect() as db:
        report = read_report(db, scope)
    return replace(report, summary=summarize(update.verdicts), taken_back=update.taken_back)


def current_report(scope: Scope, all_closed: bool = False) -> Report:
    """Return the report of all runs so far, without running the job."""
    scope = with_watch_list(scope)
    with scope.transaction() as db:
        return read_report(db, scope, all_closed)
