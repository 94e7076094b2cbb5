"""A pandas, geopandas, polars or Arrow frame, or any stream of Arrow, as a `Table`."""

import json
from collections import Counter
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from ridescore_core import DataError
from table_io.crs import LON_LAT, crs_name
from table_io.spool import spooled
from table_io.table import Table

_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def frame_table(frame: Any, numeric: Collection[str] = ()) -> Table:
    """Return a frame as a table. A `numeric` column that mixes text with numbers becomes text."""
    kind = type(frame)  # A frame's own attributes include its columns.
    if hasattr(kind, "collect"):  # a lazy frame of polars
        return frame_table(frame.collect())
    try:
        if hasattr(kind, "reset_index") and hasattr(kind, "columns"):
            return _from_pandas(frame, numeric)
        if hasattr(kind, "__arrow_c_stream__") and not hasattr(kind, "dtype"):
            return _from_arrow(frame)
    except (pa.ArrowException, OSError, ValueError, TypeError, OverflowError) as error:
        raise DataError(": ".join(map(str, reversed(error.args)))) from None
    raise DataError(
        f"expected a file, or a pandas, geopandas, polars or Arrow frame, and got "
        f"{'nothing' if frame is None else type(frame).__name__}"
    )


def _from_pandas(frame: Any, numeric: Collection[str]) -> Table:
    import geopandas as gpd
    import pandas as pd

    refuse_duplicate_names(list(map(str, frame.columns)))
    active = getattr(frame, "active_geometry_name", None)
    # A named index, as after a groupby, holds the key.
    frame = pd.DataFrame(frame).reset_index(drop=set(frame.index.names) <= {None, *frame.columns})
    frame = frame.rename(columns=str)
    frame.attrs = {}
    for name in (each for each in numeric if each in frame and frame[each].dtype == object):
        if any(isinstance(value, str) for value in frame[name]):
            frame[name] = frame[name].astype("string")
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


def _from_arrow(data: Any) -> Table:
    """Wrap a frame that is in memory. A stream may come only once, so it is kept on disk."""
    with pa.RecordBatchReader.from_stream(data) as reader:
        refuse_duplicate_names(reader.schema.names)
        schema = pa.schema(_without_views(pa.field(f.name, f.type)) for f in reader.schema)
        batches = (batch.cast(schema) for batch in reader)
        geometry = geometry_columns(reader.schema)
        if hasattr(type(data), "slice"):  # Arrow's and polars' frames have it, and no stream can.
            return Table.of(pa.Table.from_batches(batches, schema), geometry)
        return Table(schema, spooled(schema, batches), geometry)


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


def refuse_duplicate_names(names: list[str]) -> None:
    """Raise `DataError` if two columns have one name."""
    for name, count in Counter(names).items():
        if count > 1:
            raise DataError(f"it has {count} columns named {name!r}")
