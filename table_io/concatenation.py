"""Several tables, one below the other, as one."""

from collections.abc import Sequence

import pyarrow as pa

from table_io.arrow_types import decoded
from table_io.errors import DataError
from table_io.table import Table


def concatenated(tables: Sequence[Table]) -> Table:
    """A column takes the narrowest type that holds every part's, and is null where one lacks it."""
    if len(tables) == 1:
        return tables[0]
    parts = [table.read() for table in tables]
    plain = [pa.table([decoded(c) for c in p.columns], p.column_names) for p in parts]
    try:
        data = pa.concat_tables(plain, promote_options="permissive")
    except pa.ArrowException as error:
        raise DataError(f"its parts do not make one table: {error}") from None
    geometry: dict[str, str | None] = {}
    for name, crs in (each for table in tables for each in table.geometry.items()):
        if geometry.setdefault(name, crs) != crs:
            raise DataError(f"its parts have {name} in both {geometry[name]} and {crs}")
    return Table.of(data, geometry, all(table.exact_types for table in tables))
