"""Bring a schema's tables from the last load to a new package."""

from collections.abc import Collection, Mapping

import psycopg
import tenacity
from psycopg import sql

from asset_checks.text import plain
from ridescore_assets.errors import CannotRun
from ridescore_assets.package.postgres.catalog import access_to, attachments, columns_of, our_links
from ridescore_assets.package.postgres.connection import Database
from ridescore_assets.package.postgres.layout import Layout, names_sql
from ridescore_assets.package.postgres.table import SqlTable

PATIENCE_SECONDS = 60


def replace_tables(
    database: Database, schema: str, before: Mapping[str, Layout], after: Mapping[str, SqlTable]
) -> None:
    """A table that keeps its shape is refreshed in place. Any other is dropped and made anew."""
    kept = [n for n in after if n in before and after[n].layout.has_shape_of(before[n])]
    dropped = [name for name in before if name not in kept]
    created = [name for name in after if name not in kept]
    relinked = [
        name
        for name in kept
        if after[name].layout.references != before[name].references
        or any(other in created for _, other in before[name].references)
    ]
    if dropped or relinked or any(after[name].layout != before[name] for name in kept):
        _lock_out_readers(database, schema, before)
    for name in (*dropped, *relinked):
        _unlink(database, schema, name)
    access = {name: access_to(database, schema, name) for name in dropped if name in after}
    if dropped:
        _drop(database, schema, {name: before[name] for name in dropped})

    for name in created:
        after[name].create()
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    for name in kept:
        after[name].refresh(before[name])
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name in kept:
        after[name].tighten(before[name])
    for name in (*created, *relinked):
        after[name].link()
    for table in after.values():
        table.comment()
    for name, earlier in access.items():
        after[name].give(earlier)


def _lock_out_readers(database: Database, schema: str, tables: Collection[str]) -> None:
    """Take every table or none, in short tries.

    To wait while holding some would queue new readers behind us and could deadlock with old ones.
    """
    lock = sql.SQL("LOCK TABLE {}").format(names_sql(tables, schema))
    try:
        for attempt in tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(psycopg.errors.LockNotAvailable),
            stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
            wait=tenacity.wait_fixed(0.2),
        ):
            with attempt, database.transaction():
                database.execute("SET LOCAL lock_timeout = '150ms'")
                database.execute(lock)
                database.execute("SET LOCAL lock_timeout TO DEFAULT")
    except tenacity.RetryError:
        raise CannotRun(
            f"this package alters tables that other sessions kept in use for {PATIENCE_SECONDS} s: "
            "end their transactions and load again. Nothing was changed"
        ) from None


def _unlink(database: Database, schema: str, name: str) -> None:
    constraints, indexes = our_links(database, schema, name)
    for constraint in constraints:
        statement = sql.SQL("ALTER TABLE {} DROP CONSTRAINT {}")
        database.execute(statement.format(sql.Identifier(schema, name), sql.Identifier(constraint)))
    for index in indexes:
        database.execute(sql.SQL("DROP INDEX {}").format(sql.Identifier(schema, index)))


def _drop(database: Database, schema: str, tables: Mapping[str, Layout]) -> None:
    obstacles = []
    for name, layout in tables.items():
        added = [f"column {c}" for c in columns_of(database, schema, name) if c not in layout.types]
        obstacles += [f"{name}: {words}" for words in attachments(database, schema, name) + added]
    if obstacles:
        raise CannotRun(
            "this package reshapes or removes tables, and these, which ridescore did not create, "
            "would go with them:\n"
            + "".join(f"  {plain(obstacle)}\n" for obstacle in obstacles)
            + "Nothing was changed. Drop them, load and make them again, or use another --schema."
        )
    database.execute(sql.SQL("DROP TABLE {}").format(names_sql(tables, schema)))
