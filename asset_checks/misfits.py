"""A table whose values do not all fit their described types, as it is checked."""

from dataclasses import replace

from table_io.table import Table


def as_declared(table: Table) -> Table:
    """Each partly fitting column in its declared type, so that the values that fit are checked."""
    fitted = table.fitted
    return replace(table, schema=fitted.schema, parts=fitted.parts) if fitted else table
