"""What a description claims of each row."""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.constraints import Claim, InRange, InSet, IsNull, NotNull
from asset_checks.violations import Check
from descriptions import TODO, Column, Description, Geometry, Tolerance, Value
from ridescore_core import format_value
from table_io import (
    GEOMETRY_TYPES,
    NUMERIC_TYPES,
    Box,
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
class Rule:
    check: Check
    column: str
    fault: str
    """What an offending row has, such as `a value outside the range [0, 100]`."""
    claim: Claim
    subject: Callable[[pa.RecordBatch], pa.Array]
    """What the claim is about in a batch, and what an example shows."""
    tolerance: Tolerance | None = None
    fixable_by_describe: bool = False
    shortcut: Callable[[pa.RecordBatch], list[object]] | None = None
    """Finds the claim's witnesses without making the subject."""

    def witnesses(self, batch: pa.RecordBatch) -> list[object]:
        return self.shortcut(batch) if self.shortcut else self.claim.witnesses(self.subject(batch))


def rules_for(description: Description, table: Table, grammar: int) -> list[Rule]:
    """Every rule that the table's columns can be held to, even where their type is not as said."""
    rules, names, geometry = list[Rule](), set(table.schema.names), description.geometry
    for column in description.expected_columns:
        if column.name in names:
            rules += _presence_rules(column, column.name in description.key, table)
            if geometry and geometry.column == column.name:
                rules += _geometry_rules(geometry, table, grammar)
            rules += _value_rules(column, table)
    return rules


def _permitted_in(kind: pa.DataType, permitted: tuple[Value, ...]) -> list[Value]:
    """The values as a column of that type compares them: a decimal by its digits."""
    if pa.types.is_decimal(kind):
        digits = (f"{Decimal(str(value)):f}" if value else "0" for value in permitted)
        return [text.rstrip("0").rstrip(".") if "." in text else text for text in digits]
    if kind == pa.float32():
        with np.errstate(over="ignore"):
            return list(np.array(permitted, np.float32).tolist())
    return list(permitted)


def _presence_rules(column: Column, in_key: bool, table: Table) -> Iterator[Rule]:
    name, misfits = column.name, cast_failures_of(column.name)
    has_misfits = name in table.cast_failures

    def given(batch: pa.RecordBatch) -> pa.Array:
        """Null where there is no value. One that does not fit is still a value."""
        if not has_misfits:
            return decoded(batch[name])
        return pc.if_else(decoded(batch[name]).is_valid(), "", batch[misfits])

    if has_misfits:
        fault = f"a value that does not fit {column.type}"
        yield Rule("types", name, fault, IsNull(), lambda b: b[misfits], fixable_by_describe=True)
    if in_key:
        yield Rule("key", name, "no value in the key", NotNull(), given)
    if not column.nullable:
        tolerance = None if in_key else column.tolerances.get("nulls")
        fault = "no value, though it is not nullable"
        yield Rule("nulls", name, fault, NotNull(), given, tolerance, not (in_key or tolerance))


def _geometry_rules(geometry: Geometry, table: Table, grammar: int) -> Iterator[Rule]:
    name = geometry.column
    if name not in table.geometry and name not in table.cast_failures:
        return
    if TODO not in geometry.type:
        yield Rule(
            "geometry",
            name,
            f"a shape that is not a {' or '.join(geometry.type)}",
            InSet(geometry.type),
            lambda batch: geometry_types(batch[name]),
            fixable_by_describe=True,
            shortcut=lambda batch: [*distinct_geometry_types(batch[name])],
        )
    # In another CRS the numbers mean something else, and that is reported already.
    in_crs = name not in table.geometry or table.geometry[name] == crs_name(geometry.crs)
    if in_crs and grammar > 1:
        yield from (_extent_rule(geometry, fault, box) for fault, box in geometry.extents.items())


def _extent_rule(geometry: Geometry, fault: str, box: Box) -> Rule:
    """A shape of the wrong type has failed already, and is not looked into."""
    name, types = geometry.column, GEOMETRY_TYPES if TODO in geometry.type else geometry.type

    def strays(batch: pa.RecordBatch) -> pa.Array:
        """Of each shape, a vertex that is outside the box, or null."""
        shapes, vertices = vertices_outside(batch[name], box, types)
        places = np.full(len(batch), -1)
        places[shapes] = np.arange(len(shapes))
        points = pa.FixedSizeListArray.from_arrays(pa.array(vertices.ravel()), 2)
        return points.take(pa.array(places, mask=places < 0))

    def any_stray(batch: pa.RecordBatch) -> list[object]:
        return [True] if len(vertices_outside(batch[name], box, types)[0]) else []

    return Rule("geometry", name, fault, IsNull(), strays, shortcut=any_stray)


def _value_rules(column: Column, table: Table) -> Iterator[Rule]:
    name, kind = column.name, table.type_of(column.name)
    stored = decoded_type(table.schema.field(name).type)

    def values(batch: pa.RecordBatch) -> pa.Array:
        return decoded(batch[name])

    if column.bounds and kind in NUMERIC_TYPES:
        fault = f"a value outside the range {format_value(column.bounds)}"
        claim = InRange.for_type(stored, *column.bounds)
        yield Rule("range", name, fault, claim, values, column.tolerances.get("range"))

    alike = kind == column.type or {kind, column.type} <= set(NUMERIC_TYPES) - {"decimal"}
    if column.values and column.permitted and alike and stored != pa.null():
        spelled = decimal_text if kind == "decimal" else without_minus_zero
        listed = textwrap.shorten(", ".join(column.values), 120, placeholder=" ...")
        yield Rule(
            "values",
            name,
            f"a value that is not declared ({listed})",
            InSet(tuple(_permitted_in(stored, column.permitted))),
            lambda batch: spelled(values(batch)),
            column.tolerances.get("values"),
            fixable_by_describe="values" not in column.tolerances,
        )
