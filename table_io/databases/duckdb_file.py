"""A DuckDB file, which is open only while a query runs."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow as pa

from ridescore_core import CannotRun, Unavailable, private_duckdb, sql_text
from table_io.databases.base import Batches, Column, Database, DatabaseTable, Name
from table_io.frames import geometry_columns

LOCK_SECONDS = 60
"""How long to wait for another process, such as a step that runs beside ours, to stop writing."""
_BATCH_ROWS = 122_880
_READ_AS_TEXT = ("ENUM", "UUID", "TIME WITH TIME ZONE")
_STREAM_LIMITS = {"memory_limit": "512MB", "threads": "2"}
"""Without them DuckDB keeps each block that it has read, up to most of the machine's memory."""


@dataclass(frozen=True)
class DuckDBFile(Database):
    path: Path
    is_limited: bool = True
    """Whether it keeps to the limits of a stream."""

    def query(self, sql: str, schema: pa.Schema | None = None) -> pa.Table:
        return Database.query(replace(self, is_limited=False), sql, schema)

    def batches(self, sql: str, schema: pa.Schema | None = None) -> Batches:
        with self._connection() as connection, connection.sql(sql).arrow(_BATCH_ROWS) as reader:
            yield pa.RecordBatch.from_pylist([], schema or reader.schema)
            for batch in reader:
                yield batch.rename_columns(schema.names).cast(schema) if schema else batch

    def table_names(self) -> list[tuple[str, str]]:
        listed = "SELECT table_schema, table_name FROM information_schema.tables ORDER BY ALL"
        with self._connection() as connection:
            return connection.execute(listed).fetchall()

    def primary_key(self, name: Name) -> tuple[str, ...]:
        with self._connection() as connection:
            columns = connection.sql(f"DESCRIBE {self.quote(*name)}").fetchall()
        return tuple(column for column, _, _, key, *_ in columns if key == "PRI")

    def _order_of(self, table: DatabaseTable) -> str:
        return f"md5(CAST(row({', '.join(map(self.quote, table.columns))}) AS VARCHAR))"

    def _defaults(self) -> tuple[str, Sequence[str]]:
        name = self.path.name.lstrip(".").partition(".")[0]  # as DuckDB names it, and views too
        return name + "_db" * (name in ("main", "memory", "system", "temp")), ["main"]

    def _columns(self, name: Name) -> tuple[list[Column], dict[str, str | None]]:
        with self._connection() as connection:
            empty = connection.sql(f"FROM {self.quote(*name)} LIMIT 0")
            schema, types = pa.table(empty).schema, list(map(str, empty.types))
        columns = []
        for field, declared in zip(schema, types, strict=True):
            kind, sql = field.type, self.quote(field.name)
            if declared == "JSON":
                kind = pa.json_()
            elif not pa.types.is_nested(kind) and declared.partition("(")[0] in _READ_AS_TEXT:
                kind, sql = pa.string(), f"CAST({sql} AS VARCHAR)"
            columns.append(Column(pa.field(field.name, kind), declared, sql))
        return columns, geometry_columns(schema)

    @contextmanager
    def _connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Yield a private instance, whose settings cannot clash with the user's connections."""
        if not self.path.is_file():
            raise Unavailable(f"{self.path}: no such file")
        limits = _STREAM_LIMITS if self.is_limited else {}
        with (
            self._reporting(duckdb.Error, OSError, pa.ArrowException),
            private_duckdb(autoload_known_extensions=True, **limits) as connection,  # for its views
        ):
            self._attach(connection)
            yield connection

    def _attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        path, catalogue = sql_text(self.path), self.quote(self._defaults()[0])
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                connection.execute(f"ATTACH {path} AS {catalogue} (READ_ONLY); USE {catalogue}")
                return
            except duckdb.Error as error:
                cause = str(error).replace(str(self.path), "")
                if "file handle conflict" in cause:
                    raise CannotRun(
                        f"{self} is open for writing in this process: close that connection first"
                    ) from None
                if "set lock" not in cause or time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
