"""Assemble the attributes, ids and geometry of features into columns."""

from collections.abc import Mapping

import pyarrow as pa

from table_io.readers.cells import Cells
from table_io.readers.context import Declared

GEOMETRY = "geometry"


def feature_cells(
    attributes: Mapping[str, pa.ChunkedArray],
    ids: Mapping[str, pa.ChunkedArray],
    wkb: pa.ChunkedArray | None,
    crs: str | None,
    declared: Declared,
) -> Cells:
    """Return the features as cells. The description names the geometry and selects any ids."""
    columns = {name: column for name, column in ids.items() if name in declared} | {**attributes}
    if wkb is None:
        return Cells.of(columns, {})
    if not len(wkb) and not attributes:  # without features, nothing names a column
        nothing = pa.chunked_array([], pa.string())
        columns = {name: nothing for name, kind in declared.items() if kind != "geometry"}
    names = [name for name, kind in declared.items() if kind == "geometry"]
    name = next(n for n in [*names, GEOMETRY, "feature_geometry"] if n not in columns)
    return Cells.of(columns | {name: wkb}, {name: crs})
