"""What the history has to say, and what the policy makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import sqlalchemy as sa

from drift.store.findings import open_findings, outcomes
from drift.store.notices import current_notices
from drift.store.records import Finding, Notice, Resolution
from drift.store.verdicts import summary_of
from drift.summary import Summary
from drift.watch.watch_list import ACTIONS, WatchList


@dataclass(frozen=True)
class Report:
    source: str
    summary: Summary
    findings: Sequence[Finding]
    """The strictest first."""
    notices: Sequence[tuple[str, Notice]]
    resolved: Mapping[str, int]
    watch_list: WatchList
    has_compared: bool
    """Whether any run so far has had a pair to classify."""
    taken_back: Sequence[str] = ()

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
        return action_for(self.findings[0], self.watch_list) if self.findings else ACTIONS[0]

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "summary": self.summary.as_json(),
            "findings": [
                {
                    "id": finding.id,
                    "resource": finding.resource,
                    "opened": finding.opened,
                    "policy": action_for(finding, self.watch_list),
                    **finding.verdict.as_json(),
                }
                for finding in self.findings
            ],
            "taken_back": list(self.taken_back),
            "notices": [
                {"resource": each.resource, "kind": each.kind, "detail": each.detail, "date": day}
                for day, each in self.notices
            ],
            "resolved": dict(self.resolved),
            "precision": self.precision,
            "policy": self.action,
            "watch_list_mistakes": list(self.watch_list.mistakes),
        }


def action_for(finding: Finding, watch_list: WatchList) -> str:
    asked = (watch_list.policy.get(each, ACTIONS[0]) for each in finding.verdict.change_classes)
    return max(asked, key=ACTIONS.index)


def read_report(
    db: sa.Connection, source: str, histories: Sequence[str], watch_list: WatchList
) -> Report:
    """With the summary of all runs so far."""
    summary, closed = summary_of(db, histories), outcomes(db, histories)
    findings = open_findings(db, histories)
    return Report(
        source=source,
        summary=summary,
        findings=sorted(findings, key=lambda f: -ACTIONS.index(action_for(f, watch_list))),
        notices=[notice for history in histories for notice in current_notices(db, history)],
        resolved={outcome: closed[outcome] for outcome in get_args(Resolution)},
        watch_list=watch_list,
        has_compared=summary.evaluated > 0,
    )
