"""Create one dataset's table, update its rows, and add its foreign keys and comments."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv
from psycopg import sql

from data_package.dataset import Dataset, Fields
from data_package.postgres.catalog import OUR_PREFIX, Relation, Schema
from data_package.postgres.ddl import TableLayout, names_sql
from ridescore_core import CannotRun, printable
from table_io import Table

ROWS_AT_ONCE = 4096


class RowCounts(NamedTuple):
    inserted: int = 0
    updated: int = 0
    deleted: int = 0


@dataclass(frozen=True)
class SqlTable:
    """A dataset with the definition of its table in a schema."""

    schema: Schema
    dataset: Dataset
    layout: TableLayout

    def create(self) -> None:
        """Create and fill the table, and then index it, which is the faster order."""
        self._run("CREATE TABLE {table} ({})", self.layout.columns_sql())
        self._set_required(self.layout.required, "SET")
        _copy_rows(self._table, self.dataset.rows, freeze=True)
        if self.layout.key:
            self._run("ALTER TABLE {table} ADD PRIMARY KEY ({})", names_sql(self.layout.key))
        self._index_shapes(self.layout.types)

    def add_columns(self, names: Collection[str]) -> None:
        for name in names:
            kind = sql.SQL(self.layout.types[name])
            self._run("ALTER TABLE {table} ADD {} {}", sql.Identifier(name), kind)
        self._index_shapes(names)

    def update_rows(self, before: TableLayout) -> RowCounts:
        """Change only the rows that differ, in place.

        TRUNCATE would block readers and show older snapshots an empty table, and deleting every
        row would break or cascade through the users' foreign keys.
        """
        self._set_required(before.required - self.layout.required, "DROP")
        # The server's errors then name the dataset, and a user's trigger never finds this table.
        incoming = Schema(self.schema.database, "pg_temp")[f"{self.dataset.name} (incoming)"]
        incoming.run("CREATE TABLE {table} ({})", self.layout.columns_sql())
        _copy_rows(incoming, self.dataset.rows)
        row_counts = self._merge(incoming) if self.layout.key else self._refill(incoming)
        incoming.run("DROP TABLE {table}")
        return row_counts

    def _merge(self, incoming: Relation) -> RowCounts:
        key, names = self.layout.key, self.layout.types
        parts = {
            "incoming": incoming.name,
            "matches": sql.SQL("({}) = ({})").format(names_sql(key, "ours"), names_sql(key, "new")),
            "columns": names_sql(names),
            "old_values": names_sql(names, "ours"),
            "new_values": names_sql(names, "new"),
        }
        gone = sql.SQL("NOT EXISTS (SELECT FROM {incoming} new WHERE {matches})").format(**parts)
        deleted = self._delete(gone)
        updated = self._run(
            """UPDATE {table} ours SET ({columns}) = ROW({new_values}) FROM {incoming} new
               WHERE {matches} AND record_image_ne(ROW({old_values}), ROW({new_values}))""",
            **parts,
        )
        inserted = self._run(
            """INSERT INTO {table} ({columns}) SELECT {columns} FROM {incoming} new
               WHERE NOT EXISTS (SELECT FROM {table} ours WHERE {matches})""",
            **parts,
        )
        return RowCounts(inserted, updated, deleted)

    def _refill(self, incoming: Relation) -> RowCounts:
        """Replace all rows of a table that has no key, unless they are all unchanged."""
        parts = {"incoming": incoming.name, "columns": names_sql(self.layout.types)}
        if not self._run(
            """SELECT FROM (SELECT ROW({columns})::text AS row, 1 AS side FROM {table}
                            UNION ALL SELECT ROW({columns})::text, -1 FROM {incoming}) sides
               GROUP BY row HAVING sum(side) <> 0 LIMIT 1""",
            **parts,
        ):
            return RowCounts()
        deleted = self._delete(sql.SQL("true"))
        inserted = self._run("INSERT INTO {table} ({columns}) TABLE {incoming}", **parts)
        return RowCounts(inserted, deleted=deleted)

    def add_not_nulls(self, before: TableLayout) -> None:
        self._set_required(self.layout.required - before.required, "SET")

    def add_constraints(self) -> None:
        for constraint in sorted(self.layout.constraints):
            self._run(
                "ALTER TABLE {table} ADD CONSTRAINT {} {}", _new_name("rule"), sql.SQL(constraint)
            )

    def add_foreign_keys(self) -> None:
        """Add the foreign keys as deferrable, so that later loads can update in any order."""
        for columns, other, *to in sorted(self.layout.references):
            self._run(
                "ALTER TABLE {table} ADD CONSTRAINT {} FOREIGN KEY ({}) REFERENCES {}{} DEFERRABLE",
                _new_name("reference"),
                names_sql(columns),
                self.schema[other].name,
                sql.SQL(" ({})").format(names_sql(to[0])) if to else sql.SQL(""),
            )
            if columns != self.layout.key[: len(columns)]:
                index = _new_name("reference")
                self._run("CREATE INDEX {} ON {table} ({})", index, names_sql(columns))

    def comment(self) -> None:
        fields = self.dataset.documented_fields
        about = "\n\n".join(fields[field] for field in ("title", "description") if field in fields)
        self._run("COMMENT ON TABLE {table} IS {}", about)
        for name, fields in self.dataset.documented_columns.items():
            self._run("COMMENT ON COLUMN {table}.{} IS {}", sql.Identifier(name), _comment(fields))

    @property
    def _table(self) -> Relation:
        return self.schema[self.dataset.name]

    def _run(self, statement: str, *parts: object, **named: object) -> int:
        """Execute a statement on the table, and return how many rows it found or changed."""
        return self._table.run(statement, *parts, **named).rowcount

    def _index_shapes(self, names: Collection[str]) -> None:
        for column in self.dataset.columns:
            if column.type == "geometry" and column.name in names:
                index, indexed = _new_name("spatial"), sql.Identifier(column.name)
                self._run("CREATE INDEX {} ON {table} USING gist ({})", index, indexed)

    def _set_required(self, columns: frozenset[str], verb: str) -> None:
        for name in columns:
            self._run(
                "ALTER TABLE {table} ALTER {} {} NOT NULL", sql.Identifier(name), sql.SQL(verb)
            )

    def _delete(self, gone: sql.Composable) -> int:
        """Delete the rows that match, but refuse if that would cascade into a user's table."""
        for name, table, refers in self._table.cascades():
            query = "SELECT FROM {} own JOIN {table} ours ON {} WHERE {} LIMIT 1"
            if self._run(query, sql.SQL(table), sql.SQL(refers), gone):
                raise CannotRun(
                    printable(
                        f"table {table} refers to rows that have left {self.dataset.name}, "
                        f"and its foreign key {name} would delete or alter its own rows: "
                        "move or delete those rows and load again. Nothing was changed"
                    )
                )
        return self._run("DELETE FROM {table} ours WHERE {}", gone)


