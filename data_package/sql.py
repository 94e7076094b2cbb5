"""Query datasets in DuckDB, which keeps within a memory limit by spilling to disk.

Columns get aliases in SQL, so that no name from the data is ever part of a query.
"""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from data_package.limits import current_limits
from data_package.staging import StagedTable, staged
from ridescore_core import private_duckdb, sql_text
from table_io import Table, decimal_text

Connection = duckdb.DuckDBPyConnection

_BATCH_CELLS = 4_000_000
_MAX_DECIMAL_DIGITS = 38


@contextmanager
def connect() -> Iterator[Connection]:
    """Yield an empty database, within the current limits."""
    limits = current_limits()
    with private_duckdb(
        memory_limit=f"{limits.megabytes}MB", threads=limits.threads, arrow_large_buffer_size=True
    ) as database:
        yield database.execute(
            "SET enable_geoparquet_conversion = false; SET enable_external_file_cache = false"
        )


def parquet_scan(path: Path) -> str:
    pattern = sql_text(glob.escape(str(path.absolute())))
    # Parquet's statistics leave NaN out, so by default DuckDB takes `isnan` to be false.
    return f"read_parquet({pattern}, hive_partitioning = false, can_have_nan = true)"


def query_reader(database: Connection, query: str) -> pa.RecordBatchReader:
    result = database.sql(query)
    rows = min(current_limits().batch_rows, _BATCH_CELLS // len(result.columns))
    return result.to_arrow_reader(rows)


def query_batches(database: Connection, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Stream a query's result, with its columns given the schema's names and types."""
    for batch in query_reader(database, query):
        yield pa.record_batch(list(map(_from_sql, batch.columns, schema.types)), schema=schema)


@dataclass(frozen=True)
class SqlRows:
    """A dataset's canonical rows as DuckDB reads them.

    Timestamps are in UTC with no zone. A time of day is a number of nanoseconds, and a decimal of
    more than 38 digits is text, since DuckDB has no exact type for those.
    """

    source: StagedTable
    schema: pa.Schema

    @classmethod
    def of(cls, stored: Table, rows: Table) -> Self:
        """Read the stored file itself if DuckDB reads it exactly, and else a converted copy."""
        if isinstance(stored, StagedTable) and all(
            _is_read_exactly(stored.schema.field(each.name).type, each.type) for each in rows.schema
        ):
            return cls(stored, rows.schema)
        return cls(staged(rows.converted(lambda _, values: for_sql(values))), rows.schema)

    def select(self, aliases: Mapping[str, str]) -> str:
        """Return a query for the rows in their stored order, with an alias for each column."""
        names = pq.read_schema(self.source.parquet).names
        stored = {name: f"s{n}" for n, name in enumerate(names)}
        columns = ", ".join(
            f"{_normalized(stored[name], self.source.schema.field(name).type, self._type(name))}"
            f" AS {alias}"
            for name, alias in aliases.items()
        )
        scan = parquet_scan(self.source.parquet)
        return f"SELECT {columns} FROM {scan} AS stored({', '.join(stored.values())})"

    def sorted(self, columns: Sequence[str], by: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Stream some columns, with the rows in ascending order and nulls last."""
        aliases = {name: f"c{n}" for n, name in enumerate(columns)}
        order = ", ".join(f"{_sort_key(aliases[name], self._type(name))} NULLS LAST" for name in by)
        query = f"FROM ({self.select(aliases)}) ORDER BY {order}"
        with connect() as database:
            yield from query_batches(database, query, pa.schema(map(self.schema.field, columns)))

    def _type(self, name: str) -> pa.DataType:
        return self.schema.field(name).type


def for_sql(values: pa.Array) -> pa.Array:
    """Convert canonical values to the type that `SqlRows` gives them."""
    kind = values.type
    if pa.types.is_time(kind):
        return values.cast(pa.time64("ns")).cast(pa.int64())
    if pa.types.is_timestamp(kind):  # Other units are canonical only for years beyond 294,000.
        return values.cast(pa.timestamp(kind.unit) if kind.unit in ("us", "ns") else pa.int64())
    if pa.types.is_decimal(kind):
        narrow = kind.precision <= _MAX_DECIMAL_DIGITS
        return (
            values.cast(pa.decimal128(kind.precision, kind.scale))
            if narrow
            else decimal_text(values)
        )
    return values


def _from_sql(values: pa.Array, kind: pa.DataType) -> pa.Array:
    return (values.cast(pa.time64("ns")) if pa.types.is_time(kind) else values).cast(kind)


def unpadded_text(column: str, kind: pa.DataType) -> str:
    """Return SQL for a value as text that does not depend on its scale or precision."""
    if pa.types.is_time(kind):
        return column
    text = rf"regexp_replace({column}::VARCHAR, '^(-?)\.', '\10.')"
    return rf"regexp_replace({text}, '\.0+$|(\.\d*[1-9])0+$', '\1')"


def _is_read_exactly(stored: pa.DataType, canonical: pa.DataType) -> bool:
    if pa.types.is_timestamp(canonical):
        return bool(canonical.unit == "us")
    if pa.types.is_dictionary(stored):
        stored = stored.value_type
    return bool(
        pa.types.is_signed_integer(stored)
        or pa.types.is_decimal128(stored)
        or stored in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
        or stored in (pa.bool_(), pa.float32(), pa.float64(), pa.date32())
    )


def _normalized(column: str, stored: pa.DataType, canonical: pa.DataType) -> str:
    if pa.types.is_floating(stored):
        return f"CASE WHEN {column} = 0 THEN 0 WHEN NOT isnan({column}) THEN {column} END"
    if pa.types.is_timestamp(stored) and canonical.unit == "us":
        if not stored.tz:
            return f"{column}::TIMESTAMP"
        zoned = f"{column}::TIMESTAMPTZ"  # A cast from this is slow, and needed only for infinity.
        quick = f"make_timestamp(epoch_us({zoned}))"
        return f"CASE WHEN isfinite({zoned}) THEN {quick} ELSE {zoned}::TIMESTAMP END"
    return column


def _sort_key(column: str, kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind) and kind.precision > _MAX_DECIMAL_DIGITS:
        fraction = f"rpad(split_part({column}, '.', 2), {kind.scale}, '0')"
        return f"(split_part({column}, '.', 1) || {fraction})::BIGNUM"
    return column
