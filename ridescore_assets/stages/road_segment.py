"""Roadway blocks, with the attributes that are scored and the crashes near each."""

import geopandas as gpd
import numpy as np
import pandas as pd

from ridescore_assets.sources import fields

METRIC_CRS = "EPSG:32618"  # UTM zone 18N
CRASH_DISTANCE_M = 10
DEFAULT_LANES = 1
DEFAULT_SPEED_MPH = 25

FUNCTIONS = {
    "11": "Interstate",
    "12": "Other Freeway and Expressway",
    "14": "Principal/Primary Arterial",
    "16": "Minor Arterial",
    "17": "Collector",
    "18": "Other",
    "19": "Local",
}
BIKE_LANE_FIELDS = {  # best facility first
    "BIKELANE_PROTECTED": "protected_track",
    "BIKELANE_DUAL_PROTECTED": "protected_track",
    "BIKELANE_BUFFERED": "buffered_lane",
    "BIKELANE_DUAL_BUFFERED": "buffered_lane",
    "BIKELANE_CONVENTIONAL": "painted_lane",
}
DIRECTIONS = ["IB", "OB", "BD"]


def build(roadway_block: gpd.GeoDataFrame, crashes: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    blocks = roadway_block
    road_class = fields.text(blocks, "DCFUNCTIONALCLASS")
    lanes = fields.whole_number(blocks, "TOTALTRAVELLANES")
    limits = [fields.whole_number(blocks, f"SPEEDLIMITS_{way}") for way in ("OB", "IB")]
    speed = pd.concat(limits, axis=1).max(axis=1)
    lanes_known, speed_known = lanes.ge(0).fillna(False), speed.gt(0).fillna(False)
    bike_codes = pd.DataFrame({f: fields.text(blocks, f).str.upper() for f in BIKE_LANE_FIELDS})
    bike_lanes = bike_codes.isin(DIRECTIONS)
    facility = np.select(list(bike_lanes.to_numpy().T), list(BIKE_LANE_FIELDS.values()), "none")
    width = fields.number(blocks, "TOTALCROSSSECTIONWIDTH")
    pavement = fields.text(blocks, "PCI_CONDCATEGORY").str.title()
    centrelines = _single_lines(blocks.geometry)
    on_the_ground = centrelines.to_crs(METRIC_CRS)

    segments = gpd.GeoDataFrame(
        {
            "segment_id": fields.text(blocks, "BLOCKKEY"),
            "route_id": fields.text(blocks, "ROUTEID"),
            "route_name": fields.text(blocks, "ROUTENAME"),
            "function": road_class.map(FUNCTIONS).astype(fields.TEXT).fillna("Other"),
            "num_lanes_raw": lanes,
            "num_lanes": lanes.where(lanes_known, DEFAULT_LANES),
            "speed_limit_raw": speed,
            "speed_limit": speed.where(speed_known, DEFAULT_SPEED_MPH),
            "bike_facility_type": pd.Series(facility, index=blocks.index, dtype=fields.TEXT),
            "parking_presence": fields.number(blocks, "TOTALPARKINGLANES") > 0,
            "road_width": width.where(width > 0),
            "slow_street": fields.text(blocks, "SLOWSTREETINFO"),
            "pavement_condition": pavement.mask(pavement == "No Data"),
            "len": on_the_ground.length,
            **_crash_counts(on_the_ground, crashes),
        },
        geometry=centrelines,
    ).sort_values("segment_id", kind="stable", ignore_index=True)
    segments.insert(1, "tile_id", np.arange(len(segments), dtype="int32"))
    segments.attrs["facts"] = {
        "speed_limits_filled_in": _share(~speed_known),
        "lane_counts_filled_in": _share(~lanes_known),
        "road_classes_filled_in": _share(road_class.isna()),
        "bike_lane_codes_unknown": _share(~bike_codes.stack().dropna().isin(DIRECTIONS)),
        "road_class_codes_unknown": _share(~road_class.dropna().isin(FUNCTIONS)),
    }
    return segments


def _single_lines(lines: gpd.GeoSeries) -> gpd.GeoSeries:
    """Merge each MultiLineString into one line. One whose parts do not meet is left as it is."""
    wrapped = lines.geom_type == "MultiLineString"
    merged = lines.copy()
    merged[wrapped] = lines[wrapped].line_merge()
    return merged


def _crash_counts(blocks: gpd.GeoSeries, crashes: gpd.GeoDataFrame) -> dict[str, np.ndarray]:
    points = crashes.geometry.to_crs(METRIC_CRS)
    crash, block = blocks.sindex.query(points, predicate="dwithin", distance=CRASH_DISTANCE_M)
    counted = {
        "crash_count_5yr": np.ones(len(crashes), dtype=bool),
        "serious_injury_count_5yr": crashes["major_injuries_bicyclist"].fillna(0).to_numpy() > 0,
        "fatal_count_5yr": crashes["fatal_bicyclist"].fillna(0).to_numpy() > 0,
    }
    return {
        name: np.bincount(block[counts[crash]], minlength=len(blocks)).astype("int32")
        for name, counts in counted.items()
    }


def _share(flags: pd.Series | pd.DataFrame) -> float:
    return float(flags.to_numpy(dtype=bool).mean()) if len(flags) else 0.0
