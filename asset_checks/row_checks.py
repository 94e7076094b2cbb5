"""Bind a description's rules to one table, as checks that can run on its Arrow batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import assert_never

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.predicates import IsBetween, IsIn, IsNull, IsValid, Predicate
from descriptions import (
    TODO,
    Column,
    Description,
    Expression,
    ForeignKey,
    GeometryType,
    InBox,
    InPeriod,
    InRange,
    InSet,
    Length,
    Matches,
    NotNull,
    RowCount,
    Rule,
    Unique,
    Value,
    rules_by_column,
)
from table_io import (
    GEOMETRY_TYPES,
    NUMERIC_TYPES,
    Table,
    cast_failures_of,
    crs_name,
    decimal_text,
    decoded,
    decoded_type,
    distinct_geometry_types,
    geometry_types,
    vertices_outside,
    without_minus_zero,
)


@dataclass(frozen=True)
class RowCheck:
    """A rule on one column, as a predicate on values that are taken from each batch."""

    rule: Rule
    predicate: Predicate
    values: Callable[[pa.RecordBatch], pa.Array]
    """Returns one value for each row, which the predicate tests and an example shows."""
    fixable_by_describe: bool = False
    fast_summary: Callable[[pa.RecordBatch], list[object]] | None = None
    """Returns the predicate's summary without computing `values`."""

    def summary(self, batch: pa.RecordBatch) -> list[object]:
        if self.fast_summary:
            return self.fast_summary(batch)
        return self.predicate.summary(self.values(batch))


def row_checks(description: Description, rules: Sequence[Rule], table: Table) -> Iterator[RowCheck]:
    """Yield a check for each rule that the table's columns allow, even where a type is wrong."""
    present, by_column = set(table.schema.names), rules_by_column(rules)
    for column in description.expected_columns:
        if column.name not in present:
            continue
        if column.name in table.cast_failures:
            yield _cast_check(column)
        for rule in by_column[column.name]:
            if check := _bind(rule, column, column.name in description.key, table):
                yield check


def _bind(rule: Rule, column: Column, in_key: bool, table: Table) -> RowCheck | None:
    name, kind = column.name, table.type_of(column.name)
    stored = decoded_type(table.schema.field(name).type)
    has_shapes = name in table.geometry or name in table.cast_failures

    def values(batch: pa.RecordBatch) -> pa.Array:
        return decoded(batch[name])

    def values_or_failures(batch: pa.RecordBatch) -> pa.Array:
        """Count a value that could not be cast as present."""
        return pc.if_else(values(batch).is_valid(), "", batch[cast_failures_of(name)])

    match constraint := rule.constraint:
        case NotNull():
            given = values_or_failures if name in table.cast_failures else values
            return RowCheck(rule, IsValid(), given, not (in_key or rule.tolerance))
        case InRange(low, high):
            if kind in NUMERIC_TYPES:
                return RowCheck(rule, IsBetween.for_type(stored, low, high), values)
        case InSet(permitted):
            alike = kind == column.type or {kind, column.type} <= set(NUMERIC_TYPES) - {"decimal"}
            if alike and stored != pa.null():
                normalize = decimal_text if kind == "decimal" else without_minus_zero
                is_in = IsIn(tuple(_permitted_in(stored, permitted)))
                return RowCheck(rule, is_in, lambda b: normalize(values(b)), not rule.tolerance)
        case GeometryType(types):
            if has_shapes and TODO not in types:
                return RowCheck(
                    rule,
                    IsIn(types),
                    lambda batch: geometry_types(batch[name]),
                    fixable_by_describe=True,
                    fast_summary=lambda batch: [*distinct_geometry_types(batch[name])],
                )
        case InBox(_, geometry):
            # In another CRS the numbers mean something else, and that is reported already.
            in_crs = name not in table.geometry or table.geometry[name] == crs_name(geometry.crs)
            if has_shapes and in_crs:
                return _box_check(rule, name, constraint)
        case (
            RowCount() | Unique() | ForeignKey() | Expression() | InPeriod() | Length() | Matches()
        ):
            pass  # No row breaks these alone, so `checker` runs them on the whole table.
        case _:
            assert_never(constraint)
    return None


def _cast_check(column: Column) -> RowCheck:
    """Check for the values that a text file's reader could not cast to the declared type."""
    rule = Rule("types", (column.name,), NotNull(), f"a value that does not fit {column.type}")
    failures = cast_failures_of(column.name)
    return RowCheck(rule, IsNull(), lambda batch: batch[failures], fixable_by_describe=True)


def _permitted_in(kind: pa.DataType, permitted: tuple[Value, ...]) -> list[Value]:
    """Return the values as a column of that type compares them: a decimal by its digits."""
    if pa.types.is_decimal(kind):
        digits = (f"{Decimal(str(value)):f}" if value else "0" for value in permitted)
        return [text.rstrip("0").rstrip(".") if "." in text else text for text in digits]
    if kind == pa.float32():
        with np.errstate(over="ignore"):
            return list(np.array(permitted, np.float32).tolist())
    return list(permitted)


def _box_check(rule: Rule, name: str, in_box: InBox) -> RowCheck:
    """Check the vertices of each shape, but for shapes of the wrong type, which fail already."""
    box, types = in_box.box, in_box.geometry.types
    types = GEOMETRY_TYPES if TODO in types else types

    def outside(batch: pa.RecordBatch) -> pa.Array:
        """Return for each shape a vertex that is outside the box, or null."""
        shapes, vertices = vertices_outside(batch[name], box, types)
        positions = np.full(len(batch), -1)
        positions[shapes] = np.arange(len(shapes))
        points = pa.FixedSizeListArray.from_arrays(pa.array(vertices.ravel()), 2)
        return points.take(pa.array(positions, mask=positions < 0))

    def any_outside(batch: pa.RecordBatch) -> list[object]:
        return [True] if len(vertices_outside(batch[name], box, types)[0]) else []

    return RowCheck(rule, IsNull(), outside, fast_summary=any_outside)