def _new_name(kind: str) -> sql.Identifier:
    """Return a name with our prefix. It is random, since a renamed table keeps its old names."""
    return sql.Identifier(f"{OUR_PREFIX}{kind}:{secrets.token_hex(6)}")


def _comment(fields: Fields) -> str:
    lines = [fields.get("description")]
    lines += [
        f"{field.title()}: {fields[field]}" for field in ("unit", "source") if field in fields
    ]
    lines += [
        f"{value}: {meaning}" if meaning else value
        for value, meaning in fields.get("values", {}).items()
    ]
    return "\n".join(filter(None, lines))


def _copy_rows(table: Relation, rows: Table, freeze: bool = False) -> None:
    """Copy rows into a table. `freeze` works only on a table created in this transaction.

    A reader whose snapshot is older than a new table finds it empty, unless its rows are frozen.
    """
    command = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv, FREEZE {})")
    # Arrow quotes all text and writes a null as nothing, which is just how COPY tells them apart.
    options = pyarrow.csv.WriteOptions(include_header=False)
    names = rows.schema.names
    slices = (
        b.slice(n, ROWS_AT_ONCE) for b in rows.batches() for n in range(0, len(b), ROWS_AT_ONCE)
    )
    with table.database.cursor().copy(command.format(table.name, names_sql(names), freeze)) as copy:
        for batch in slices:
            columns = [_hex(c) if c.type == pa.large_binary() else c for c in batch.columns]
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(pa.record_batch(columns, names), text, options)
            copy.write(text.getvalue().to_pybytes())


def _hex(wkb: pa.LargeBinaryArray) -> pa.Array:
    """Encode WKB as hexadecimal text, which PostGIS reads and gives the column's SRID."""
    return pa.array([value and value.hex() for value in wkb.to_pylist()], pa.string())
