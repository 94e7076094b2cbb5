"""Parse database URLs."""

from typing import Any

import sqlalchemy as sa

from ridescore_core import CannotRun


def database_url(text: str, setting: str) -> sa.URL:
    """Parse the URL of the named setting. An error never repeats it, as it may hold a password."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise CannotRun(
            f"{setting} is not a database URL such as postgresql://user@host/database"
        ) from None
    if "@" in f"{url.host}{url.database}":  # the password's tail, which an error would repeat
        raise CannotRun(f"{setting} has more than one @: write an @ in a password as %40")
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    return url


def psycopg_options(url: sa.URL) -> dict[str, Any]:
    """Return arguments for `psycopg.connect`, with prepared statements off for PgBouncer."""
    address = url.translate_connect_args(username="user", database="dbname")
    fixed = {"client_encoding": "utf8", "prepare_threshold": None}
    return {"connect_timeout": 10, **address, **url.query, **fixed}
