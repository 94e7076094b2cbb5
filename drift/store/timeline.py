"""The events of one resource, for `ridescore drift history`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.diff_text import diff_lines
from drift.store.captures import load_snapshot
from drift.store.database import decoded
from drift.store.findings import closings, finding_states, findings_of
from drift.store.history import HistoryLocation, open_history
from drift.store.records import DamagedRow, Finding
from drift.store.schema import captures, notices, resources, runs, verdicts
from ridescore_core import counted


@dataclass(frozen=True)
class Event:
    date: str
    kind: str
    """`captured`, a verdict, a notice's kind, `opened`, `closed`, `reopened` or `damaged`."""
    detail: str
    changes: Sequence[str] = ()


def timeline(histories: Sequence[str], name: str) -> list[Event]:
    """Return a resource's captures, verdicts, notices and findings, oldest first."""
    with open_history(HistoryLocation.from_environment()) as engine, engine.connect() as db:
        events = list(_captures(db, histories, name))
        news = sa.select(notices, runs.c.at).join(runs).order_by(notices.c.id)
        news = news.where(runs.c.history.in_(histories), notices.c.resource == name)
        events += [Event(row.at[:10], row.kind, row.detail) for row in db.execute(news)]
        ids = [each for history in histories for each in finding_states(db, history).get(name, ())]
        for finding in reversed(findings_of(db, ids)):
            events += _finding_events(db, finding)
    return sorted(events, key=lambda event: event.date)


def _finding_events(db: sa.Connection, finding: Finding) -> Iterator[Event]:
    def noted(text: str, note: str | None) -> str:
        return f"{text}: {note}" if note else text

    yield Event(finding.opened, "opened", f"{finding.id}: {', '.join(finding.classes)}")
    for row in closings(db, finding.id):
        yield Event(row.at[:10], "closed", noted(f"{finding.id} as {row.outcome}", row.note))
        if row.reopened:
            yield Event(row.reopened[:10], "reopened", noted(finding.id, row.why))


def _captures(db: sa.Connection, histories: Sequence[str], name: str) -> Iterator[Event]:
    query = sa.select(captures.c.id, captures.c.snapshot, captures.c.at, verdicts.c.body)
    query = query.join_from(resources, captures).outerjoin(verdicts)
    query = query.where(resources.c.history.in_(histories), resources.c.name == name)
    last = None
    for row in db.execute(query.order_by(captures.c.id, verdicts.c.id)).all():
        try:
            if row.id != last:
                last, table = row.id, load_snapshot(db, row.snapshot)
                size = f"{counted(table.rows, 'row')}, {counted(len(table.columns), 'column')}"
                yield Event(row.at[:10], "captured", size)
            if row.body:
                verdict = decoded(row.body, Verdict)
                detail = ", ".join(verdict.change_classes) or verdict.reason
                yield Event(row.at[:10], verdict.verdict, detail, diff_lines(verdict.diff))
        except DamagedRow as error:
            yield Event(row.at[:10], "damaged", str(error))
