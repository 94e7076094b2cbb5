"""Step 3 of the weekly job: report the findings under the policy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, get_args

import msgspec
import sqlalchemy as sa

from drift.cascade import Verdict
from drift.changes import Diff, Resolution
from drift.store.baselines import summary_of
from drift.store.captures import reading_notices
from drift.store.findings import closed_findings, open_findings, outcomes
from drift.store.notices import add_result, count_runs, current_notices, last_result
from drift.store.records import Finding, Notice, RunResult
from drift.summary import Summary, summarize
from drift.watch.entries import ACTIONS
from drift.watch.watch_list import WatchList, strictest
from drift.weekly.outages import Availability
from drift.weekly.scope import Scope, with_watch_list
from drift.weekly.triage import Selection
from drift.weekly.update import Update

_WORST_FIRST = (
    *("reshape", "unavailable", "removal", "volume", "semantic", "type_change", "rename"),
    *("unchecked", "additive"),
)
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
    closed_left_out: int
    """How many findings closed earlier than those in `closed`."""
    notices: Sequence[tuple[str, Notice]]
    not_seen: Sequence[str]
    """The resources that the last run wanted, and could not look at."""
    resolved: Mapping[str, int]
    watch: Path | None
    watch_list: WatchList
    has_compared: bool
    """Whether any run so far has had a pair to classify."""
    unwatched: Collection[str]
    """The resources that have left the watch list, and so its policy."""
    last_run: RunResult | None
    is_new_run: bool = False
    """Whether this is the first report of the last run."""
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
        is_watched = finding.resource not in self.unwatched
        return self.watch_list.action_for(finding) if is_watched else ACTIONS[0]

    def rank(self, finding: Finding) -> tuple[int, int]:
        """Return a sort key that puts the worst finding first."""
        worst = min(map(_WORST_FIRST.index, finding.classes))
        return -ACTIONS.index(self.action_for(finding)), worst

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
            "closed_left_out": self.closed_left_out,
            "exonerated": self.last_run.exonerated if self.last_run else {},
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
    notices, not_seen, unwatched = [], [], set[str]()
    for history in histories:
        availability = Availability.read(
            db, history, watch_list if history == scope.watched else None
        )
        not_seen += availability.not_seen(unavailable)
        unwatched.update(availability.unwatched)
        notices += current_notices(db, history)
        notices += [
            n for n in reading_notices(db, history) if n[1].resource in availability.present
        ]
    shown = closed_findings(db, histories, None if all_closed else _RECENTLY_CLOSED)
    report = Report(
        source=scope.label,
        summary=summary,
        findings=findings,
        closed=shown,
        closed_left_out=closed.total() - len(shown),
        notices=notices,
        not_seen=not_seen,
        resolved={outcome: closed[outcome] for outcome in get_args(Resolution)},
        watch=scope.watch,
        watch_list=watch_list,
        has_compared=summary.evaluated > 0,
        unwatched=unwatched,
        last_run=last_result(db, scope.watched),
    )
    return replace(report, findings=sorted(findings, key=lambda each: report.rank(each)[0]))


def report_run(scope: Scope, update: Update | None = None) -> Report:
    """Return the report of the last run, whose summary counts only that run's comparisons.

    An update is stored as a run's result, unless nothing was captured since the last one.
    """
    with scope.lock() as history, history.engine.begin() as db:
        report, number = read_report(db, scope), count_runs(db, scope.watched)
        last = report.last_run
        if update and (update.verdicts or number != (last.number if last else 0)):
            add_result(db, scope.watched, last := _result(update, number))
            report = replace(report, last_run=last, is_new_run=True, taken_back=update.taken_back)
    return replace(report, summary=last.summary if last else summarize([]))


def _result(update: Update, number: int) -> RunResult:
    """Count a run's verdicts. G7 clears earlier pairs, so it adds only to its own gate's count."""
    summary = summarize(update.verdicts)
    exonerated = {gate: sorted(names) for gate, names in sorted(update.exonerated.items())}
    by_gate = summary.exonerated_by_gate | {gate: len(names) for gate, names in exonerated.items()}
    summary = msgspec.structs.replace(summary, exonerated_by_gate=by_gate)
    return RunResult(number, datetime.now(UTC).date().isoformat(), summary, exonerated)


def current_report(scope: Scope, all_closed: bool = False) -> Report:
    """Return the report of all runs so far, without running the job."""
    scope = with_watch_list(scope)
    with scope.transaction() as db:
        return read_report(db, scope, all_closed)
