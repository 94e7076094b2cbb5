"""Notices, by the round of capturing in which they arose."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from drift.store.captures import newest
from drift.store.records import FAILURE_KINDS, Notice
from drift.store.schema import captures, notices, resources, runs, time_ago

RETENTION = timedelta(weeks=5)
"""How long a departed resource is reported, keeps its bytes, and can be found under a new name."""


def add_run(db: sa.Connection, history: str, news: Sequence[Notice]) -> None:
    """Once all is captured: a round that broke off says nothing of what could not be seen."""
    db.execute(runs.insert(), {"history": history})
    add_notices(db, history, news)


def add_notices(db: sa.Connection, history: str, news: Sequence[Notice]) -> None:
    """To the last round. The first may have been killed before it was recorded."""
    if news and not (round_id := db.scalar(_last_run(history))):
        add_run(db, history, news)
    elif news:
        db.execute(notices.insert(), [{"round_id": round_id, **asdict(each)} for each in news])


def current_notices(db: sa.Connection, history: str) -> list[tuple[str, Notice]]:
    """The last round's failures, and the recent news that still holds, each with its date."""
    last_word = _departures(history).with_only_columns(notices.c.id).correlate(None)
    query = sa.select(notices, runs.c.at).join(runs)
    query = query.where(runs.c.history == history).order_by(runs.c.id.desc(), notices.c.id)
    failed = notices.c.kind.in_((*FAILURE_KINDS, "skipped"))
    afresh = query.where(failed, runs.c.id == _last_run(history).scalar_subquery())
    holds = notices.c.last_capture.is_(None) | notices.c.id.in_(last_word)
    news = query.where(~failed, _recent(), holds)
    return [(row.at[:10], _notice(row)) for part in (afresh, news) for row in db.execute(part)]


def count_runs(db: sa.Connection, history: str) -> int:
    query = sa.select(sa.func.count()).where(runs.c.history == history)
    return db.execute(query).scalar_one()


def failures(db: sa.Connection, history: str, runs_ago: int = 0) -> dict[str, str]:
    """What could not be fetched or read in one round, and why."""
    ids = sa.select(runs.c.id).filter_by(history=history).order_by(runs.c.id.desc())
    query = sa.select(notices.c.resource, notices.c.detail).where(
        notices.c.round_id == ids.offset(runs_ago).limit(1).scalar_subquery(),
        notices.c.kind.in_(FAILURE_KINDS),
    )
    return {row.resource: row.detail for row in db.execute(query)}


def departures(db: sa.Connection, history: str) -> dict[str, tuple[Notice, bool]]:
    """The last word on each resource that has gone and not come back, and whether it is recent."""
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
