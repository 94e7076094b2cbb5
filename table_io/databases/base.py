"""`Database`, which runs queries, and `DatabaseTable`, a `Table` that says where it is stored."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ridescore_core import CannotRun, Unavailable, first_few, sql_name
from table_io.spool import spooled
from table_io.table import Table

Name = tuple[str, ...]
"""A table's name after those of its schema and catalogue, where they are given."""
Batches = Generator[pa.RecordBatch, None, None]

_NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|[^."`]+'


class Column(NamedTuple):
    """A column of a database table."""

    field: pa.Field
    declared: str
    """The database's own name for the column's type."""
    sql: str
    """The expression that gives its values in the field's type."""


@dataclass(frozen=True, kw_only=True)
class DatabaseTable(Table):
    """A table or view. Each pass over its rows is a query."""

    database: "Database"
    name: Name
    columns: Mapping[str, Column]

    @property
    def quoted_name(self) -> str:
        return self.database.quote(*self.name)

    @property
    def location(self) -> str:
        """Its name and its database, as they may be shown."""
        return f"{'.'.join(self.name)} in {self.database}"

    def count_rows(self) -> int:
        return int(self.database.query(f"SELECT count(*) FROM {self.quoted_name}")[0][0].as_py())

    def copied(self) -> Table:
        """Read the rows once, into temporary files, for work that makes many passes over them."""
        return self.with_parts(spooled(self.schema, self.batches()))

    def select(self, columns: Sequence[str] | None = None) -> str:
        """Return the query that gives the named columns, or all, in the types of `schema`."""
        names = self.columns if columns is None else columns
        values = (f"{self.columns[name].sql} AS {self.database.quote(name)}" for name in names)
        return f"SELECT {', '.join(values)} FROM {self.quoted_name}"


@dataclass(frozen=True)
class Database(ABC):
    """A database, to which each query makes a read-only connection and then closes it."""

    shown_url: str
    """The URL without its secrets."""
    dialect: str
    """The name of its SQL dialect in sqlglot."""
    secrets: tuple[str, ...] = field(default=(), repr=False, kw_only=True)

    def __str__(self) -> str:
        return self.shown_url

    @abstractmethod
    def batches(self, sql: str, schema: pa.Schema | None = None) -> Batches:
        """Stream a query's rows in at least one batch, in the types of `schema` if it is given."""

    @abstractmethod
    def table_names(self) -> list[tuple[str, str]]:
        """Return the schema and the name of each table and view."""

    @abstractmethod
    def primary_key(self, name: Name) -> tuple[str, ...]:
        """Return the columns of a table's primary key, if it has one."""

    @abstractmethod
    def _defaults(self) -> tuple[str, Sequence[str]]:
        """Return the catalogue's name, and the schemas in which a bare name is looked for."""

    @abstractmethod
    def _columns(self, name: Name) -> tuple[list[Column], dict[str, str | None]]:
        """Return a table's columns, and the CRS of each that holds geometry."""

    def query(self, sql: str, schema: pa.Schema | None = None) -> pa.Table:
        """Return all of a query's rows, in the types of `schema` if it is given."""
        return pa.Table.from_batches(list(self.batches(sql, schema)))

    def quote(self, *name: str) -> str:
        """Return a name of one or more parts as SQL."""
        return ".".join(map(sql_name, name))

    def table(self, name: str | Name) -> DatabaseTable:
        """Open a table by its name, such as `mart.permits`, without reading its rows."""
        found = self._find(split_name(name) if isinstance(name, str) else name)
        listed, geometry = self._columns(found)
        columns = {column.field.name: column for column in listed}

        def part(names: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
            chosen = list(columns if names is None else dict.fromkeys(names or list(columns)[:1]))
            schema = pa.schema(columns[each].field for each in chosen)
            for batch in filter(len, self.batches(table.select(chosen), schema)):
                yield batch if names is None else batch.select(list(names))

        schema = pa.schema(column.field for column in listed)
        table = DatabaseTable(schema, [part], geometry, database=self, name=found, columns=columns)
        return table

    def default_schema(self) -> str:
        return next(iter(self._defaults()[1]), "")

    def dump(
        self, name: Name, key: Sequence[str], path: Path, rows: int, size: int, seconds: float
    ) -> None:
        """Write a table for `read_dump`, in an order that is the same for the same rows.

        It is cut at a number of `rows` or a `size` in bytes. Only PostgreSQL keeps to `seconds`.
        """
        from table_io.databases.dumps import write_parquet_dump

        table = self.table(name)
        order = ", ".join(map(self.quote, key)) or self._order_of(table)
        schema = pa.schema(
            column.field.with_metadata({"declared": column.declared})
            if table.type_of(name) in ("decimal", "timestamp", "json")
            else column.field
            for name, column in table.columns.items()
        )
        batches = self.batches(f"{table.select()} ORDER BY {order} LIMIT {rows}", schema)
        with closing(batches):
            write_parquet_dump(path, Table(schema, [lambda _: batches], table.geometry), size)

    def _order_of(self, table: DatabaseTable) -> str:
        """Return what to sort a table by when it has no key."""
        kinds = map(table.type_of, table.columns)
        return ", ".join(str(i) for i, kind in enumerate(kinds, 1) if kind != "json") or "1"

    def _find(self, name: Name) -> Name:
        """Return the one table that a name can mean. Case matters only where two differ by it."""
        catalogue, default_schemas = self._defaults()
        *qualifiers, last = name
        if len(qualifiers) == 2 and qualifiers.pop(0).lower() != catalogue.lower():
            raise Unavailable(f"{'.'.join(name)} is in another database than {self}")
        alike = [each for each in self.table_names() if each[1].lower() == last.lower()]
        for schema in qualifiers or default_schemas:
            if found := [each for each in alike if each[0].lower() == schema.lower()]:
                found = [(schema, last)] if (schema, last) in found else found
                break
        else:
            found = [] if qualifiers else alike
        if len(found) == 1:
            return found[0]
        others = ", ".join(first_few([".".join(each) for each in alike], 5))
        raise Unavailable(
            f"{self} has no table {'.'.join(name)}" + (f", but it has {others}" if others else "")
        )

    @contextmanager
    def _reporting(self, *errors: type[Exception]) -> Iterator[None]:
        """Turn a driver's errors into one that holds no secret."""
        try:
            yield
        except errors as error:
            cause = str(getattr(error, "orig", None) or error).strip()
            for secret in self.secrets:
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
            failure = CannotRun(f"{self}: {cause.splitlines()[0] if cause else type(error)}")
            try:
                raise failure from None
            finally:
                failure.__context__ = None  # Dagster shows even a suppressed context.


def split_name(text: str) -> Name:
    """Return the parts of a name such as `mart."Permits"`, without their quotes."""
    if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", text):
        raise CannotRun(f"{text!r} is not a table's name such as SCHEMA.TABLE")
    parts = re.findall(_NAME_PART, text)
    return tuple(part[1:-1].replace('""', '"') if part[0] in '"`' else part for part in parts)
