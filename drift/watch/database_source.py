"""List and copy the tables of a watched database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from drift.watch import resource
from ridescore_core import CannotRun, Unreachable
from table_io import Database, open_database

STATEMENT_SECONDS = 120


def matching_tables(variable: str, pattern: str) -> list[tuple[str, str]]:
    """Return each schema and table that matches. Without a dot, the schema is the default one."""
    with _database(variable) as database:
        pattern = pattern if "." in pattern else f"{database.default_schema()}.{pattern}"
        return [name for name in database.table_names() if fnmatchcase(".".join(name), pattern)]


def dump_table(variable: str, table: tuple[str, str], folder: Path) -> tuple[Path, tuple[str, ...]]:
    """Write a file that is the same for the same rows. Return it and the primary key."""
    with _database(variable) as database:
        path, key = folder / "table.dump", database.primary_key(table)
        limits = resource.MAX_ROWS + 1, resource.MAX_BYTES, STATEMENT_SECONDS
        database.dump(table, key, path, *limits)
    return path, key


@contextmanager
def _database(variable: str) -> Iterator[Database]:
    if not os.environ.get(variable):
        raise Unreachable(f"the variable {variable} is not set")
    try:
        yield open_database(os.environ[variable], variable)
    except CannotRun as error:
        raise Unreachable(str(error)) from None
