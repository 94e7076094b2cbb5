"""Store each resource's baseline state, the comparisons that moved it, and their summary."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import msgspec
import sqlalchemy as sa

from drift.cascade import Verdict
from drift.gates import DriftContext
from drift.snapshot import Counts
from drift.store.captures import add_snapshot, captures_by_id, load_snapshot, newest
from drift.store.database import decoded, encoded
from drift.store.findings import IS_CLOSED_BY, add_finding, close_finding
from drift.store.notices import add_notices
from drift.store.records import BaselineState, Capture, Comparison, DamagedRow, Loss, Transition
from drift.store.schema import (
    baseline_states,
    captures,
    closures,
    findings,
    resources,
    summary_counts,
    verdicts,
)
from drift.summary import Summary, deciding_verdict, summarize


class _Stored(msgspec.Struct, omit_defaults=True):
    """A `BaselineState` as it is stored, with its captures by id."""

    sound: int | None
    """The baseline."""
    finding: str | None = None
    fallback: int | None = None
    losses: dict[int, frozenset[str | None]] = {}
    stale: int | None = None
    stale_since: int = 0
    past: tuple[Counts, ...] = ()


def _add_state(db: sa.Connection, capture: Capture, state: BaselineState) -> None:
    sound, fallback, stale = (
        each.id if each else None for each in (state.baseline, state.fallback, state.stale)
    )
    losses = {loss.last_intact.id: loss.lost for loss in state.losses}
    stored = _Stored(sound, state.finding, fallback, losses, stale, state.stale_since, state.past)
    row = {"resource_id": capture.resource_id, "capture_id": capture.id}
    db.execute(baseline_states.insert(), row | {"body": encoded(stored)})


def current_states(db: sa.Connection, history: str) -> dict[str, BaselineState]:
    """Return the latest state of each resource that has one."""
    current = (baseline_states.c.resource_id == resources.c.id) & (
        baseline_states.c.capture_id == newest(baseline_states.c.capture_id)
    )
    query = sa.select(resources.c.name, baseline_states).join_from(
        resources, baseline_states, current
    )
    stored = {}
    for row in db.execute(query.where(resources.c.history == history)):
        try:
            stored[row.name] = decoded(row.body, _Stored)
        except DamagedRow:
            stored[row.name] = _Stored(row.capture_id)
    ids = {n for s in stored.values() for n in (s.sound, s.fallback, s.stale, *s.losses) if n}
    by_id = captures_by_id(db, ids)
    return {
        name: BaselineState(
            baseline=by_id.get(s.sound or 0),
            finding=s.finding,
            fallback=by_id.get(s.fallback or 0),
            losses=tuple(Loss(by_id[n], lost) for n, lost in s.losses.items() if n in by_id),
            stale=by_id.get(s.stale or 0),
            stale_since=s.stale_since,
            past=s.past,
        )
        for name, s in stored.items()
    }


_TAKEN_BACK = "taken_back"


def add_transitions(db: sa.Connection, history: str, transitions: Sequence[Transition]) -> None:
    """Store the transitions. This fails if one of their captures already has a state."""
    added, withdrawn = [], []
    for transition in transitions:
        capture = transition.capture
        _add_state(db, capture, transition.state)
        add_notices(db, history, transition.notices)
        if transition.taken_back:
            finding, cleared = transition.taken_back
            earlier = open_comparison(db, finding)  # A person may have closed it in the meantime.
            if earlier and close_finding(db, finding, _TAKEN_BACK):
                _add_comparison(db, capture.id, cleared)
                added.append(cleared.verdict)
                withdrawn.append(earlier.verdict)
        rows = [_add_comparison(db, capture.id, pair) for pair in transition.comparisons]
        added += filter(None, [transition.verdict])
        if transition.finding:
            add_finding(db, history, transition.finding, rows[-1] if rows else None)
    if added:
        counts = _plus(summarize(added).as_json(), summarize(withdrawn).as_json(), -1)
        db.execute(summary_counts.insert(), {"history": history, "counts": encoded(counts)})


def open_comparison(db: sa.Connection, finding: str) -> Comparison | None:
    """Return the comparison behind a finding, or None if that is closed or damaged."""
    query = sa.select(findings.c.verdict_id).outerjoin_from(findings, closures, IS_CLOSED_BY)
    row = db.scalar(query.where(findings.c.id == finding, closures.c.finding_id.is_(None)))
    try:
        return load_comparison(db, row) if row else None
    except DamagedRow:
        return None


def load_comparison(db: sa.Connection, verdict_id: int) -> Comparison:
    row = db.execute(verdicts.select().where(verdicts.c.id == verdict_id)).one()
    following = load_snapshot(db, row.following) if row.following else None
    return Comparison(
        load_snapshot(db, row.before),
        load_snapshot(db, row.after),
        replace(decoded(row.context, DriftContext), next_capture=following),
        decoded(row.body, Verdict),
    )


def summary_of(db: sa.Connection, histories: Sequence[str]) -> Summary:
    """Return the summary of every comparison so far, each under its latest verdict."""
    total = summarize([]).as_json()
    query = sa.select(summary_counts.c.counts).where(summary_counts.c.history.in_(histories))
    try:
        for counts in db.scalars(query).all():
            total = _plus(total, decoded(counts, Summary).as_json(), 1)
    except DamagedRow:  # The tallies only save the time that this takes.
        return summarize(_latest_verdicts(db, histories))
    return msgspec.convert(total, Summary)


def _latest_verdicts(db: sa.Connection, histories: Sequence[str]) -> Iterator[Verdict]:
    """Yield one verdict for each capture, with G7's in place of each that it took back."""
    query = sa.select(verdicts, findings.c.id.label("finding"), closures.c.outcome).select_from(
        verdicts.join(captures)
        .join(resources)
        .outerjoin(findings)
        .outerjoin(closures, IS_CLOSED_BY)
    )
    rows = db.execute(query.where(resources.c.history.in_(histories)).order_by(verdicts.c.id))
    for _, (*earlier, last) in groupby(rows, lambda row: (row.capture_id, row.following)):
        if last.outcome != _TAKEN_BACK:
            with suppress(DamagedRow):
                each = [decoded(row.body, Verdict) for row in (*earlier, last)]
                yield deciding_verdict(each, bool(last.finding))


def _add_comparison(db: sa.Connection, capture_id: int, pair: Comparison) -> int:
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
