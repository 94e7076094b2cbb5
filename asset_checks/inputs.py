"""The values that queries read from each row, computed from Arrow batches or in a database.

Queries name them by aliases such as `c3`, so a column's own name appears only in `Input.sql`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.bounds import Number
from asset_checks.dialects import comparable_sql, literal, literals
from asset_checks.sandbox import QueryFailed
from table_io import (
    Box,
    DatabaseTable,
    Table,
    cast_failures_of,
    comparable,
    decimal_text,
    decoded,
    decoded_type,
    geometry_types,
    vertices_outside,
)

ROW_NUMBER = "r"
_DECIMAL_DIGITS = 38
"""As many as DuckDB's decimals have."""
_EXTENT = ("XMin", "YMin", "XMax", "YMax")


@dataclass(frozen=True)
class Input:
    """One value for each row of a table."""

    alias: str
    reads: tuple[str, ...]
    compute: Callable[[pa.RecordBatch], pa.Array] = field(compare=False)
    sql: str | None = None
    """The expression in the table's own database, if it has one that can compute this."""


def stored_type(table: Table, name: str) -> pa.DataType:
    return decoded_type(table.schema.field(name).type)


def value(table: Table, name: str) -> Input:
    """Return a column's values: NaN is null, and text compares by its bytes.

    JSON is text, and so are decimals that have more digits than DuckDB's.
    """
    kind, sql = stored_type(table, name), None
    if isinstance(table, DatabaseTable):
        sql = comparable_sql(table.columns[name].sql, kind, table.database.dialect)

    @cache
    def target() -> pa.DataType | None:
        if pa.types.is_decimal256(kind):
            return _narrowest_decimal(batch[name] for batch in table.batches([name]))
        return {pa.null(): pa.string(), pa.time64("ns"): pa.time64("us")}.get(kind)

    def compute(batch: pa.RecordBatch) -> pa.Array:
        values = comparable(batch[name])
        if target() == pa.large_string():
            return decimal_text(values)
        return values.cast(target(), safe=False) if target() else values

    return Input(_alias(table, name), (name,), compute, sql)


def is_wide(table: Table, name: str) -> bool:
    """Return whether a column's type holds decimals with more digits than DuckDB's."""
    return bool(pa.types.is_decimal256(stored_type(table, name)))


def exact_number(table: Table, name: str) -> Input:
    """Return a number's `value`, which outside a database is text that is the same at any scale."""
    own = value(table, name)
    if pa.types.is_floating(stored_type(table, name)):
        return own  # DuckDB reads the text that this is compared with as a float.

    def compute(batch: pa.RecordBatch) -> pa.Array:
        values = decoded(batch[name])
        is_decimal = pa.types.is_decimal(values.type)
        return decimal_text(values if is_decimal else values.cast(pa.decimal128(19)))

    return replace(own, alias=f"{own.alias}_exact", compute=compute)


def stray_decimal(
    table: Table, name: str, ranges: Sequence[tuple[Number, Number]], number: int
) -> Input:
    """Return as text each decimal that is in none of the ranges. `number` tells rules apart."""
    kind = stored_type(table, name)

    def compute(batch: pa.RecordBatch) -> pa.Array:
        strays = decoded(batch[name])
        for low, high in ((pa.scalar(low, kind), pa.scalar(high, kind)) for low, high in ranges):
            strays = pc.if_else(
                pc.or_(pc.less(strays, low), pc.greater(strays, high)), strays, None
            )
        return decimal_text(strays)

    return Input(f"{_alias(table, name)}_stray{number}", (name,), compute)


def operand(table: Table, name: str, is_group: bool = False) -> Input:
    """Return a column's `value` to compute with, which fails if DuckDB cannot hold it exactly.

    DuckDB cannot compare nanoseconds with a date outside the years 1677 to 2262. So a timestamp is
    cut to microseconds, unless the rows are grouped by it.
    """
    own, kind = value(table, name), stored_type(table, name)

    def decimals(batch: pa.RecordBatch) -> pa.Array:
        if not pa.types.is_decimal((values := own.compute(batch)).type):
            raise QueryFailed(f"{name} needs more than the {_DECIMAL_DIGITS} digits that SQL keeps")
        return values

    if is_wide(table, name):
        return replace(own, compute=decimals)
    if is_group or not (pa.types.is_timestamp(kind) and kind.unit == "ns"):
        return own
    return Input(
        f"{own.alias}_us",
        own.reads,
        lambda batch: own.compute(batch).cast(pa.timestamp("us", kind.tz), safe=False),
        own.sql and f"make_timestamp(epoch_ns({own.sql}) // 1000)",  # Only DuckDB has such columns.
    )


