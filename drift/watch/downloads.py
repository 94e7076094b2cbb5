"""Download a watched file. No part of its address appears in a message, a log or a file name."""

import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import responses
from pathlib import Path
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError

from drift.watch.resource import CHUNK, Unreachable, check_size, known_suffix, save
from table_io.web import TIMEOUT, open_session, why_unreachable

DEADLINE_SECONDS = 1800

# Its records of requests, retries and redirects quote the path and query.
logging.getLogger("urllib3").setLevel(logging.CRITICAL)


def download(url: str, folder: Path) -> tuple[Path, datetime | None]:
    """The file, and when its server says that it was published."""
    try:
        with open_session() as session, session.get(url, timeout=TIMEOUT, stream=True) as response:
            if (status := response.status_code) != 200:  # A 202 or a 206 is not the file either.
                raise Unreachable(
                    f"HTTP {status} {responses.get(status, '')}", status in (404, 410)
                )
            length = response.headers.get("Content-Length", "")
            check_size(int(length) if length.isdecimal() else 0)
            suffix = known_suffix(urlsplit(url).path)
            return save(_body(response), folder, suffix), _published(response)
    except (requests.RequestException, HTTPError, ValueError) as error:
        raise Unreachable(f"the download failed: {why_unreachable(error)}") from None


def _body(response: requests.Response) -> Iterator[bytes]:
    deadline = time.monotonic() + DEADLINE_SECONDS
    for chunk in response.iter_content(CHUNK):
        if time.monotonic() > deadline:
            raise Unreachable(f"the download took more than {DEADLINE_SECONDS} seconds")
        yield chunk


def _published(response: requests.Response) -> datetime | None:
    try:
        moment = parsedate_to_datetime(response.headers.get("Last-Modified", ""))
    except ValueError:
        return None
    # One date far in the future would make every later publication look stale.
    return min(moment.replace(tzinfo=moment.tzinfo or UTC), datetime.now(UTC))
