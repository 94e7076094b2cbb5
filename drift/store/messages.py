"""The outbox's messages, and who has had each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from drift.store.database import insert_new
from drift.store.schema import deliveries, messages, subjects

EVERYONE = "everyone"
"""The recipient that marks a message as done."""


class Message(NamedTuple):
    id: int
    title: str
    body: str
    recipients: set[str]
    """Those who have had it."""


def add_message(db: sa.Connection, title: str, news: Mapping[str, Sequence[str]]) -> None:
    """Of the subjects that no earlier message held, if there are any."""
    fresh = ["\n".join(lines) for key, lines in news.items() if insert_new(db, subjects, key=key)]
    if fresh:
        db.execute(messages.insert(), {"title": title, "body": "\n\n".join(fresh)})


def waiting_messages(db: sa.Connection) -> list[Message]:
    done = sa.select(deliveries.c.message_id).filter_by(recipient=EVERYONE)
    query = messages.select().where(messages.c.id.not_in(done)).order_by(messages.c.id)
    had = sa.select(deliveries.c.recipient)
    return [
        Message(row.id, row.title, row.body, set(db.scalars(had.filter_by(message_id=row.id))))
        for row in db.execute(query).all()
    ]


def add_delivery(db: sa.Connection, message: Message, recipient: str) -> None:
    insert_new(db, deliveries, message_id=message.id, recipient=recipient)