def presence(table: Table, name: str) -> Input:
    """Return something that is null where the column is. A value that did not cast is present."""
    if name not in table.cast_failures and table.type_of(name) not in (None, "json", "geometry"):
        return value(table, name)
    reads = (name, cast_failures_of(name)) if name in table.cast_failures else (name,)

    def compute(batch: pa.RecordBatch) -> pa.Array:
        given = reduce(pc.or_, (decoded(batch[each]).is_valid() for each in reads))
        return pc.if_else(given, given, pa.nulls(len(given), pa.bool_()))

    sql = None
    if isinstance(table, DatabaseTable):
        sql = f"CASE WHEN {table.database.quote(name)} IS NULL THEN NULL ELSE 1 END"
    return Input(_alias(table, name) + "_given", reads, compute, sql)


def shape_type(table: Table, name: str) -> Input:
    """Return each shape's type, such as `LineString`."""
    return Input(
        _alias(table, name) + "_type",
        (name,),
        lambda batch: geometry_types(batch[name]),
        _postgis(table, name, "substr({st}GeometryType({shape}), 4)"),
    )


def stray_point(table: Table, name: str, box: Box, types: Sequence[str], number: int) -> Input:
    """Return as text a point by which each shape of those types leaves the box, or null.

    It is a vertex or, in PostGIS, a corner of the shape's extent. `number` tells boxes apart.
    """

    def compute(batch: pa.RecordBatch) -> pa.Array:
        shapes, vertices = vertices_outside(batch[name], box, types)
        if not len(shapes):
            return pa.nulls(len(batch), pa.string())
        positions = np.full(len(batch), -1)
        positions[shapes] = np.arange(len(shapes))
        x, y = (pa.array(each).cast(pa.string()) for each in vertices.T)
        points = pc.binary_join_element_wise("[", x, ", ", y, "]", "")
        return points.take(pa.array(positions, mask=positions < 0))

    west, south, east, north = map(literal, box)
    left, bottom, right, top = (f"{{st}}{end}({{shape}})" for end in _EXTENT)
    sql = f"""CASE
        WHEN ({left} < {west} OR {bottom} < {south} OR {right} > {east} OR {top} > {north})
            AND substr({{st}}GeometryType({{shape}}), 4) IN {literals(types)}
        THEN '[' || CASE WHEN {left} < {west} THEN {left} ELSE {right} END
            || ', ' || CASE WHEN {bottom} < {south} THEN {bottom} ELSE {top} END || ']' END"""
    alias = f"{_alias(table, name)}_stray{number}"
    return Input(alias, (name,), compute, _postgis(table, name, sql))


def stream(table: Table, inputs: Sequence[Input]) -> pa.RecordBatchReader:
    """Stream the inputs under their aliases, after `ROW_NUMBER`, which counts from 0."""
    reads = list(dict.fromkeys(name for each in inputs for name in each.reads))
    fields = pa.schema(map(table.schema.field, reads))
    empty = pa.record_batch([pa.nulls(0, kind) for kind in fields.types], schema=fields)
    types = [(each.alias, each.compute(empty).type) for each in inputs]
    schema = pa.schema([(ROW_NUMBER, pa.int64()), *types])

    def batches() -> Iterable[pa.RecordBatch]:
        start = 0
        for batch in table.batches(reads or table.schema.names[:1]):
            numbers = pa.array(np.arange(start, start := start + len(batch)))
            yield pa.record_batch(
                [numbers, *(each.compute(batch) for each in inputs)], schema=schema
            )

    return pa.RecordBatchReader.from_batches(schema, batches())


def _alias(table: Table, name: str) -> str:
    return f"c{table.schema.get_field_index(name)}"


def _postgis(table: Table, name: str, template: str) -> str | None:
    """Fill in the prefix of PostGIS's functions and the shape, or return None without PostGIS."""
    if not isinstance(table, DatabaseTable) or table.database.dialect != "postgres":
        return None
    schema = table.columns[name].sql.partition(".ST_AsBinary(")[0]
    shape = f"CAST({table.database.quote(name)} AS {schema}.geometry)"
    return template.format(st=f"{schema}.ST_", shape=shape)


def _narrowest_decimal(arrays: Iterable[pa.Array]) -> pa.DataType:
    """Return a decimal type of DuckDB's that holds all the values, or text if none does."""
    whole = scale = 0
    for text in (decimal_text(decoded(array)) for array in arrays):
        before = pc.replace_substring_regex(text, r"^-|\..*", "")
        after = pc.replace_substring_regex(text, r"^[^.]*\.?", "")
        whole = max(whole, pc.max(pc.binary_length(before)).as_py() or 0)
        scale = max(scale, pc.max(pc.binary_length(after)).as_py() or 0)
    fits = whole + scale <= _DECIMAL_DIGITS
    return pa.decimal128(_DECIMAL_DIGITS, scale) if fits else pa.large_string()
