"""The two lines that open a dataset in each of pandas, DuckDB and R."""

import json

from ridescore_core import sql_text


def opening_lines(location: str) -> dict[str, tuple[str, str]]:
    """Return the lines that read the Parquet file at a path or URL, by the name of the tool."""
    text, sql = json.dumps(location, ensure_ascii=False), sql_text(location)
    return {
        "pandas": ("import pandas as pd", f"data = pd.read_parquet({text})"),
        "DuckDB": (f"CREATE VIEW data AS FROM read_parquet({sql});", "FROM data LIMIT 10;"),
        "R": ("library(arrow)", f"data <- read_parquet({text})"),
    }
