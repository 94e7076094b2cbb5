"""A dataset's row count and first rows, as Dagster metadata."""

from itertools import islice
from typing import Any

import dagster as dg

from asset_checks.violations import private_columns, python_value
from descriptions import Description
from ridescore_core import markdown_table
from table_io import DatabaseTable, Table

_ROWS = 5
_MAX_CHARACTERS = 200
"""A longer value is cut, since every preview stays in Dagster's event log."""


def preview_metadata(
    table: Table, description: Description | None, is_partition: bool = False
) -> dict[str, Any]:
    """Return the row count, and the first rows without their shapes or `pii` columns."""
    names = [name for name in table.schema.names if name not in table.geometry]
    if description and (private := private_columns(description)):
        # A column that is not described may be a `pii` column under a new name.
        public = {column.name for column in description.columns} - private
        names = [name for name in names if name in public]
    count = "dagster/partition_row_count" if is_partition else "dagster/row_count"
    metadata: dict[str, Any] = {count: table.count_rows()}
    if names:
        if isinstance(table, DatabaseTable):
            batches = table.database.query(f"{table.select(names)} LIMIT {_ROWS}").to_batches()
        else:
            batches = table.batches(names)
        rows = (row for batch in batches for row in zip(*batch.columns, strict=True))
        cells = [[_shortened(python_value(each)) for each in row] for row in islice(rows, _ROWS)]
        metadata["preview"] = dg.MetadataValue.md(markdown_table(names, cells))
    return metadata


def _shortened(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.8g}"
    return f"{str(value)[:_MAX_CHARACTERS]}..." if len(str(value)) > _MAX_CHARACTERS else value
