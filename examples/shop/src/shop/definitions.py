from pathlib import Path

import dagster as dg

from ridescore import with_descriptions

defs = with_descriptions(
    dg.load_from_defs_folder(path_within_project=Path(__file__).parent),
    database="duckdb:///shop.duckdb",
    blocking=True,
    package="package.yaml",
    watch=True,
)
