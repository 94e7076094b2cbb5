"""Open data with the types and format that its description declares."""

from dataclasses import replace

from descriptions.model import Description
from table_io import Table, binary_as_text, crs_name, open_table


def open_described(data: object, description: Description) -> Table:
    """Open anything that `open_table` takes. A file whose types were inferred is read again."""
    format = description.format
    if isinstance(data, Table) and data.file and not data.exact_types:
        format, data = data.format.with_settings(**format.settings), data.file
    columns = (*description.columns, *description.expected_columns)
    types = {c.name: c.type for c in columns}
    required = {c.name for c in columns if not c.nullable} | set(description.key)
    private = {c.name for c in columns if c.is_private}
    table = open_table(data, types, format, description.dataset, required, private)
    if table.file:  # Older writers of Parquet do not mark text as such.
        names = (name for name in table.schema.names if name not in table.geometry)
        table = binary_as_text(table, [n for n in names if types.get(n, "string") == "string"])
    geometry = description.geometry
    if geometry and geometry.column in table.from_wkt:  # WKT names no CRS
        crs = crs_name(geometry.crs) or table.geometry[geometry.column]
        return replace(table, geometry={**table.geometry, geometry.column: crs})
    return table
