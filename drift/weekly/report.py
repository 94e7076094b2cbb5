"""What the history has to say, and what the policy makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self, get_args

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.changes import Diff, Resolution
from drift.store.captures import reading_notices
from drift.store.findings import closed_findings, open_findings, outcomes
from drift.store.notices import current_notices
from drift.store.records import Finding, Notice
from drift.store.verdicts import summary_of
from drift.summary import Summary
from drift.watch.entries import ACTIONS
from drift.watch.watch_list import WatchList, strictest
from drift.weekly.outages import Sight
from drift.weekly.scope import Scope
from drift.weekly.triage import Selection

_LATELY_CLOSED = 20
_NO_PAIR = Verdict(verdict="unexplained", reason="", gates_not_evaluated=(), diff=Diff())


@dataclass(frozen=True)
class Report:
    source: str
    summary: Summary
    findings: Sequence[Finding]
    """The open ones, the strictest first."""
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
    """Why someone could not be told."""

    @property
    def precision(self) -> float | None:
        """The share of the resolved findings that were the publisher's doing."""
        total = sum(self.resolved.values())
        return self.resolved["upstream"] / total if total else None

    @property
    def action(self) -> str:
        """A watch list with a mistake fails: its policy cannot be said to hold."""
        if self.watch_list.mistakes:
            return "fail"
        return strictest(map(self.action_for, self.findings[:1]))

    @property
    def at_stake(self) -> list[Finding]:
        """The findings on which the policy warns or fails."""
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
        """Every kind of finding has the keys of a verdict."""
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


def read_report(
    db: sa.Connection, scope: Scope, watch_list: WatchList, all_closed: bool = False
) -> Report:
    """With the summary of all runs so far."""
    histories = scope.histories
    summary, closed = summary_of(db, histories), outcomes(db, histories)
    findings = open_findings(db, histories)
    unavailable = {finding.resource for finding in findings if finding.kind == "unavailable"}
    notices, not_seen = [], []
    for history in histories:
        sight = Sight.read(db, history, watch_list)
        not_seen += sight.not_seen(unavailable)
        notices += current_notices(db, history)
        notices += [n for n in reading_notices(db, history) if n[1].resource in sight.present]
    return Report(
        source=scope.label,
        summary=summary,
        findings=sorted(findings, key=lambda f: -ACTIONS.index(watch_list.action_for(f))),
        closed=closed_findings(db, histories, None if all_closed else _LATELY_CLOSED),
        notices=notices,
        not_seen=not_seen,
        resolved={outcome: closed[outcome] for outcome in get_args(Resolution)},
        watch=scope.watch,
        watch_list=watch_list,
        has_compared=summary.evaluated > 0,
    )
