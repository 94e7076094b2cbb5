"""Download a watched file. No part of its address appears in a message, a log or a file name."""

from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import requests

from drift.watch.resource import check_size, known_suffix, save
from table_io.web import Client, body, http_date


def download(client: Client, url: str, folder: Path) -> tuple[Path, datetime | None]:
    """The file, and when its server says that it was published."""

    def read(response: requests.Response) -> tuple[Path, datetime | None]:
        length = response.headers.get("Content-Length", "")
        check_size(int(length) if length.isdecimal() else 0)
        path = save(body(response), folder, known_suffix(urlsplit(url).path))
        moment = http_date(response.headers.get("Last-Modified", ""))
        # One date far in the future would make every later publication look stale.
        return path, moment and min(moment, datetime.now(UTC))

    return client.get(url, read)
