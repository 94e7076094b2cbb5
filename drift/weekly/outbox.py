"""Tell people, through the Apprise addresses in RIDESCORE_NOTIFY, of each thing once.

An address is a secret, so it is known by its place in the list and stored only as a salted hash.
"""

import hashlib
import logging
import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ridescore_core import CannotRun, printable

if TYPE_CHECKING:
    import sqlalchemy as sa

    from drift.store.messages import Message

_SETTING = "RIDESCORE_NOTIFY"
_SUMMONS = re.compile(r"<(?=[!@#]|\w+:)|@(?=(?:everyone|here|channel|all|room)\b)")
"""What a chat service takes for a link, or a call to everyone, even in plain text."""


def notify(title: str, news: Mapping[str, Sequence[str]]) -> list[str]:
    """Queue one message of the `news` whose keys were never told, and send all that waits.

    It gives a warning for each thing that went wrong, and never raises.
    """
    if not (setting := os.environ.get(_SETTING, "").strip()):
        return []
    from apprise.utils.parse import parse_urls

    from drift.store.locks import turn
    from drift.store.messages import add_message
    from drift.weekly.history import HistoryLocation, open_history

    addresses = parse_urls(setting)  # type: ignore[no-untyped-call]
    place = HistoryLocation.from_environment()
    lines = {key: list(map(printable, some)) for key, some in news.items()}
    try:
        with open_history(place) as engine, turn(engine, place.folder, "outbox"):
            with engine.begin() as db:
                add_message(db, printable(title), lines)
            return list(_send_waiting(engine, addresses))
    except (CannotRun, OSError) as error:
        return [f"nobody could be told: {error}"]


def _send_waiting(engine: "sa.Engine", addresses: Sequence[str]) -> Iterator[str]:
    from drift.store.messages import EVERYONE, add_delivery, waiting_messages

    with engine.connect() as db:
        waiting = waiting_messages(db)
    failed = set()
    for message in waiting:
        for number, address in enumerate(addresses, 1):
            recipient = hashlib.pbkdf2_hmac("sha256", address.encode(), b"drift", 100_000).hex()
            if number in failed or recipient in message.recipients:
                continue
            if fault := _send(message, address):
                failed.add(number)
                yield f"address {number} of {_SETTING} {fault}; the next run will try again"
            else:
                with engine.begin() as db:
                    add_delivery(db, message, recipient)
        if not failed:
            with engine.begin() as db:
                add_delivery(db, message, EVERYONE)


def _send(message: "Message", address: str) -> str | None:
    """What went wrong, if anything did."""
    import apprise

    for library in ("apprise", "urllib3"):  # Their records quote the address.
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of its plugins
        service = apprise.Apprise.instantiate(address)
    if not service:
        return "is not an Apprise URL"
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # A long one would fail for ever.
        service.overflow_mode = apprise.OverflowMode.SPLIT
    title, body = (_SUMMONS.sub("\\g<0>\u200b", text) for text in (message.title, message.body))
    kind, form = apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT
    sent = apprise.Apprise(service).notify(body, title, kind, form)  # It escapes HTML and Markdown.
    return None if sent else "did not take a message"
