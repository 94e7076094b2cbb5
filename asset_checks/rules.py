"""What a description claims of each row, as a pandera schema."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import narwhals.stable.v1 as nw
import numpy as np
import pandera.pyarrow as pandera
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.findings import Check
from asset_checks.values import comparable, misfits_of
from descriptions.model import NUMERIC_TYPES, TODO, Bound, Column, Description
from descriptions.table import Table
from descriptions.wkb import geometry_types

_MAX_LISTED = 10


@dataclass(frozen=True)
class Rule:
    check: Check
    column: str
    fault: str
    """What an offending row has, such as `a value outside the range [0, 100]`."""
    subject: Callable[[pa.RecordBatch], pa.Array]
    """What pandera judges in a batch, and what an example shows."""
    passes: Callable[[nw.Expr], nw.Expr]
    """True or null for each row that meets the rule."""


def pandera_schema(rules: list[Rule]) -> pandera.DataFrameSchema:
    """A column for each rule, named by its position: pandera reads some names as patterns.

    Nothing is coerced. Nulls are a check like the others, since `nullable=False` would have
    pandera list every offending row.
    """
    check = partial(pandera.Check, native=False, n_failure_cases=1)
    return pandera.DataFrameSchema(
        {
            str(position): pandera.Column(checks=check(rule.passes), nullable=True)
            for position, rule in enumerate(rules)
        }
    )


def rules_for(description: Description, table: Table) -> list[Rule]:
    """Every rule that the table's columns can be held to, even where their type is not as said."""
    return [
        rule
        for column in description.expected_columns
        if column.name in table.schema.names
        for rule in _column_rules(description, column, table)
    ]


def _column_rules(description: Description, column: Column, table: Table) -> Iterator[Rule]:
    name, kind = column.name, table.type_of(column.name)
    has_misfits = name in table.partial_fits

    def values(batch: pa.RecordBatch) -> pa.Array:
        return comparable(batch[name])

    def as_given(batch: pa.RecordBatch) -> pa.Array:
        """A value that does not fit is still a value."""
        if has_misfits:
            return pc.if_else(batch[name].is_valid(), "", batch[misfits_of(name)])
        return values(batch)

    if has_misfits:
        fault = f"a value that does not fit {column.type}"
        yield Rule("types", name, fault, itemgetter(misfits_of(name)), nw.Expr.is_null)
    if name in description.key:
        yield Rule("key", name, "no value in the key", as_given, _is_present)
    if not column.nullable:
        yield Rule("nulls", name, "no value, though it is not nullable", as_given, _is_present)

    geometry = description.geometry
    if geometry and geometry.column == name and kind == "geometry" and TODO not in geometry.type:
        yield Rule(
            "geometry",
            name,
            f"a shape that is not a {' or '.join(geometry.type)}",
            lambda batch: geometry_types(batch[name]),
            partial(_is_among, geometry.type),
        )
    stored = comparable(pa.nulls(0, table.schema.field(name).type)).type
    is_number = pa.types.is_integer(stored) or pa.types.is_floating(stored)
    if column.bounds and column.bounds != (None, None) and is_number:
        ends = ", ".join("null" if end is None else str(end) for end in column.bounds)
        within = partial(_is_within, *_bounds_in(stored, *column.bounds))
        yield Rule("range", name, f"a value outside the range [{ends}]", values, within)
    alike = (kind == column.type) or (is_number and column.type in NUMERIC_TYPES)
    if column.values and column.permitted and alike and stored != pa.null():
        listed = ", ".join(list(column.values)[:_MAX_LISTED])
        listed += ", ..." if len(column.values) > _MAX_LISTED else ""
        permitted = column.permitted
        if stored == pa.float32():
            permitted = tuple(np.array(permitted, np.float32).tolist())
        fault = f"a value that is not declared ({listed})"
        yield Rule("values", name, fault, values, partial(_is_among, permitted))


def _is_present(values: nw.Expr) -> nw.Expr:
    return ~values.is_null()


def _is_among(permitted: tuple[object, ...], values: nw.Expr) -> nw.Expr:
    return values.is_in(permitted) | values.is_null()


def _is_within(low: float, high: float, values: nw.Expr) -> nw.Expr:
    return values.is_between(low, high, closed="both")


def _bounds_in(kind: pa.DataType, low: Bound, high: Bound) -> tuple[float, float]:
    """Both ends as the column holds numbers: so a float32 0.1 is not above 0.1."""
    if pa.types.is_floating(kind):
        ends = pa.array(
            [-math.inf if low is None else float(low), math.inf if high is None else float(high)]
        )
        return tuple(ends.cast(kind).to_pylist())
    limits = np.iinfo(np.int64)
    return (
        limits.min if low is None else min(max(math.ceil(low), limits.min), limits.max),
        limits.max if high is None else min(max(math.floor(high), limits.min), limits.max),
    )
