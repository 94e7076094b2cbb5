"""The checks that read no rows: columns, types and the CRS."""

from collections.abc import Iterator

import pyarrow as pa

from asset_checks.violations import Violation
from descriptions import Column, Description
from table_io import COLUMN_TYPES, Table, crs_name


def shape_violations(description: Description, table: Table) -> Iterator[Violation]:
    expected = {column.name: column for column in description.expected_columns}
    removed = {column.name for column in description.columns if column.removed}
    for name in table.schema.names:
        known = table.type_of(name) is not None
        if name not in expected:
            why = "marked removed in" if name in removed else "not in"
            message = f"+ {name} {_stored(table, name)} (in the data, {why} the description)"
            yield Violation("columns", name, 0, [], message, fixable_by_describe=known)
        if not known:
            offer = ", ".join(COLUMN_TYPES)
            message = f"{name} is {_stored(table, name)}, which no description can declare"
            yield Violation("types", name, 0, [], f"{message}; the types are {offer}")
        elif name in expected and not _has_type(table, expected[name]):
            message = f"{name} is {_stored(table, name)} in the data, {expected[name].type} in the"
            yield Violation(
                "types", name, 0, [], f"{message} description", fixable_by_describe=True
            )
    present = set(table.schema.names)
    for name in expected:
        if name not in present:
            message = f"- {name} (in the description, not in the data)"
            yield Violation("columns", name, 0, [], message, fixable_by_describe=True)
    yield from _crs_violations(description, table)


def _has_type(table: Table, column: Column) -> bool:
    """A column that has no type, for want of values, has any. Misfits are counted row by row."""
    return (
        table.type_of(column.name) == column.type
        or table.schema.field(column.name).type == pa.null()
        or column.name in table.cast_failures
    )


def _stored(table: Table, name: str) -> str:
    return table.type_of(name) or str(table.schema.field(name).type)


def _crs_violations(description: Description, table: Table) -> Iterator[Violation]:
    declared = description.geometry
    if declared is None or declared.column not in table.geometry:
        return
    found = table.geometry[declared.column]
    if found is None or (found != declared.crs and found != crs_name(declared.crs)):
        message = f"{declared.column} has {f'the CRS {found}' if found else 'an unknown CRS'}"
        message += f" in the data, {declared.crs} in the description"
        yield Violation(
            "geometry", declared.column, 0, [], message, fixable_by_describe=bool(found)
        )
