"""Bring a schema's tables from the last load to a new package."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import psycopg
import tenacity
from psycopg import sql

from data_package.postgres.catalog import Relation, Schema
from data_package.postgres.copy_stream import freeze_rows
from data_package.postgres.ddl import TableLayout, names_sql
from data_package.postgres.load_history import LEDGER
from data_package.postgres.table import Refreshed, SqlTable
from data_package.postgres.views import View, restore, set_aside
from ridescore_core import CannotRun, printable

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Replaced:
    """What became of each table, by its name."""

    made: list[str]
    dropped: list[str]
    """With those that were then made anew."""
    added_columns: dict[str, list[str]]
    refreshed: dict[str, Refreshed]
    views: list[View]
    """Each was dropped and restored."""
    altered: bool
    frozen: bool

    @property
    def anything(self) -> bool:
        return self.altered or any(map(any, self.refreshed.values()))


def replace_tables(
    schema: Schema, before: Mapping[str, TableLayout], after: Mapping[str, SqlTable]
) -> Replaced:
    """Refresh each table that keeps its key and columns, and make the others anew."""
    database = schema.database
    altering = before != {name: table.layout for name, table in after.items()}
    kept = [n for n in before if n in after and after[n].layout.extends(before[n])]
    made = [name for name in after if name not in kept]
    dropped = [name for name in before if name not in kept]
    added = {n: [c for c in after[n].layout.types if c not in before[n].types] for n in kept}

    views = _lock_out_readers(schema, before, dropped) if altering and before else []
    for name in before if altering else ():
        schema[name].unlink()
    access = {name: schema[name].access() for name in made if name in before}
    obstacles = {name: _attached(schema[name], before[name]) for name in dropped}
    for name in kept:
        taken = set(added[name]) & set(schema[name].columns())
        obstacles[name] = [f"column {c}, whose name the package now uses" for c in sorted(taken)]
    _stop_for(_by_table(obstacles))
    if dropped:
        database.execute(sql.SQL("DROP TABLE {}").format(names_sql(dropped, schema.name)))

    for name in made:
        after[name].create()
    for name in kept:
        after[name].add_columns(added[name])
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    refreshed = {name: after[name].refresh(before[name]) for name in kept}
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name in kept:
        after[name].tighten(before[name])
    is_new_shape = bool(made) or any(added.values())
    frozen = is_new_shape and _freeze(schema, refreshed, must=bool(made))
    for table in after.values():
        if altering:
            table.link()
        table.comment()
    for name, earlier in access.items():
        schema[name].give(earlier)
    _stop_for(restore(views))
    return Replaced(made, dropped, added, refreshed, views, altering, frozen)


def _freeze(schema: Schema, refreshed: Mapping[str, Refreshed], must: bool) -> bool:
    """Show the refreshed tables' new rows even to a reader whose snapshot is older than the load.

    A new table has no old rows to show to such a reader, who must meet one version in every table.
    A table that only gained columns has, so there the users' triggers and keys need stop nothing.
    """
    watchers = {name: schema[name].watchers() for name in refreshed}
    obstacles = _by_table({name: watchers[name] for name in refreshed if any(refreshed[name])})
    if obstacles and not must:
        return False
    _stop_for(obstacles)
    for name in refreshed:
        if not watchers[name]:
            freeze_rows(schema[name])
    return True


def _lock_out_readers(
    schema: Schema, tables: Collection[str], dropped: Collection[str]
) -> list[View]:
    """Take every table, and the views on those that will be dropped, or none, in short tries.

    To wait while holding some would queue new readers behind us and could deadlock with old ones.
    """
    database, names = schema.database, names_sql([*tables, LEDGER], schema.name)

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(psycopg.errors.LockNotAvailable),
        stop=tenacity.stop_after_delay(PATIENCE_SECONDS),
        wait=tenacity.wait_fixed(0.2),
    )
    def take() -> list[View]:
        with database.transaction():
            database.execute("SET LOCAL lock_timeout = '150ms'")
            views = set_aside(schema, dropped)
            database.execute(sql.SQL("LOCK TABLE {}").format(names))
            database.execute("SET LOCAL lock_timeout TO DEFAULT")
        return views

    try:
        return take()
    except tenacity.RetryError:
        raise CannotRun(
            f"this package alters tables that other sessions kept in use for {PATIENCE_SECONDS} s: "
            "end their transactions and load again. Nothing was changed"
        ) from None


def _attached(table: Relation, layout: TableLayout) -> list[str]:
    return table.attachments() + [f"column {c}" for c in table.columns() if c not in layout.types]


def _by_table(obstacles: Mapping[str, list[str]]) -> list[str]:
    return [f"{name}: {words}" for name, found in obstacles.items() for words in found]


def _stop_for(obstacles: list[str]) -> None:
    """In words, what users have attached to the tables and the new shape would lose or upset."""
    if obstacles:
        raise CannotRun(
            "this package gives tables a new shape, and these, which ridescore did not create, "
            "depend on the old one:\n"
            + "".join(f"  {printable(line)}\n" for line in obstacles)
            + "Nothing was changed. Drop them, load and make them again, or use another --schema."
        )
