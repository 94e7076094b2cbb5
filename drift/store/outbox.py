"""The queue of notifications, kept in the history so that each address gets each message once."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import sqlalchemy as sa

from drift.store.database import insert_new, lock
from drift.store.history import HistoryLocation, open_history
from drift.store.schema import deliveries, messages, subjects
from ridescore_core import (
    NOTIFY_SETTING,
    CannotRun,
    notification_addresses,
    printable,
    send_notification,
)

_EVERYONE = "everyone"
"""The recipient that marks a message as delivered to all addresses."""
_TRIES = 3
"""Apprise reports a failure if any one target of an address fails, so each further try may repeat
the message to the others."""


def notify(title: str, news: Mapping[str, Sequence[str]]) -> list[str]:
    """Queue one message with the lines of each new key in `news`, and send all queued messages.

    Return a warning for each thing that went wrong.
    """
    if not (addresses := notification_addresses()):
        return []
    location = HistoryLocation.from_environment()
    try:
        with open_history(location) as engine, lock(engine, location.folder, "outbox"):
            with engine.begin() as db:
                if new := [key for key in news if insert_new(db, subjects, key=key)]:
                    body = "\n\n".join("\n".join(map(printable, news[key])) for key in new)
                    db.execute(messages.insert(), {"title": printable(title), "body": body})
            return list(dict.fromkeys(_send_queued(engine, addresses)))
    except (CannotRun, OSError) as error:
        return [f"nobody could be told: {error}"]


def _send_queued(engine: sa.Engine, addresses: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each message that an address did not take.

    An address is stored only as a salted hash, and a failed try as that hash with its number.
    """
    done = sa.select(deliveries.c.message_id).filter_by(recipient=_EVERYONE)
    with engine.connect() as db:
        queued = db.execute(messages.select().where(messages.c.id.not_in(done))).all()
        sent = db.execute(deliveries.select().where(deliveries.c.message_id.not_in(done))).all()
    recorded = set(map(tuple, sent))
    for message in sorted(queued, key=lambda message: message.id):
        is_finished = True
        for number, address in enumerate(addresses, 1):
            recipient = hashlib.pbkdf2_hmac("sha256", address.encode(), b"drift", 100_000).hex()
            tries = [f"{recipient}/{n}" for n in range(1, _TRIES)]
            if (message.id, recipient) in recorded:
                continue
            error = send_notification(address, message.title, message.body)
            retry = error and next((t for t in tries if (message.id, t) not in recorded), None)
            _add_delivery(engine, message.id, retry or recipient)
            is_finished &= not retry
            if error:
                then = "the next run will try again" if retry else f"given up after {_TRIES} tries"
                yield f"address {number} of {NOTIFY_SETTING} {error}; {then}"
        if is_finished:
            _add_delivery(engine, message.id, _EVERYONE)


def _add_delivery(engine: sa.Engine, message_id: int, recipient: str) -> None:
    with engine.begin() as db:
        insert_new(db, deliveries, message_id=message_id, recipient=recipient)
