"""Another Dagster project's asset, with a description's metadata and checks."""

from pathlib import Path

import dagster as dg
import pandas as pd

from asset_checks.dagster_checks import description_checks
from asset_checks.dagster_metadata import described
from table_io.readers.formats import open_table

DESCRIPTION = Path(__file__).with_name("trees.yaml")


@dg.asset(**described(DESCRIPTION))
def trees() -> None:
    pd.DataFrame({"tree_id": [1, 2], "height": [11.5, 24.0]}).to_parquet("trees.parquet")


checks = description_checks(
    "trees", DESCRIPTION, lambda _, name: open_table(Path(f"{name}.parquet"))
)
