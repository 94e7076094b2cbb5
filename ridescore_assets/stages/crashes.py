"""Crashes that hurt or killed a cyclist, inside the city and the five-year window."""

from datetime import date

import geopandas as gpd
import pandas as pd

from ridescore_assets.sources import fields
from ridescore_assets.sources.crash_window import CYCLIST_INJURIES, ZONE, first_day
from ridescore_core import DataError

COUNTS = {
    **CYCLIST_INJURIES,
    "total_bicycles": "TOTAL_BICYCLES",
    "bicyclists_impaired": "BICYCLISTSIMPAIRED",
    "total_vehicles": "TOTAL_VEHICLES",
    "total_pedestrians": "TOTAL_PEDESTRIANS",
}


def build(
    crash_reports: gpd.GeoDataFrame, dc_boundary: gpd.GeoDataFrame, snapshot_date: date
) -> gpd.GeoDataFrame:
    if not dc_boundary.geom_type.isin(["Polygon", "MultiPolygon"]).any():
        raise DataError(f"{dc_boundary.attrs.get('file', 'the boundary')} holds no polygon")
    crashes = gpd.GeoDataFrame(
        {
            "crash_id": fields.text(crash_reports, "CRIMEID"),
            "report_date": fields.timestamp(crash_reports, "REPORTDATE"),
            "address": fields.text(crash_reports, "ADDRESS"),
            **{name: fields.whole_number(crash_reports, field) for name, field in COUNTS.items()},
        },
        geometry=crash_reports.geometry,
    )
    inside = crashes.sindex.query(dc_boundary.geometry, predicate="intersects")[1]
    day = crashes["report_date"].dt.tz_convert(ZONE).dt.tz_localize(None).dt.normalize()
    window = pd.Timestamp(first_day(snapshot_date)), pd.Timestamp(snapshot_date)
    rules = {
        "no_location": ~(crashes.geometry.isna() | crashes.geometry.is_empty),
        "outside_boundary": crashes.index.isin(crashes.index[inside]),
        "no_cyclist_hurt": crashes[list(CYCLIST_INJURIES)].gt(0).any(axis=1).astype(bool),
        "undated": day.notna(),
        "outside_window": day.between(*window),
    }

    kept = pd.Series(True, index=crashes.index)
    facts = {}
    for rule, passes in rules.items():
        facts[f"left_out_{rule}"] = int((kept & ~passes).sum())
        kept &= passes
    crashes = crashes[kept].sort_values("crash_id", kind="stable", ignore_index=True)
    crashes.attrs["facts"] = facts
    return crashes
