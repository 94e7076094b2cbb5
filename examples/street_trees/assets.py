"""A parks department's sites, and its monthly inspections of the trees in them."""

import dagster as dg
import pandas as pd

months = dg.StaticPartitionsDefinition(["2026-01", "2026-02"])


@dg.asset(group_name="parks")
def sites() -> pd.DataFrame:
    return pd.read_csv("survey/sites.csv")


@dg.asset(group_name="parks", partitions_def=months)
def inspections(context: dg.AssetExecutionContext) -> pd.DataFrame:
    return pd.read_csv(f"survey/inspections-{context.partition_key}.csv")
