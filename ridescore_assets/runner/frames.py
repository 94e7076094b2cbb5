"""Between the frames that stages work on and the Arrow tables that everything else does."""

import io
import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from table_io.crs import LON_LAT, crs_name
from table_io.errors import DataError
from table_io.readers.layer_file import GEOMETRY, read_source

# Without these, pandas turns whole numbers into floats, and bools into objects, to hold a null.
_NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
}


def source_frame(path: Path) -> gpd.GeoDataFrame:
    """A source file with its shapes flat and in EPSG:4326."""
    table = read_source(path)
    crs = table.geometry[GEOMETRY]
    if crs is None:
        raise DataError(f"{path} names a coordinate system that is not known")
    frame: gpd.GeoDataFrame = _frame(table.read(), {GEOMETRY: crs})
    frame.geometry = frame.geometry.force_2d().to_crs(LON_LAT)
    located = frame.geometry.bounds.dropna().abs()
    if len(located) and np.all(located["maxy"] > 90):
        raise DataError(f"{path} has geometry that is not in degrees, and names no other system")
    frame.attrs["file"] = str(path)
    return frame


def dataset_frame(table: pa.Table) -> pd.DataFrame:
    return _frame(table, geometry_of(table))


def geometry_of(dataset: pa.Table) -> dict[str, str | None]:
    """A built dataset's geometry columns, each with its CRS."""
    geo = json.loads((dataset.schema.metadata or {}).get(b"geo", "{}")).get("columns", {})
    return {name: crs_name(column["crs"]) for name, column in geo.items()}


def dataset_table(frame: pd.DataFrame) -> pa.Table:
    """The frame as (Geo)Parquet will hold it, without any trace of pandas."""
    # A named index, as after a groupby, holds the key.
    frame = frame.reset_index(drop=set(frame.index.names) <= {None, *frame.columns})
    frame.attrs = {}
    # Merging shapes into a plain frame gives a plain frame.
    if shapes := [name for name, kind in frame.dtypes.items() if kind.name == "geometry"]:
        active = getattr(frame, "active_geometry_name", None)
        frame = gpd.GeoDataFrame(frame, geometry=active if active in shapes else shapes[0])
    file = io.BytesIO()
    frame.to_parquet(file, index=False, compression=None)
    table = pq.ParquetFile(file).read()
    if not shapes:
        return table.replace_schema_metadata()
    geo = json.loads(table.schema.metadata[b"geo"])
    geo.pop("creator", None)
    return table.replace_schema_metadata({"geo": json.dumps(geo)})


def _frame(table: pa.Table, geometry: dict[str, str | None]) -> pd.DataFrame:
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get).copy()
    for name, crs in geometry.items():
        frame[name] = gpd.GeoSeries.from_wkb(frame[name], crs=crs)
    return gpd.GeoDataFrame(frame, geometry=next(iter(geometry))) if geometry else frame
