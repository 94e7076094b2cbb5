"""Run one transaction on a PostgreSQL server with PostGIS, and turn failures into plain errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

from ridescore_core import CannotRun, DataError, printable
from table_io import database_url, psycopg_options

Database = psycopg.Connection[tuple[Any, ...]]
_POSTGIS_SCHEMA = (
    "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'"
)


@contextmanager
def transaction(url: str) -> Iterator[Database]:
    """Yield a connection, and commit if the block succeeds or roll back if it fails."""
    database = _connect(url)
    # Whatever the server's default, a load that waited for another must then see its work.
    database.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
    try:
        with database:
            yield database
    except psycopg.Error as error:
        if error.sqlstate is None and isinstance(error, psycopg.OperationalError):
            raise CannotRun(f"lost the PostgreSQL server, so load again: {reason(error)}") from None
        error_class = DataError if isinstance(error, psycopg.DataError) else CannotRun
        raise error_class(f"the load failed and was rolled back: {reason(error)}") from None


def require_postgis(database: Database) -> None:
    """Enable PostGIS if need be, and put it on this transaction's search path."""
    if not database.execute(_POSTGIS_SCHEMA).fetchone():
        try:
            database.execute("CREATE EXTENSION postgis")
        except psycopg.Error as error:
            raise CannotRun(
                f"this database lacks PostGIS, and it could not be enabled: {reason(error)}\n"
                "Install PostGIS on the server, and have a superuser run in this database: "
                "CREATE EXTENSION postgis"
            ) from None
    database.execute(
        "SELECT set_config('search_path', "
        f"concat_ws(',', nullif(current_setting('search_path'), ''), ({_POSTGIS_SCHEMA})), true)"
    )


def reason(error: psycopg.Error) -> str:
    """Return the server's message, detail and context on one line."""
    diagnostics = error.diag
    parts = (
        diagnostics.message_primary or str(error),
        diagnostics.message_detail,
        diagnostics.context,
    )
    return printable("; ".join(" ".join(part.split()) for part in parts if part))


def _connect(text: str) -> Database:
    url = database_url(text, "--database")
    if url.get_backend_name() != "postgresql":
        raise CannotRun("--database must name a PostgreSQL database: postgresql://user@host/name")
    options: dict[str, Any] = {"application_name": "ridescore load"} | psycopg_options(url)
    try:
        return psycopg.connect(**options)
    except psycopg.Error as error:
        raise CannotRun(f"cannot connect to the PostgreSQL server: {reason(error)}") from None
