"""Bring a schema's tables from the last load to a new package."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import psycopg
import tenacity
from psycopg import sql

from data_package.descriptor import Descriptor
from data_package.postgres.catalog import Relation, Schema
from data_package.postgres.ddl import TableLayout, names_sql
from data_package.postgres.load_history import LOAD_HISTORY
from data_package.postgres.table import RowCounts, SqlTable
from data_package.postgres.views import View, drop_views, restore_views
from ridescore_core import CannotRun, counted, printable

LOCK_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class TableChanges:
    """What a load did to each table, by the table's name."""

    created: list[str]
    dropped: list[str]
    """The dropped tables, including those that were then created again."""
    added_columns: dict[str, list[str]]
    row_counts: dict[str, RowCounts]
    views: list[View]
    """The users' views that were dropped and restored."""
    altered: bool
    """Whether any table's definition changed."""
    frozen: bool
    """Whether the rows were frozen, so that readers with older snapshots see them."""

    @property
    def has_changes(self) -> bool:
        return self.altered or any(map(any, self.row_counts.values()))

    def lines(self, package: Descriptor) -> Iterator[str]:
        """Yield a line for each table and view, which says what the load did to it."""
        for resource in package.resources:
            name = resource.name
            if name in self.created:
                done = ["table made anew" if name in self.dropped else "table created"]
            else:
                counts = self.row_counts[name]._asdict()
                done = [f"column {column} added" for column in self.added_columns[name]]
                done += [f"{n:,} {verb}" for verb, n in counts.items() if n]
            yield f"{name}: {counted(resource.rows, 'row')} ({', '.join(done) or 'unchanged'})"
        yield from (f"{name}: table dropped" for name in self.dropped if name not in self.created)
        yield from (f"{view.label}: made anew" for view in self.views)


def replace_tables(
    schema: Schema, before: Mapping[str, TableLayout], after: Mapping[str, SqlTable]
) -> TableChanges:
    """Update the rows of each table that keeps its key and columns, and recreate the others."""
    altering = before != {name: table.layout for name, table in after.items()}
    if not altering and any(layout.constraints for layout in before.values()):
        # Where rows trade their unique values, the constraints must go while the rows change.
        with suppress(psycopg.errors.UniqueViolation), schema.database.transaction():
            return _replace_tables(schema, before, after, altering)
        altering = True
    return _replace_tables(schema, before, after, altering)


def _replace_tables(
    schema: Schema, before: Mapping[str, TableLayout], after: Mapping[str, SqlTable], altering: bool
) -> TableChanges:
    database = schema.database
    kept = [n for n in before if n in after and after[n].layout.extends(before[n])]
    created = [name for name in after if name not in kept]
    dropped = [name for name in before if name not in kept]
    added = {n: [c for c in after[n].layout.types if c not in before[n].types] for n in kept}

    views = _lock_out_readers(schema, before, dropped) if altering and before else []
    for kind, name in product(("reference", "rule"), before if altering else ()):
        schema[name].drop_constraints(kind)
    access = {name: schema[name].access() for name in created if name in before}
    obstacles = {name: _attached(schema[name], before[name]) for name in dropped}
    for name in kept:
        existing = set(added[name]) & set(schema[name].columns())
        obstacles[name] = [f"column {c}, whose name the package now uses" for c in sorted(existing)]
    _refuse_if_blocked(_by_table(obstacles))
    if dropped:
        database.execute(sql.SQL("DROP TABLE {}").format(names_sql(dropped, schema.name)))

    for name in created:
        after[name].create()
    for name in kept:
        after[name].add_columns(added[name])
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    row_counts = {name: after[name].update_rows(before[name]) for name in kept}
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for name in kept:
        after[name].add_not_nulls(before[name])
    is_new_shape = bool(created) or any(added.values())
    frozen = is_new_shape and _freeze(schema, row_counts, required=bool(created))
    for table in after.values() if altering else ():
        table.add_constraints()
    for table in after.values():
        if altering:
            table.add_foreign_keys()
        table.comment()
    for name, earlier in access.items():
        schema[name].set_access(earlier)
    _refuse_if_blocked(restore_views(views))
    return TableChanges(created, dropped, added, row_counts, views, altering, frozen)


def _freeze(schema: Schema, row_counts: Mapping[str, RowCounts], required: bool) -> bool:
    """Make the updated tables' rows visible to readers whose snapshot is older than the load.

    Such a reader must see one version in every table, and a new table has no old rows, so a new
    table makes this `required`. If tables only gained columns, it is skipped where the users'
    triggers or foreign keys are in the way. Returns whether it was done.
    """
    dependents = {name: schema[name].triggers_and_foreign_keys() for name in row_counts}
    obstacles = _by_table({name: dependents[name] for name in row_counts if any(row_counts[name])})
    if obstacles and not required:
        return False
    _refuse_if_blocked(obstacles)
    for name in row_counts:
        if not dependents[name]:
            schema[name].freeze_rows()
    return True


def _lock_out_readers(
    schema: Schema, tables: Collection[str], dropped: Collection[str]
) -> list[View]:
    """Lock all the tables and drop the views on those to be dropped, in short, repeated tries.

    Waiting with some of the locks taken would queue new readers and could deadlock with old ones.
    """
    database, names = schema.database, names_sql([*tables, LOAD_HISTORY], schema.name)

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(psycopg.errors.LockNotAvailable),
        stop=tenacity.stop_after_delay(LOCK_TIMEOUT_SECONDS),
        wait=tenacity.wait_fixed(0.2),
    )
    def take() -> list[View]:
        with database.transaction():
            database.execute("SET LOCAL lock_timeout = '150ms'")
            views = drop_views(schema, dropped)
            database.execute(sql.SQL("LOCK TABLE {}").format(names))
            database.execute("SET LOCAL lock_timeout TO DEFAULT")
        return views

    try:
        return take()
    except tenacity.RetryError:
        raise CannotRun(
            f"this package alters tables that other sessions kept in use for "
            f"{LOCK_TIMEOUT_SECONDS} s: end their transactions and load again. Nothing was changed"
        ) from None


def _attached(table: Relation, layout: TableLayout) -> list[str]:
    return table.attachments() + [f"column {c}" for c in table.columns() if c not in layout.types]


def _by_table(obstacles: Mapping[str, list[str]]) -> list[str]:
    return [f"{name}: {label}" for name, found in obstacles.items() for label in found]


def _refuse_if_blocked(obstacles: list[str]) -> None:
    """Raise an error if any of the users' objects depend on the old shape, and list them."""
    if obstacles:
        raise CannotRun(
            "this package gives tables a new shape, and these, which ridescore did not create, "
            "depend on the old one:\n"
            + "".join(f"  {printable(line)}\n" for line in obstacles)
            + "Nothing was changed. Drop them, load and make them again, or use another --schema."
        )
