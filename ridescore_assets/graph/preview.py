"""The metadata that previews a built dataset in Dagster: its size, first rows and a small map."""

from pathlib import Path
from typing import Any

import dagster as dg

from asset_checks import preview_metadata, private_columns
from data_package import map_preview
from descriptions import (
    Description,
    DescriptionError,
    Undescribed,
    description_path,
    read_description,
)
from table_io import Table, open_parquet


def preview(file: Path, descriptions: Path, manifest: Path) -> dict[str, Any]:
    """Return the materialization metadata for the dataset in a built Parquet file."""

    def load(name: str) -> tuple[Description, Table]:
        description = read_description(description_path(descriptions, name))
        return description, open_parquet(file.with_stem(name))

    table, description = open_parquet(file).in_memory(), None
    try:
        description, _ = load(file.stem)
    except Undescribed:
        pass
    except DescriptionError:  # It may mark columns whose values must not be shown.
        return {"dagster/row_count": table.read().num_rows}
    metadata = preview_metadata(table, description)
    is_private = description and private_columns(description)
    if not is_private and (picture := map_preview(file.stem, table, manifest, load)):
        metadata["map"] = dg.MetadataValue.md(picture)
    return metadata
