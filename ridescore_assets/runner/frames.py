"""Convert Arrow tables to the pandas frames that stages work on."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from ridescore_assets.sources.fields import TEXT
from ridescore_core import DataError
from table_io import (
    DEFAULT_FORMAT,
    LON_LAT,
    Format,
    Table,
    print_assumptions,
    read_source,
    table_frame,
)


def source_frame(path: Path, format: Format = DEFAULT_FORMAT) -> pd.DataFrame:
    """Read a source file as a frame, with any geometry in two dimensions and in EPSG:4326."""
    table = read_source(path, format)
    print_assumptions(table)
    if None in table.geometry.values():
        raise DataError(f"{path} names a coordinate system that is not known")
    frame = dataset_frame(table)
    for name in table.geometry:
        frame[name] = shapes = gpd.GeoSeries(frame[name]).force_2d().to_crs(LON_LAT)
        located = shapes.bounds.dropna().abs()
        if len(located) and np.all(located["maxy"] > 90):
            raise DataError(
                f"{path} has geometry that is not in degrees, and names no other system"
            )
    frame.attrs["file"] = str(path)
    return frame


def dataset_frame(table: Table) -> pd.DataFrame:
    # pandas 2 would hold text as objects, which have no type when all are null.
    return table_frame(table, TEXT)
