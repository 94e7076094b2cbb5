import re

import geopandas as gpd
import pandas as pd
import pyproj
import pytest
from shapely import LineString, MultiLineString, Point

from descriptions.files import read_description
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS
from ridescore_assets.stages import ridescore_v1_scores, road_segment

GROUND = pyproj.Geod(ellps="WGS84")
CORNER = (-77.02, 38.9)


def away(metres, bearing, start=CORNER):
    return GROUND.fwd(*start, bearing, metres)[:2]


def block(**changes):
    return {
        "BLOCKKEY": "a",
        "ROUTEID": "0110",
        "ROUTENAME": "ELM ST NW",
        "DCFUNCTIONALCLASS": 19,
        "TOTALTRAVELLANES": 2,
        "SPEEDLIMITS_OB": 20,
        "SPEEDLIMITS_IB": None,
        **dict.fromkeys(road_segment.BIKE_LANE_FIELDS),
        "TOTALPARKINGLANES": 1,
        "TOTALCROSSSECTIONWIDTH": 30,
        "SLOWSTREETINFO": None,
        "PCI_CONDCATEGORY": "Good",
        "geometry": LineString([CORNER, away(100, 0)]),
    } | changes


def roads(*blocks, crashes=()):
    columns = ["geometry", "major_injuries_bicyclist", "fatal_bicyclist"]
    rows = pd.DataFrame([(Point(at), *counts) for at, *counts in crashes], columns=columns)
    return road_segment.build(
        gpd.GeoDataFrame(list(blocks), crs=4326), gpd.GeoDataFrame(rows, crs=4326)
    )


