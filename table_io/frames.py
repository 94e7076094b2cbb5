"""Data in memory as a `Table`: a pandas, geopandas, polars or Arrow frame."""

import json
from collections import Counter
from typing import Any

import pyarrow as pa

from table_io.crs import LON_LAT, crs_name
from table_io.errors import DataError
from table_io.table import Table


def frame_table(frame: Any) -> Table:
    if hasattr(frame, "collect"):  # a lazy frame of polars
        frame = frame.collect()
    try:
        if hasattr(frame, "reset_index") and hasattr(frame, "columns"):
            return _from_pandas(frame)
        if hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
            return _from_arrow(pa.table(frame))
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise DataError(": ".join(map(str, reversed(error.args)))) from None
    raise DataError(
        f"expected a file, or a pandas, geopandas, polars or Arrow frame, and got "
        f"{'nothing' if frame is None else type(frame).__name__}"
    )


def _from_pandas(frame: Any) -> Table:
    import geopandas as gpd
    import pandas as pd

    _refuse_repeats(list(map(str, frame.columns)))
    active = getattr(frame, "active_geometry_name", None)
    # A named index, as after a groupby, holds the key.
    frame = pd.DataFrame(frame).reset_index(drop=set(frame.index.names) <= {None, *frame.columns})
    frame = frame.rename(columns=str)
    frame.attrs = {}
    shapes = [name for name, kind in frame.dtypes.items() if kind.name == "geometry"]
    geometry = {}
    for name in sorted(shapes, key=lambda name: name != active):
        column = gpd.GeoSeries(frame[name])
        geometry[name] = crs_name(column.crs)
        frame[name] = pd.arrays.ArrowExtensionArray(
            pa.array(column.to_wkb(flavor="iso"), pa.binary())
        )
    data = pa.Table.from_pandas(frame, preserve_index=False)
    return Table.of(data.replace_schema_metadata(), geometry)


def _from_arrow(data: pa.Table) -> Table:
    """Geometry is WKB, marked as GeoParquet or GeoArrow marks it."""
    _refuse_repeats(data.column_names)
    geo = json.loads((data.schema.metadata or {}).get(b"geo", "{}")).get("columns", {})
    geometry = {
        name: crs_name(column.get("crs", LON_LAT))
        for name, column in geo.items()
        if name in data.column_names and column.get("encoding", "WKB") == "WKB"
    }
    columns = dict(zip(data.column_names, data.columns, strict=True))
    for field in data.schema:
        marks = field.metadata or {}
        if marks.get(b"ARROW:extension:name") == b"geoarrow.wkb":
            about = json.loads(marks.get(b"ARROW:extension:metadata") or "{}")
            geometry[field.name] = crs_name(about.get("crs"))
        if field.type == pa.binary_view():
            columns[field.name] = columns[field.name].cast(pa.large_binary())
        elif field.type == pa.string_view():  # which few of Arrow's functions take
            columns[field.name] = columns[field.name].cast(pa.large_string())
    return Table.of(pa.table(columns), geometry)


def _refuse_repeats(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise DataError(f"it has {count} columns named {name!r}")
