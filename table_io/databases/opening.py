"""Open a database by its URL."""

import re
from pathlib import Path

from ridescore_core import CannotRun, Unavailable, expand_home
from table_io.databases.base import Database

_PLAIN_OPTIONS = ("host", "port", "user", "dbname", "sslmode", "warehouse", "role", "schema")
"""The options of a URL that are shown. Any other may be a secret."""
_DIALECTS = {"awsathena": "athena", "mariadb": "mysql", "mssql": "tsql"}
"""sqlglot's name for a dialect, where it is not SQLAlchemy's."""


def open_database(text: str, setting: str = "--database") -> Database:
    """Return the database at a SQLAlchemy URL, without connecting. Errors name `setting`."""
    # Each kind loads a driver that the others can do without, and DuckDB needs no SQLAlchemy.
    if text.startswith("duckdb:"):
        from table_io.databases.duckdb_file import DuckDBFile

        if not (file := re.fullmatch(r"duckdb:///(?!:memory:|md:)([^?]+)(\?.*)?", text)):
            raise CannotRun(f"{setting} names no DuckDB file, as duckdb:///wh.duckdb does")
        return DuckDBFile(f"duckdb:///{file[1]}", "duckdb", expand_home(file[1]).absolute())

    from table_io.databases.urls import database_url, psycopg_options

    url = database_url(text, setting)
    hidden = [key for key in url.query if key not in _PLAIN_OPTIONS]
    shown = url.difference_update_query(hidden)
    given = (url.password, *(value for key in hidden for value in url.normalized_query[key]))
    secrets = tuple(filter(None, given))
    if url.get_backend_name() == "postgresql":
        from table_io.databases.postgres import Postgres

        return Postgres(
            str(shown.set(drivername="postgresql")),
            "postgres",
            psycopg_options(url),
            secrets=secrets,
        )

    import sqlalchemy as sa
    from sqlglot import Dialect

    from table_io.databases.sqlalchemy_database import SQLAlchemyDatabase

    backend = url.get_backend_name()
    if not Dialect.get(dialect := _DIALECTS.get(backend, backend)):
        raise CannotRun(f"{setting} is of a kind of database for which no SQL can be written")
    if backend == "sqlite" and not Path(url.database or "").is_file():
        raise Unavailable(f"{shown}: no such file")
    try:
        options = {"timezone": "UTC"} if backend == "trino" else {}
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
    except (sa.exc.NoSuchModuleError, ImportError) as error:
        lacking = getattr(error, "name", None) or url.drivername
        raise CannotRun(
            f"{setting} needs a SQLAlchemy driver that is not installed: {lacking}"
        ) from None
    return SQLAlchemyDatabase(str(shown), dialect, engine, secrets=secrets)
