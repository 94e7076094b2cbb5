"""Send messages through Apprise to the addresses in RIDESCORE_NOTIFY, which are secrets."""

import os
import re
import warnings

from ridescore_core.http.logs import muted_logs

NOTIFY_SETTING = "RIDESCORE_NOTIFY"
_MENTION = re.compile(r"<(?=[!@#]|\w+:)|@(?=(?:everyone|here|channel|all|room)\b)")
"""What a chat service takes for a link or a mention of everyone, even in plain text."""


def notification_addresses() -> list[str]:
    """Return the configured Apprise URLs."""
    if not (setting := os.environ.get(NOTIFY_SETTING, "").strip()):
        return []
    from apprise.utils.parse import parse_urls

    return list(parse_urls(setting))  # type: ignore[no-untyped-call]


def send_notification(address: str, title: str, body: str) -> str | None:
    """Send plain text to one address. Return None, or what went wrong without the address."""
    import apprise

    title, body = (_MENTION.sub("\\g<0>\u200b", text) for text in (title, body))
    with muted_logs("apprise", "urllib3"):  # Their records quote the address.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its plugins'
            service = apprise.Apprise.instantiate(address)
        if not service:
            return "is not an Apprise URL"
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:  # A long one would always fail.
            service.overflow_mode = apprise.OverflowMode.SPLIT
        kind, form = apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT
        sent = apprise.Apprise(service).notify(body, title, kind, form)  # It escapes any markup.
    return None if sent else "did not take a message"
