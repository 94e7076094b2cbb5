"""Store the runs, and the result and the notices of each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from drift.store.captures import newest
from drift.store.database import decoded, encoded
from drift.store.records import FAILURE_KINDS, DamagedRow, Notice, RunResult
from drift.store.schema import captures, notices, resources, run_results, runs, time_ago

RETENTION = timedelta(weeks=5)
"""How long a departed resource is reported, keeps its bytes, and can be found under a new name."""


def add_run(db: sa.Connection, history: str, new: Sequence[Notice]) -> None:
    """Record a finished run with its notices. A run that broke off is never recorded."""
    db.execute(runs.insert(), {"history": history})
    add_notices(db, history, new)


def add_result(db: sa.Connection, history: str, result: RunResult) -> None:
    db.execute(run_results.insert(), {"history": history, "body": encoded(result)})


def last_result(db: sa.Connection, history: str) -> RunResult | None:
    """Return the result of the last run, or None if there is none or it is damaged."""
    query = sa.select(run_results.c.body).filter_by(history=history)
    with suppress(DamagedRow):
        return decoded(db.scalar(query.order_by(run_results.c.id.desc()).limit(1)), RunResult)
    return None


def add_notices(db: sa.Connection, history: str, new: Sequence[Notice]) -> None:
    """Add notices to the last run, or to a new one if none was recorded."""
    if new and not (round_id := db.scalar(_last_run(history))):
        add_run(db, history, new)
    elif new:
        db.execute(notices.insert(), [{"round_id": round_id, **asdict(each)} for each in new])


def current_notices(db: sa.Connection, history: str) -> list[tuple[str, Notice]]:
    """Return the last run's failures and the recent notices that still apply, with dates."""
    latest = _departures(history).with_only_columns(notices.c.id).correlate(None)
    query = sa.select(notices, runs.c.at).join(runs)
    query = query.where(runs.c.history == history).order_by(runs.c.id.desc(), notices.c.id)
    failed = notices.c.kind.in_((*FAILURE_KINDS, "skipped"))
    of_last_run = query.where(failed, runs.c.id == _last_run(history).scalar_subquery())
    holds = notices.c.last_capture.is_(None) | notices.c.id.in_(latest)
    recent = query.where(~failed, _recent(), holds)
    return [
        (row.at[:10], _notice(row)) for part in (of_last_run, recent) for row in db.execute(part)
    ]


def count_runs(db: sa.Connection, history: str) -> int:
    query = sa.select(sa.func.count()).where(runs.c.history == history)
    return db.execute(query).scalar_one()


def failures(db: sa.Connection, history: str, runs_ago: int = 0) -> dict[str, str]:
    """Return what could not be fetched or read in one run, and why."""
    ids = sa.select(runs.c.id).filter_by(history=history).order_by(runs.c.id.desc())
    query = sa.select(notices.c.resource, notices.c.detail).where(
        notices.c.round_id == ids.offset(runs_ago).limit(1).scalar_subquery(),
        notices.c.kind.in_(FAILURE_KINDS),
    )
    return {row.resource: row.detail for row in db.execute(query)}


def departures(db: sa.Connection, history: str) -> dict[str, tuple[Notice, bool]]:
    """Return the last notice of each resource that is gone, and whether it is recent."""
    query = _departures(history).add_columns(resources.c.name, _recent().label("recent"))
    return {row.name: (_notice(row), row.recent) for row in db.execute(query)}


def _departures(history: str) -> sa.Select[Any]:
    about = notices.alias()
    last = sa.select(sa.func.max(about.c.id)).where(about.c.last_capture == newest(captures.c.id))
    return (
        sa.select(notices)
        .join_from(resources, notices, notices.c.id == last.correlate(resources).scalar_subquery())
        .join(runs, runs.c.id == notices.c.round_id)
        .where(resources.c.history == history)
    )


def _last_run(history: str) -> sa.Select[Any]:
    return sa.select(sa.func.max(runs.c.id)).where(runs.c.history == history).correlate(None)


def _recent() -> sa.ColumnElement[bool]:
    return runs.c.at > time_ago(RETENTION)


def _notice(row: sa.Row[Any]) -> Notice:
    return Notice(row.resource, row.kind, row.detail, row.last_capture)
