"""Convert a `Table` to a pandas or geopandas frame."""

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from table_io.table import Table

# Without these, pandas turns whole numbers into floats, and bools into objects, to hold a null.
_NULLABLE = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
}


def table_frame(table: Table, text: object = None) -> pd.DataFrame:
    """Return the table as a frame. `text` is the dtype of text, in place of pandas' default."""
    geometry, dtypes = table.geometry, {**_NULLABLE, pa.string(): text, pa.large_string(): text}
    frame: pd.DataFrame = table.read().to_pandas(types_mapper=dtypes.get).copy()
    for name, crs in geometry.items():
        frame[name] = gpd.GeoSeries.from_wkb(frame[name], crs=crs)
    return gpd.GeoDataFrame(frame, geometry=next(iter(geometry))) if geometry else frame
