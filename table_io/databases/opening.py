"""Open a database by its URL."""

import re
from pathlib import Path

from ridescore_core import CannotRun
from table_io.databases.base import Database

_PLAIN_OPTIONS = ("host", "port", "user", "dbname", "sslmode", "warehouse", "role", "schema")
"""The options of a URL that are shown. Any other may be a secret."""


def open_database(text: str, setting: str = "--database") -> Database:
    """Return the database at a SQLAlchemy URL, without connecting. Errors name `setting`."""
    # Each kind loads a driver that the others can do without, and DuckDB needs no SQLAlchemy.
    if text.startswith("duckdb:"):
        from table_io.databases.duckdb_file import DuckDBFile

        if not (file := re.fullmatch(r"duckdb:///(?!:memory:|md:)([^?]+)(\?.*)?", text)):
            raise CannotRun(f"{setting} names no DuckDB file, as duckdb:///wh.duckdb does")
        return DuckDBFile(f"duckdb:///{file[1]}", "duckdb", Path(file[1]).expanduser().absolute())

    from table_io.databases.urls import database_url, psycopg_options

    url = database_url(text, setting)
    hidden = [key for key in url.query if key not in _PLAIN_OPTIONS]
    shown = url.difference_update_query(hidden)
    secrets = (url.password, *(value for key in hidden for value in url.normalized_query[key]))
    if url.get_backend_name() == "postgresql":
        from table_io.databases.postgres import Postgres

        return Postgres(
            str(shown.set(drivername="postgresql")),
            "postgres",
            psycopg_options(url),
            secrets=tuple(filter(None, secrets)),
        )
    raise CannotRun(f"{setting} is not a duckdb:// or postgresql:// URL")
