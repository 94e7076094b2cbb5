"""A look at a built dataset, for its materialization: size, first rows and a small map."""

from pathlib import Path

import dagster as dg
import shapely

from asset_checks.map_picture import data_address, plain_png
from asset_checks.map_plane import Strokes
from asset_checks.markdown import markdown_table
from table_io.readers.parquet import open_parquet

MAP_PIXELS = 420
_ROWS = 5


def preview(path: Path) -> dict[str, int | dg.MarkdownMetadataValue]:
    table = open_parquet(path)
    data = table.read()
    head = data.drop_columns(list(table.geometry)).slice(0, _ROWS)
    rows = [list(map(_shown, row.values())) for row in head.to_pylist()]
    shown: dict[str, int | dg.MarkdownMetadataValue] = {
        "dagster/row_count": data.num_rows,
        "preview": dg.MetadataValue.md(markdown_table(head.column_names, rows)),
    }
    column, crs = next(iter(table.geometry.items()), ("", None))
    if crs and data.num_rows:
        strokes = Strokes.of(shapely.from_wkb(data[column].to_numpy()), crs)
        shown["map"] = dg.MetadataValue.md(
            f"![Map]({data_address(plain_png(strokes, MAP_PIXELS))})"
        )
    return shown


def _shown(value: object) -> object:
    return f"{value:.8g}" if isinstance(value, float) else value
