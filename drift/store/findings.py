"""Store findings, which are open until resolved, cleared by G7, or their table returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.store.database import decoded, insert_new
from drift.store.records import Closure, DamagedRow, Finding
from drift.store.schema import closures, findings, returns, verdicts

_FINDINGS = sa.select(
    findings, verdicts.c.body, closures.c.outcome, closures.c.note, closures.c.at.label("closed")
).select_from(findings.outerjoin(verdicts).outerjoin(closures))


def add_finding(db: sa.Connection, history: str, new: Finding, verdict: int | None = None) -> None:
    row = {name: getattr(new, name) for name in ("id", "resource", "kind", "title", "detail")}
    insert_new(db, findings, **row, history=history, verdict_id=verdict)


def close_finding(db: sa.Connection, finding: str, outcome: str, note: str | None = None) -> bool:
    """Close a finding, and return False if it was already closed."""
    return insert_new(db, closures, finding_id=finding, outcome=outcome, note=note)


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
    query = sa.select(closures.c.outcome, sa.func.count()).join(findings)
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
