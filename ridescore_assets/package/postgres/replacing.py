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
    """Tables are refreshed in place, unless one of them changes shape or leaves.

    Then each is dropped and made anew, so that a reader meets one version in all of them. Only
    those that keep their shape and carry something of the users' are spared.
    """
    altering = before != {name: table.layout for name, table in after.items()}
    if altering and before:
        _lock_out_readers(database, schema, before)
        for name in before:
            _unlink(database, schema, name)
    kept = [n for n in before if n in after and after[n].layout.has_shape_of(before[n])]
    access = {}
    if len(kept) < len(before):
        attached = {name: _attached(database, schema, name, before[name]) for name in before}
        kept = [name for name in kept if attached[name]]
        dropped = {name: attached[name] for name in before if name not in kept}
        access = {name: access_to(database, schema, name) for name in dropped if name in after}
        _drop(database, schema, dropped)

    for name, table in after.items():
        if name not in kept:
            table.create()
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    for name in kept:
        after[name].refresh(before[name])
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name in kept:
        after[name].tighten(before[name])
    for table in after.values():
        if altering:
            table.link()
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


def _attached(database: Database, schema: str, name: str, layout: Layout) -> list[str]:
    added = [f"column {c}" for c in columns_of(database, schema, name) if c not in layout.types]
    return attachments(database, schema, name) + added


def _drop(database: Database, schema: str, tables: Mapping[str, list[str]]) -> None:
    """Each table comes with what users have attached to it."""
    obstacles = [f"{name}: {words}" for name, attached in tables.items() for words in attached]
    if obstacles:
        raise CannotRun(
            "this package reshapes or removes tables, and these, which ridescore did not create, "
            "would go with them:\n"
            + "".join(f"  {plain(obstacle)}\n" for obstacle in obstacles)
            + "Nothing was changed. Drop them, load and make them again, or use another --schema."
        )
    database.execute(sql.SQL("DROP TABLE {}").format(names_sql(tables, schema)))
