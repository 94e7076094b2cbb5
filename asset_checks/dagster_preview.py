"""A look at a built dataset, for its materialization: size, first rows and a small map."""

from pathlib import Path

import dagster as dg
import geopandas as gpd

from asset_checks.map_picture import data_address, map_png
from asset_checks.markdown import markdown_table
from table_io.crs import LON_LAT
from table_io.readers.parquet import open_parquet

_ROWS = 5


def preview(path: Path) -> dict[str, int | dg.MarkdownMetadataValue]:
    table = open_parquet(path)
    data = table.read()
    head = data.drop_columns(list(table.geometry)).slice(0, _ROWS)
    rows = [["" if v is None else str(v) for v in row.values()] for row in head.to_pylist()]
    shown: dict[str, int | dg.MarkdownMetadataValue] = {
        "dagster/row_count": data.num_rows,
        "preview": dg.MetadataValue.md(markdown_table(head.column_names, rows)),
    }
    column, crs = next(iter(table.geometry.items()), ("", None))
    if crs and data.num_rows:
        shapes = gpd.GeoSeries.from_wkb(data[column].to_numpy(), crs=crs).to_crs(LON_LAT).to_numpy()
        shown["map"] = dg.MetadataValue.md(f"![Map]({data_address(map_png(shapes, size=420))})")
    return shown
