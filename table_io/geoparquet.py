"""Write a `Table` as Parquet, or as GeoParquet if it has geometry."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from table_io.table import Table
from table_io.wkb import geometry_types, shapes_of

_GROUP_ROWS = 131_072


def write_parquet(table: Table, path: Path, metadata: dict[bytes, bytes] | None = None) -> None:
    data, metadata = table.read(), dict(metadata or {})
    if table.geometry:
        columns = {name: _column(data[name], crs) for name, crs in table.geometry.items()}
        geo = {"version": "1.0.0", "primary_column": next(iter(columns)), "columns": columns}
        metadata[b"geo"] = json.dumps(geo).encode()
    pq.write_table(data.replace_schema_metadata(metadata), path, row_group_size=_GROUP_ROWS)


def _column(wkb: pa.ChunkedArray, crs: str | None) -> dict[str, Any]:
    import pyproj
    import shapely

    values = wkb.drop_null().combine_chunks()
    shapes = shapes_of(values)
    kinds = zip(geometry_types(values).to_pylist(), shapely.has_z(shapes).tolist(), strict=True)
    types = sorted(kind + " Z" * has_z for kind, has_z in set(kinds))
    column = {
        "encoding": "WKB",
        "crs": crs and pyproj.CRS(crs).to_json_dict(),
        "geometry_types": [] if "unreadable" in types else types,  # An empty list says "unknown".
    }
    boxes = shapely.bounds(shapes)
    if len(boxes := boxes[np.isfinite(boxes).all(axis=1)]):
        column["bbox"] = [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]
    return column