def row(**changes):
    built = roads(block(**changes))
    both = built.join(ridescore_v1_scores.build(built).drop(columns="segment_id")).iloc[0]
    return {name: None if pd.isna(value) else value for name, value in both.items()}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, {"route_id": "0110", "len": pytest.approx(100, abs=0.01), "ridescore_v1": 75}),
        ({"DCFUNCTIONALCLASS": 18}, {"function": "Other", "function_score": 0}),
        ({"DCFUNCTIONALCLASS": None}, {"function": "Other"}),
        ({"DCFUNCTIONALCLASS": 14}, {"function_score": 25}),
        ({"TOTALTRAVELLANES": -1}, {"num_lanes_raw": -1, "num_lanes": 1, "num_lanes_score": 100}),
        ({"TOTALTRAVELLANES": None}, {"num_lanes_raw": None, "num_lanes": 1}),
        ({"TOTALTRAVELLANES": 0}, {"num_lanes": 0, "num_lanes_score": 100}),
        ({"TOTALTRAVELLANES": 5}, {"num_lanes_score": 25}),
        ({"TOTALTRAVELLANES": 6}, {"num_lanes_score": 0}),
        ({"SPEEDLIMITS_IB": 35}, {"speed_limit_raw": 35, "speedlimit_score": 30}),
        ({"SPEEDLIMITS_OB": None}, {"speed_limit_raw": None, "speed_limit": 25}),
        ({"SPEEDLIMITS_OB": 0}, {"speed_limit_raw": 0, "speed_limit": 25}),
        ({"SPEEDLIMITS_OB": 1}, {"speed_limit": 1}),
        ({"SPEEDLIMITS_OB": 55}, {"speedlimit_score": 0}),
        ({"BIKELANE_DUAL_BUFFERED": "BD"}, {"facility_score": 75, "ridescore_v1": 75.5}),
        (
            {"BIKELANE_CONVENTIONAL": "IB", "BIKELANE_DUAL_PROTECTED": "OB"},
            {"bike_facility_type": "protected_track", "ridescore_v1": 91},
        ),
        ({"BIKELANE_PROTECTED": "No"}, {"bike_facility_type": "none"}),
        ({"TOTALPARKINGLANES": None}, {"parking_presence": False}),
        ({"TOTALCROSSSECTIONWIDTH": 0}, {"road_width": None, "road_width_score": None}),
        ({"TOTALCROSSSECTIONWIDTH": 30.5}, {"road_width_score": 69.5}),
        ({"TOTALCROSSSECTIONWIDTH": 130}, {"road_width_score": 0}),
        ({"PCI_CONDCATEGORY": "Very Poor"}, {"pavement_condition_score": 0}),
        (
            {"PCI_CONDCATEGORY": "No Data"},
            {"pavement_condition": None, "pavement_condition_score": 50},
        ),
    ],
    ids=str,
)
def test_each_field_follows_its_rule(given, expected):
    built = row(**given)
    assert {name: built[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("lane", "road_class", "mph", "lanes", "level"),
    [
        ("PROTECTED", 14, 45, 6, 1),
        ("BUFFERED", 14, 25, 2, 2),
        ("CONVENTIONAL", 14, 25, 3, 3),
        ("CONVENTIONAL", 14, 30, 2, 3),
        ("BUFFERED", 19, 35, 2, 4),
        ("BUFFERED", 19, 20, 4, 4),
        (None, 19, 20, 2, 2),
        (None, 19, 30, 2, 3),
        (None, 19, 35, 2, 4),
        (None, 19, 20, 3, 4),
        (None, 17, 20, 2, 4),
    ],
)
def test_traffic_stress_steps_at_its_thresholds(lane, road_class, mph, lanes, level):
    given = {"DCFUNCTIONALCLASS": road_class, "SPEEDLIMITS_OB": mph, "TOTALTRAVELLANES": lanes}
    assert row(**given, **({f"BIKELANE_{lane}": "IB"} if lane else {}))["lts_level"] == level


def test_parts_that_meet_are_joined_whichever_way_each_was_drawn():
    a, b, c, d = (away(metres, 0) for metres in (0, 10, 20, 30))
    parts = MultiLineString([[a, b], [c, b], [c, d]])
    assert row(geometry=parts)["geometry"] == LineString([a, b, c, d])


def test_crashes_count_within_ten_metres_on_the_ground_and_for_each_block_at_a_corner():
    middle = away(50, 0)
    built = roads(
        block(BLOCKKEY="b"),
        block(BLOCKKEY="a", geometry=LineString([CORNER, away(100, 90)])),
        crashes=[(away(9.9, 90, middle), 2, 0), (away(10.1, 90, middle), 1, 1), (CORNER, 0, 1)],
    )
    columns = ["segment_id", "tile_id", "crash_count_5yr", "serious_injury_count_5yr"]
    assert built[[*columns, "fatal_count_5yr"]].to_numpy().tolist() == [
        ["a", 0, 1, 0, 1],
        ["b", 1, 2, 1, 1],
    ]


def test_the_crash_score_reaches_zero_at_the_nearest_observed_95th_percentile():
    built = roads(*(block(BLOCKKEY=f"{n:02}") for n in range(20)))
    scores = ridescore_v1_scores.build(built.assign(crash_count_5yr=[0] * 17 + [1, 4, 9]))
    assert scores.attrs["facts"]["crash_count_p95"] == 4
    assert scores["s_crash"].tolist()[-4:] == [100, 75, 0, 0]


def test_the_description_gives_the_scale_that_the_weights_allow():
    stage = ridescore_v1_scores
    stress = [stage.WEIGHTS["s_lts"] * points for points in stage.LTS_SCORES.values()]
    crash = 100 * stage.WEIGHTS["s_crash"]
    bonus = max(stage.FACILITY_BONUS.values()) * stage.WEIGHTS["s_facility"]
    columns = read_description(SHIPPED_DESCRIPTIONS / "ridescore_v1_scores.yaml").columns
    [text] = (column.description for column in columns if column.name == "ridescore_v1")
    figures = [max(stress) + crash + bonus, min(stress), min(stress), max(stress), crash, bonus]
    assert re.findall(r"\d+", text) == [f"{figure:g}" for figure in figures]
