"""Bind a description's rules to one table, as SQL conditions that are true of offenders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import assert_never

import pyarrow as pa

from asset_checks import inputs
from asset_checks.bounds import Number, stored_bounds
from asset_checks.dialects import bound_expression, literal, literals
from asset_checks.inputs import Input, is_wide, operand, stored_type, value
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
    rules_by_column,
)
from ridescore_core import Unavailable
from table_io import DUCKDB_TYPES, GEOMETRY_TYPES, NUMERIC_TYPES, Table, cast_failures_of, crs_name


@dataclass(frozen=True)
class Lookup:
    """The distinct values of some columns of a table, which a query joins to those of each row."""

    name: str
    table: Table
    theirs: tuple[Input, ...]
    ours: tuple[Input, ...]
    only_repeated: bool = False


@dataclass(frozen=True)
class Condition:
    """A rule as SQL in DuckDB's dialect, over the aliases of its inputs."""

    rule: Rule
    fault: str
    """What is true of an offender."""
    inputs: tuple[Input, ...]
    shown: tuple[str, ...]
    """The values that an example shows."""
    fixable_by_describe: bool = False
    lookups: tuple[Lookup, ...] = ()
    by: tuple[str, ...] | None = None
    """The columns whose groups it judges, or None if it judges rows."""
    is_portable: bool = True
    """Whether a database other than DuckDB gives it the same meaning."""


def column_conditions(
    description: Description, rules: Sequence[Rule], table: Table
) -> Iterator[Condition]:
    """Yield a condition for each rule of one column that the table allows."""
    present, by_column = set(table.schema.names), rules_by_column(rules)
    for column in description.expected_columns:
        if column.name not in present:
            continue
        if column.name in table.cast_failures:
            offence = f"a value that does not fit {column.type}"
            rule = Rule("types", (column.name,), NotNull(), offence)
            yield _on(rule, value(table, cast_failures_of(column.name)), "IS NOT NULL")
        for number, rule in enumerate(by_column[column.name]):
            if condition := column_condition(
                rule, column, table, number, column.name in description.key
            ):
                yield condition


def _on(rule: Rule, subject: Input, test: str, fixable: bool = False) -> Condition:
    return Condition(rule, f"{subject.alias} {test}", (subject,), (subject.alias,), fixable)


def column_condition(
    rule: Rule, column: Column, table: Table, number: int = 0, in_key: bool = False
) -> Condition | None:
    """Bind a column's rule, or return None if its type rules that out, as `types` reports."""
    name, kind = column.name, table.type_of(column.name)
    own, stored = operand(table, name), stored_type(table, name)
    is_too_wide_for_sql = is_wide(table, name) and not own.sql
    has_shapes = name in table.geometry or name in table.cast_failures
    fault = None
    match constraint := rule.constraint:
        case NotNull():
            fixable = not (in_key or rule.tolerance)
            return _on(rule, inputs.presence(table, name), "IS NULL", fixable)
        case InRange(low, high):
            if is_too_wide_for_sql:
                ranges = [stored_bounds(stored, low, high)]
                return _on(rule, inputs.stray_decimal(table, name, ranges, number), "IS NOT NULL")
            if kind in NUMERIC_TYPES:
                fault = _outside(own.alias, *_as_stored(stored, low, high))
        case InPeriod(first, last):
            if kind == column.type:
                fault = _outside(own.alias, first, last)
        case InSet(permitted):
            alike = kind == column.type or {kind, column.type} <= set(NUMERIC_TYPES) - {"decimal"}
            if alike and is_too_wide_for_sql:
                ranges = [stored_bounds(stored, each, each) for each in permitted]  # type: ignore[arg-type]
                strays = inputs.stray_decimal(table, name, ranges, number)
                return _on(rule, strays, "IS NOT NULL", not rule.tolerance)
            if alike and stored != pa.null():
                listed: Sequence[object] = permitted
                if kind in NUMERIC_TYPES:  # but for numbers that the column cannot hold
                    ends = (_as_stored(stored, each, each) for each in permitted)  # type: ignore[arg-type]
                    listed = [low for low, high in ends if low == high]
                test = f"NOT IN {literals(listed)}" if listed else "IS NOT NULL"
                return _on(rule, own, test, not rule.tolerance)
        case Matches(pattern):
            if kind == "string":
                fault = f"NOT regexp_full_match({own.alias}, {literal(pattern)})"
        case Length(fewest, most):
            if kind == "string":
                fault = _outside(f"length({own.alias})", fewest, most)
        case GeometryType(types):
            if has_shapes and TODO not in types:
                return _on(rule, inputs.shape_type(table, name), f"NOT IN {literals(types)}", True)
        case InBox(box, geometry):
            # In another CRS the numbers mean something else, and that is reported already.
            in_crs = name not in table.geometry or table.geometry[name] == crs_name(geometry.crs)
            if has_shapes and in_crs:
                types = GEOMETRY_TYPES if TODO in geometry.types else geometry.types
                return _on(rule, inputs.stray_point(table, name, box, types, number), "IS NOT NULL")
        case RowCount() | Unique() | ForeignKey() | Expression():
            pass  # These need more than one value, and are bound by `evaluation`.
        case _:
            assert_never(constraint)
    return Condition(rule, fault, (own,), (own.alias,)) if fault else None


def _as_stored(
    kind: pa.DataType, low: Number | None, high: Number | None
) -> tuple[Number | None, Number | None]:
    """Return the ends as the column holds them. A database's widest decimals hold any."""
    if pa.types.is_decimal256(kind):
        least, most = Decimal(str(low or 0)), Decimal(str(high or 0))
        return None if low is None else least, None if high is None else most
    first, last = stored_bounds(kind, low, high)
    if first > last:
        return first, last
    return None if low is None else first, None if high is None else last


def _outside(subject: str, low: object, high: object) -> str:
    ends = (("<", low), (">", high))
    return " OR ".join(f"{subject} {sign} {literal(end)}" for sign, end in ends if end is not None)


def expression_condition(
    rule: Rule, description: Description, table: Table, today: date
) -> Condition:
    """Bind a SQL rule, or raise `Unavailable` if the table's columns do not allow it."""
    assert isinstance(rule.constraint, Expression)
    require_comparable(table, rule.columns)
    by = rule.constraint.by
    read = {name: operand(table, name, name in by) for name in rule.columns}
    columns = {}
    for name, each in read.items():
        kind, declared = table.type_of(name), description.types[name]
        stored = stored_type(table, name)
        if stored == pa.null():
            columns[name] = f"CAST({each.alias} AS {DUCKDB_TYPES[declared]})", stored
        elif kind == declared or {kind, declared} <= set(NUMERIC_TYPES):
            columns[name] = each.alias, stored
        else:
            raise Unavailable(f"{name} is {kind} in the data, {declared} in the description")
    sql, aggregates, is_portable = bound_expression(rule.constraint.sql, columns, today)
    aliases = tuple(each.alias for each in read.values())
    found = Condition(rule, f"NOT {sql}", tuple(read.values()), aliases, is_portable=is_portable)
    if rule.constraint.aggregated:
        return replace(found, shown=tuple(aggregates), by=by)
    return found


def is_comparable(table: Table, columns: Sequence[str]) -> bool:
    """Return whether the table has these columns, in types whose values can be compared."""
    return all(name in table.schema.names and table.type_of(name) for name in columns)


def require_comparable(table: Table, columns: Sequence[str], data: str = "the data") -> None:
    for name in columns:
        if not is_comparable(table, [name]):
            raise Unavailable(f"{data} has no usable column {name}")
