"""Verdicts, with all that is needed to derive them again, and their running summary."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec
import sqlalchemy as sa

from drift.cascade import Verdict
from drift.gates import DriftContext
from drift.store.baselines import add_standing
from drift.store.captures import add_snapshot, load_snapshot
from drift.store.database import DamagedRow, decoded, encoded
from drift.store.findings import add_finding, close_finding
from drift.store.notices import add_notices
from drift.store.records import Comparison, Judgement
from drift.store.schema import captures, closures, findings, resources, tallies, verdicts
from drift.summary import Summary, summarize

_TAKEN_BACK = "taken_back"


def add_judgements(db: sa.Connection, history: str, judgements: Sequence[Judgement]) -> None:
    """It fails, and the transaction with it, if any of these captures is already classified."""
    added, withdrawn = [], []
    for judgement in judgements:
        capture = judgement.capture
        add_standing(db, capture, judgement.standing)
        add_notices(db, history, judgement.notices)
        if judgement.taken_back:
            finding, cleared = judgement.taken_back
            earlier = open_pair(db, finding)  # A person may have closed it in the meantime.
            if earlier and close_finding(db, finding, _TAKEN_BACK):
                _add_pair(db, capture.id, cleared)
                added.append(cleared.verdict)
                withdrawn.append(earlier.verdict)
        rows = [_add_pair(db, capture.id, pair) for pair in judgement.pairs]
        added += [pair.verdict for pair in judgement.pairs]
        if judgement.finding:
            add_finding(db, history, judgement.finding, rows[-1] if rows else None)
    if added:
        counts = _plus(summarize(added).as_json(), summarize(withdrawn).as_json(), -1)
        db.execute(tallies.insert(), {"history": history, "counts": encoded(counts)})


def open_pair(db: sa.Connection, finding: str) -> Comparison | None:
    """The pair behind a finding, unless that is closed or its record is damaged."""
    query = sa.select(findings.c.verdict_id).outerjoin(closures)
    row = db.scalar(query.where(findings.c.id == finding, closures.c.finding_id.is_(None)))
    try:
        return load_pair(db, row) if row else None
    except DamagedRow:
        return None


def load_pair(db: sa.Connection, verdict_id: int) -> Comparison:
    row = db.execute(verdicts.select().where(verdicts.c.id == verdict_id)).one()
    following = load_snapshot(db, row.following) if row.following else None
    return Comparison(
        load_snapshot(db, row.before),
        load_snapshot(db, row.after),
        replace(decoded(row.context, DriftContext), next_capture=following),
        decoded(row.body, Verdict),
    )


def summary_of(db: sa.Connection, histories: Sequence[str]) -> Summary:
    """Of every pair so far, each under its latest verdict."""
    total = summarize([]).as_json()
    query = sa.select(tallies.c.counts).where(tallies.c.history.in_(histories))
    try:
        for counts in db.scalars(query).all():
            total = _plus(total, decoded(counts, Summary).as_json(), 1)
    except DamagedRow:  # The tallies only save the time that this takes.
        return summarize(_latest_verdicts(db, histories))
    return msgspec.convert(total, Summary)


def _latest_verdicts(db: sa.Connection, histories: Sequence[str]) -> Iterator[Verdict]:
    withdrawn = sa.select(findings.c.verdict_id).join(closures).filter_by(outcome=_TAKEN_BACK)
    query = sa.select(verdicts.c.body).select_from(verdicts.join(captures).join(resources))
    query = query.where(resources.c.history.in_(histories), verdicts.c.id.not_in(withdrawn))
    for body in db.scalars(query):
        with suppress(DamagedRow):
            yield decoded(body, Verdict)


def _add_pair(db: sa.Connection, capture_id: int, pair: Comparison) -> int:
    following = pair.context.next_capture
    row = {
        "capture_id": capture_id,
        "before": add_snapshot(db, pair.before),
        "after": add_snapshot(db, pair.after),
        "following": following and add_snapshot(db, following),
        "context": encoded(replace(pair.context, next_capture=None)),
        "body": encoded(pair.verdict),
    }
    added: int = db.execute(verdicts.insert().returning(verdicts.c.id), row).scalar_one()
    return added


def _plus(counts: Any, more: Any, sign: int) -> Any:
    if isinstance(counts, int):
        return counts + sign * more
    return {name: _plus(n, more[name], sign) if name in more else n for name, n in counts.items()}
