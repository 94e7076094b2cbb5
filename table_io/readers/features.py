"""What GeoJSON and GeoPackage hold: features, with attributes of loose types and a geometry.

Neither is read through GDAL, whose guesses at types would be held against the file.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import pyarrow as pa

from table_io.readers.fits import Declared


@dataclass(frozen=True)
class Features:
    attributes: dict[str, pa.ChunkedArray]
    ids: dict[str, pa.ChunkedArray]
    """The features' own ids, under the name that the format gives them."""
    wkb: pa.ChunkedArray | None
    crs: str | None

    def columns(
        self, declared: Declared
    ) -> tuple[dict[str, pa.ChunkedArray], dict[str, str | None]]:
        """The columns, and the CRS of the geometry among them, which is named as declared."""
        columns = {name: ids for name, ids in self.ids.items() if name in declared}
        columns |= self.attributes
        if self.wkb is None:
            return columns, {}
        if not len(self.wkb) and not self.attributes:  # without features, nothing names a column
            columns = {name: column_of([]) for name, kind in declared.items() if kind != "geometry"}
        names = [name for name, kind in declared.items() if kind == "geometry"]
        name = next(n for n in [*names, "geometry", "feature_geometry"] if n not in columns)
        return columns | {name: self.wkb}, {name: self.crs}


def column_of(values: list[Any]) -> pa.ChunkedArray:
    """The values in the one type that they share, or else each as its JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.chunked_array([pa.array(values)])
    texts = [v if v is None or type(v) is str else msgspec.json.encode(v) for v in values]
    return pa.chunked_array([texts], pa.string())
