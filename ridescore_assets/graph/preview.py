"""The metadata that previews a built dataset in Dagster: its size, first rows and a small map."""

from pathlib import Path
from typing import Any

import dagster as dg

from data_package import map_preview
from descriptions import Description, description_path, read_description
from ridescore_core import markdown_table
from table_io import Table, open_parquet

_ROWS = 5


def preview(file: Path, descriptions: Path, manifest: Path) -> dict[str, Any]:
    """Return the materialization metadata for the dataset in a built Parquet file."""

    def load(name: str) -> tuple[Description, Table]:
        description = read_description(description_path(descriptions, name))
        return description, open_parquet(file.with_stem(name))

    table = open_parquet(file).in_memory()
    data = table.read()
    head = data.drop_columns(list(table.geometry)).slice(0, _ROWS)
    rows = [list(map(_rounded, row.values())) for row in head.to_pylist()]
    metadata = {
        "dagster/row_count": data.num_rows,
        "preview": dg.MetadataValue.md(markdown_table(head.column_names, rows)),
    }
    if picture := map_preview(file.stem, table, manifest, load):
        metadata["map"] = dg.MetadataValue.md(picture)
    return metadata


def _rounded(value: object) -> object:
    return f"{value:.8g}" if isinstance(value, float) else value
