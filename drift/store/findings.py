"""Findings: unexplained changes, open until a person resolves them or G7 clears them."""

from collections import Counter
from collections.abc import Sequence

import msgspec
import sqlalchemy as sa

from drift.cascade import Verdict
from drift.store.database import insert_new
from drift.store.records import Finding, Resolution, now
from drift.store.schema import captures, closures, findings, resources, verdicts

_WITH_RESOURCE = findings.join(verdicts).join(captures).join(resources).outerjoin(closures)


def open_findings(db: sa.Connection, histories: Sequence[str]) -> list[Finding]:
    """Newest first."""
    query = (
        sa.select(findings.c.id, resources.c.name, findings.c.at, verdicts.c.body)
        .select_from(_WITH_RESOURCE)
        .where(resources.c.history.in_(histories), closures.c.finding_id.is_(None))
        .order_by(sa.func.substr(findings.c.at, 1, 10).desc(), resources.c.name, verdicts.c.id)
    )
    return [
        Finding(row.id, row.name, row.at[:10], msgspec.json.decode(row.body, type=Verdict))
        for row in db.execute(query)
    ]


def outcomes(db: sa.Connection, histories: Sequence[str]) -> Counter[str]:
    """How many findings were closed in each way."""
    query = (
        sa.select(closures.c.outcome, sa.func.count())
        .select_from(_WITH_RESOURCE)
        .where(resources.c.history.in_(histories), closures.c.finding_id.is_not(None))
        .group_by(closures.c.outcome)
    )
    return Counter(dict(db.execute(query).all()))


def resolve(db: sa.Connection, finding: str, outcome: Resolution, note: str | None) -> str:
    """Close an open finding, and name its resource. LookupError says why it could not be."""
    query = sa.select(resources.c.name, closures.c.outcome).select_from(_WITH_RESOURCE)
    query = query.where(findings.c.id == finding)
    if not (row := db.execute(query).first()):
        raise LookupError(f"there is no finding {finding!r}")
    at = now().isoformat()
    if not insert_new(db, closures, finding_id=finding, outcome=outcome, note=note, at=at):
        raise LookupError(f"{finding} is already closed, as {db.execute(query).one().outcome}")
    return str(row.name)
