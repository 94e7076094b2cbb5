"""Quote names and text for standard SQL, and start a private DuckDB."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import duckdb


def sql_name(name: str) -> str:
    """Return the name of a column or a table as a quoted identifier."""
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: object) -> str:
    """Return a value's text as a string literal."""
    return "'" + str(text).replace("'", "''") + "'"


@contextmanager
def private_duckdb(**settings: Any) -> "Iterator[duckdb.DuckDBPyConnection]":
    """Yield an empty database in UTC, which spills to a temporary folder and loads no extension."""
    import duckdb

    off = "autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"
    with tempfile.TemporaryDirectory(prefix="ridescore-") as spill:
        config = {**dict.fromkeys(off, False), "temp_directory": spill, **settings}
        with duckdb.connect(config=config) as database:
            yield database.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
