"""A look at a built dataset, for its materialization: size, first rows and a small map."""

import base64
from pathlib import Path

import dagster as dg
import shapely

from asset_checks.text import markdown_table
from ridescore_assets.package.map_picture import map_png
from ridescore_assets.readers.parquet import open_parquet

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
    if table.geometry and data.num_rows:
        shapes = shapely.from_wkb(data[next(iter(table.geometry))].to_numpy())
        picture = base64.b64encode(map_png(shapes, size=420)).decode()
        shown["map"] = dg.MetadataValue.md(f"![Map](data:image/png;base64,{picture})")
    return shown
