"""Store findings, which are open until resolved, cleared by G7, or their table returns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.store.database import decoded, insert_new
from drift.store.records import Closure, DamagedRow, Finding
from drift.store.schema import closures, findings, reopenings, returns, verdicts

_IS_UNDONE = (reopenings.c.finding_id == closures.c.finding_id) & (
    reopenings.c.number == closures.c.number
)
IS_CLOSED_BY = (closures.c.finding_id == findings.c.id) & ~sa.exists().where(_IS_UNDONE).correlate(
    closures
)
"""The condition that joins a finding to the closure that is in force."""
_FINDINGS = sa.select(
    findings, verdicts.c.body, closures.c.outcome, closures.c.note, closures.c.at.label("closed")
).select_from(findings.outerjoin(verdicts).outerjoin(closures, IS_CLOSED_BY))


def add_finding(db: sa.Connection, history: str, new: Finding, verdict: int | None = None) -> None:
    row = {name: getattr(new, name) for name in ("id", "resource", "kind", "title", "detail")}
    insert_new(db, findings, **row, history=history, verdict_id=verdict)


def close_finding(db: sa.Connection, finding: str, outcome: str, note: str | None = None) -> bool:
    """Close a finding, and return False if it was already closed."""
    number = _times_reopened(db, finding)
    return insert_new(db, closures, finding_id=finding, number=number, outcome=outcome, note=note)


def reopen_finding(db: sa.Connection, finding: str, note: str | None) -> None:
    """Undo the closure of a finding that is closed."""
    last = db.scalar(sa.select(sa.func.max(closures.c.number)).filter_by(finding_id=finding))
    insert_new(db, reopenings, finding_id=finding, number=last, note=note)


def _times_reopened(db: sa.Connection, finding: str) -> int:
    query = sa.select(sa.func.count()).where(reopenings.c.finding_id == finding)
    return db.execute(query).scalar_one()


def has_returned(db: sa.Connection, finding: str) -> bool:
    """Return whether the outage behind a finding is over."""
    return db.execute(returns.select().filter_by(finding_id=finding)).first() is not None


def closings(db: sa.Connection, finding: str) -> Sequence[sa.Row[Any]]:
    """Return each closure of a finding in order, with its `reopened` time and `why` if undone."""
    undoing = reopenings.c.at.label("reopened"), reopenings.c.note.label("why")
    query = sa.select(closures, *undoing).outerjoin_from(closures, reopenings, _IS_UNDONE)
    query = query.where(closures.c.finding_id == finding)
    return db.execute(query.order_by(closures.c.number)).all()


def findings_of(db: sa.Connection, ids: Collection[str]) -> list[Finding]:
    """Return the findings with these ids, newest first."""
    query = _FINDINGS.where(findings.c.id.in_(ids))
    return list(map(_finding, db.execute(query.order_by(findings.c.at.desc(), findings.c.id))))


def finding_states(db: sa.Connection, history: str) -> dict[str, dict[str, int | None]]:
    """Map each resource to its findings' ids, each with its closure's number or None if open."""
    query = sa.select(findings.c.resource, findings.c.id, closures.c.number)
    query = query.outerjoin_from(findings, closures, IS_CLOSED_BY)
    query = query.where(findings.c.history == history)
    states: dict[str, dict[str, int | None]] = {}
    for resource, finding, number in db.execute(query.order_by(findings.c.id)):
        states.setdefault(resource, {})[finding] = number
    return states


def load_finding(db: sa.Connection, finding: str) -> Finding | None:
    row = db.execute(_FINDINGS.where(findings.c.id == finding)).first()
    return _finding(row) if row else None


def open_findings(db: sa.Connection, histories: Sequence[str]) -> list[Finding]:
    """Return the open findings, newest first."""
    query = _FINDINGS.where(findings.c.history.in_(histories), closures.c.finding_id.is_(None))
    day = sa.func.substr(findings.c.at, 1, 10)
    query = query.order_by(day.desc(), findings.c.resource, verdicts.c.id.nulls_last())
    return list(map(_finding, db.execute(query)))


def closed_findings(
    db: sa.Connection, histories: Sequence[str], limit: int | None = None
) -> list[Finding]:
    """Return the closed findings, the most recently closed first."""
    query = _FINDINGS.where(findings.c.history.in_(histories), closures.c.finding_id.is_not(None))
    query = query.order_by(closures.c.at.desc(), findings.c.resource, findings.c.id)
    return list(map(_finding, db.execute(query.limit(limit))))


def outcomes(db: sa.Connection, histories: Sequence[str]) -> Counter[str]:
    """Return how many findings were closed with each outcome."""
    query = sa.select(closures.c.outcome, sa.func.count())
    query = query.join_from(findings, closures, IS_CLOSED_BY)
    query = query.where(findings.c.history.in_(histories)).group_by(closures.c.outcome)
    return Counter(dict(db.execute(query).all()))


def outages(db: sa.Connection, history: str) -> list[Finding]:
    """Return the `unavailable` findings, open or resolved, whose tables have not returned."""
    query = _FINDINGS.where(findings.c.history == history, findings.c.kind == "unavailable")
    query = query.where(findings.c.id.not_in(sa.select(returns.c.finding_id)))
    return list(map(_finding, db.execute(query)))


def end_outage(db: sa.Connection, finding: str, outcome: str) -> None:
    db.execute(returns.insert(), {"finding_id": finding})
    close_finding(db, finding, outcome)


def _finding(row: sa.Row[Any]) -> Finding:
    closure = Closure(row.outcome, row.note, row.closed[:10]) if row.outcome else None
    found = Finding(
        row.id, row.resource, row.kind, row.title, row.detail, None, row.at[:10], closure
    )
    try:
        return replace(found, verdict=decoded(row.body, Verdict)) if row.verdict_id else found
    except DamagedRow as error:
        return replace(found, kind="unchecked", detail=f"a change was found, but {error}")
