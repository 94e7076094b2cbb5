"""Notices, by the round of capturing in which they arose."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from drift.store.captures import newest
from drift.store.records import FAILURES, Notice
from drift.store.schema import captures, notices, resources, rounds, time_ago

REMEMBERED = timedelta(weeks=5)
"""How long a departed resource is reported, keeps its bytes, and can be found under a new name."""


def add_round(db: sa.Connection, history: str, news: Sequence[Notice]) -> None:
    """Once all is captured: a round that broke off says nothing of what could not be seen."""
    db.execute(rounds.insert(), {"history": history})
    add_notices(db, history, news)


def add_notices(db: sa.Connection, history: str, news: Sequence[Notice]) -> None:
    """To the last round. The first may have been killed before it was recorded."""
    if news and not (round_id := db.scalar(_last_round(history))):
        add_round(db, history, news)
    elif news:
        db.execute(notices.insert(), [{"round_id": round_id, **asdict(each)} for each in news])


def current_notices(db: sa.Connection, history: str) -> list[tuple[str, Notice]]:
    """The last round's failures, and the recent news that still holds, each with its date."""
    last_word = _departures(history).with_only_columns(notices.c.id).correlate(None)
    query = sa.select(notices, rounds.c.at).join(rounds)
    query = query.where(rounds.c.history == history).order_by(rounds.c.id.desc(), notices.c.id)
    failed = notices.c.kind.in_((*FAILURES, "skipped"))
    afresh = query.where(failed, rounds.c.id == _last_round(history).scalar_subquery())
    holds = notices.c.last_capture.is_(None) | notices.c.id.in_(last_word)
    news = query.where(~failed, _recent(), holds)
    return [(row.at[:10], _notice(row)) for part in (afresh, news) for row in db.execute(part)]


def count_rounds(db: sa.Connection, history: str) -> int:
    query = sa.select(sa.func.count()).where(rounds.c.history == history)
    return db.execute(query).scalar_one()


def failures(db: sa.Connection, history: str, rounds_ago: int = 0) -> dict[str, str]:
    """What could not be fetched or read in one round, and why."""
    ids = sa.select(rounds.c.id).filter_by(history=history).order_by(rounds.c.id.desc())
    query = sa.select(notices.c.resource, notices.c.detail).where(
        notices.c.round_id == ids.offset(rounds_ago).limit(1).scalar_subquery(),
        notices.c.kind.in_(FAILURES),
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
        .join(rounds, rounds.c.id == notices.c.round_id)
        .where(resources.c.history == history)
    )


def _last_round(history: str) -> sa.Select[Any]:
    return sa.select(sa.func.max(rounds.c.id)).where(rounds.c.history == history).correlate(None)


def _recent() -> sa.ColumnElement[bool]:
    return rounds.c.at > time_ago(REMEMBERED)


def _notice(row: sa.Row[Any]) -> Notice:
    return Notice(row.resource, row.kind, row.detail, row.last_capture)
