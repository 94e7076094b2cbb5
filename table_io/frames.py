"""Data in memory as a `Table`: a pandas, geopandas, polars or Arrow frame."""

import json
from collections import Counter
from typing import Any

import pyarrow as pa

from ridescore_core import DataError
from table_io.crs import LON_LAT, crs_name
from table_io.table import Table

_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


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

    _refuse_duplicate_names(list(map(str, frame.columns)))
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


def geometry_columns(schema: pa.Schema) -> dict[str, str | None]:
    """Return the CRS of each WKB column that is marked as in GeoParquet or GeoArrow."""
    geo = json.loads((schema.metadata or {}).get(b"geo", "{}")).get("columns", {})
    geometry = {
        name: crs_name(column.get("crs", LON_LAT))
        for name, column in geo.items()
        if name in schema.names and column.get("encoding", "WKB") == "WKB"
    }
    for field in schema:
        marks = field.metadata or {}
        if marks.get(b"ARROW:extension:name") == b"geoarrow.wkb":
            about = json.loads(marks.get(b"ARROW:extension:metadata") or "{}")
            geometry[field.name] = crs_name(about.get("crs"))
    return geometry


def _from_arrow(data: pa.Table) -> Table:
    _refuse_duplicate_names(data.column_names)
    plain = pa.schema(map(_without_views, data.schema))
    columns = [
        column if column.type == field.type else column.cast(field.type)
        for column, field in zip(data.columns, plain, strict=True)
    ]
    return Table.of(pa.table(columns, data.column_names), geometry_columns(data.schema))


def _without_views(field: pa.Field) -> pa.Field:
    """Replace view types at any depth. Polars uses them, and few Arrow functions take them."""
    kind = field.type
    if pa.types.is_dictionary(kind):
        values = _VIEWS.get(kind.value_type, kind.value_type)
        return field.with_type(pa.dictionary(pa.int32(), values, kind.ordered))
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(map(_without_views, kind)))
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        item = _without_views(kind.value_field)
        return field if item == kind.value_field else field.with_type(pa.large_list(item))
    return (
        field if isinstance(kind, pa.BaseExtensionType) else field.with_type(_VIEWS.get(kind, kind))
    )


def _refuse_duplicate_names(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise DataError(f"it has {count} columns named {name!r}")
