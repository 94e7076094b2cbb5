"""Bring a schema's tables from the last load to a new package."""

from collections.abc import Collection, Mapping

import psycopg
import tenacity
from psycopg import sql

from data_package.postgres import catalog
from data_package.postgres.connection import Database
from data_package.postgres.copy_stream import freeze_rows
from data_package.postgres.layout import Layout, names_sql
from data_package.postgres.ledger import LEDGER
from data_package.postgres.table import SqlTable
from table_io.errors import CannotRun
from table_io.printable import printable

PATIENCE_SECONDS = 60


def replace_tables(
    database: Database, schema: str, before: Mapping[str, Layout], after: Mapping[str, SqlTable]
) -> bool:
    """Refresh each table that keeps its shape, and make the others anew. Whether any was made.

    A new table has no old rows to show to a reader whose snapshot is older than the load. So that
    such a reader meets one version in every table, the refreshed ones are then frozen too.
    """
    altering = before != {name: table.layout for name, table in after.items()}
    if altering and before:
        _lock_out_readers(database, schema, [*before, LEDGER])
        for name in before:
            _unlink(database, schema, name)
    kept = [n for n in before if n in after and after[n].layout.has_shape_of(before[n])]
    made = [name for name in after if name not in kept]
    access = {name: catalog.access_to(database, schema, name) for name in made if name in before}
    if dropped := [name for name in before if name not in kept]:
        _stop_for({name: _attached(database, schema, name, before[name]) for name in dropped})
        database.execute(sql.SQL("DROP TABLE {}").format(names_sql(dropped, schema)))

    for name in made:
        after[name].create()
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    changed = [name for name in kept if after[name].refresh(before[name])]
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name in kept:
        after[name].tighten(before[name])
    if made:
        watchers = {name: catalog.watchers(database, schema, name) for name in kept}
        _stop_for({name: watchers[name] for name in changed})
        for name in kept:
            if not watchers[name]:
                freeze_rows(database, sql.Identifier(schema, name))
    for table in after.values():
        if altering:
            table.link()
        table.comment()
    for name, earlier in access.items():
        after[name].give(earlier)
    return bool(made)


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
    constraints, indexes = catalog.our_links(database, schema, name)
    for constraint in constraints:
        statement = sql.SQL("ALTER TABLE {} DROP CONSTRAINT {}")
        database.execute(statement.format(sql.Identifier(schema, name), sql.Identifier(constraint)))
    for index in indexes:
        database.execute(sql.SQL("DROP INDEX {}").format(sql.Identifier(schema, index)))


def _attached(database: Database, schema: str, name: str, layout: Layout) -> list[str]:
    added = [c for c in catalog.columns_of(database, schema, name) if c not in layout.types]
    return catalog.attachments(database, schema, name) + [f"column {c}" for c in added]


def _stop_for(obstacles: Mapping[str, list[str]]) -> None:
    """By table, what users have attached to it and a rewrite would lose or upset."""
    lines = [printable(f"{name}: {words}") for name, found in obstacles.items() for words in found]
    if lines:
        raise CannotRun(
            "this package's new shape replaces tables, and these, which ridescore did not create, "
            "depend on them:\n"
            + "".join(f"  {line}\n" for line in lines)
            + "Nothing was changed. Drop them, load and make them again, or use another --schema."
        )
