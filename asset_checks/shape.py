"""The checks that read no rows: columns, types and the CRS."""

from collections.abc import Iterator

import pyarrow as pa

from asset_checks.violations import Violation
from descriptions import Column, Description, GeometryType, rules_of
from table_io import COLUMN_TYPES, Table, crs_name


def shape_violations(description: Description, table: Table) -> Iterator[Violation]:
    """Yield the ways in which the table's schema differs from the description."""
    description = description.narrowed_to(table.schema.names)
    expected = {column.name: column for column in description.expected_columns}
    removed = {column.name for column in description.columns if column.removed}
    for name in table.schema.names:
        if description.extra_columns == "allow" and name not in expected:
            continue
        known = table.type_of(name) is not None
        kind = table.type_of(name) or table.schema.field(name).type
        if name not in expected:
            why = "marked removed in" if name in removed else "not in"
            message = f"+ {name} {kind} (in the data, {why} the description)"
            yield Violation("columns", name, 0, [], message, fixable_by_describe=known)
        if not known:
            types = ", ".join(COLUMN_TYPES)
            message = f"{name} is {kind}, which no description can declare"
            yield Violation("types", name, 0, [], f"{message}; the types are {types}")
        elif name in expected and not _has_type(table, expected[name]):
            message = f"{name} is {kind} in the data, {expected[name].type} in the description"
            yield Violation("types", name, 0, [], message, fixable_by_describe=True)
    present = set(table.schema.names)
    for name in expected:
        if name not in present:
            message = f"- {name} (in the description, not in the data)"
            yield Violation("columns", name, 0, [], message, fixable_by_describe=True)
    for rule in rules_of(description):
        if isinstance(rule.constraint, GeometryType) and rule.columns[0] in table.geometry:
            name, declared = rule.columns[0], rule.constraint.crs
            found = table.geometry[name]
            if found is None or found not in (declared, crs_name(declared)):
                has = f"the CRS {found}" if found else "an unknown CRS"
                message = f"{name} has {has} in the data, {declared} in the description"
                yield Violation("geometry", name, 0, [], message, fixable_by_describe=bool(found))


def _has_type(table: Table, column: Column) -> bool:
    """Accept an untyped, empty column too, and one whose cast failures are counted by row."""
    return (
        table.type_of(column.name) == column.type
        or table.schema.field(column.name).type == pa.null()
        or column.name in table.cast_failures
    )
