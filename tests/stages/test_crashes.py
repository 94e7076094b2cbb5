from datetime import date

import geopandas as gpd
import pytest
from shapely import Point, Polygon

from ridescore_assets.stages import crashes

CITY = gpd.GeoDataFrame(geometry=[Polygon([(0, 0), (2, 0), (0, 2)])], crs=4326)


def report(**changes):
    return {
        "CRIMEID": "007",
        "REPORTDATE": "2024-01-01T12:00:00Z",
        "ADDRESS": "1 ELM ST",
        **dict.fromkeys(crashes.COUNTS.values(), 0),
        "MINORINJURIES_BICYCLIST": 1,
        "geometry": Point(0.5, 0.5),
    } | changes


def build(*reports, day=date(2026, 8, 5)):
    return crashes.build(gpd.GeoDataFrame(list(reports), crs=4326), CITY, day)


@pytest.mark.parametrize(
    ("reported", "kept"),
    [
        ("2021-08-05T03:59:59Z", False),  # still the 4th in Washington
        ("2021-08-05T04:00:00Z", True),
        ("2026-08-06T03:59:59Z", True),
        ("2026-08-06T00:00:00-04:00", False),
    ],
)
def test_the_window_is_five_years_of_washington_days_with_both_ends(reported, kept):
    assert len(build(report(REPORTDATE=reported))) == kept


def test_a_window_can_end_on_a_leap_day():
    assert len(build(report(REPORTDATE="2023-02-28T12:00:00Z"), day=date(2028, 2, 29))) == 1


@pytest.mark.parametrize("field", crashes.CYCLIST_INJURIES.values())
def test_any_cyclist_injury_keeps_a_crash(field):
    assert len(build(report(**{"MINORINJURIES_BICYCLIST": None, field: 1}))) == 1


def test_each_rule_reports_how_many_it_left_out():
    built = build(
        report(),
        report(geometry=None),
        report(geometry=Point(1.9, 1.9)),  # inside the bounding box only
        report(MINORINJURIES_BICYCLIST=0),
        report(MINORINJURIES_BICYCLIST=None),
        report(REPORTDATE=None),
        report(REPORTDATE="-2208988800000"),
    )
    assert built["crash_id"].tolist() == ["007"]
    assert built.attrs["facts"] == {
        "left_out_no_location": 1,
        "left_out_outside_boundary": 1,
        "left_out_no_cyclist_hurt": 2,
        "left_out_undated": 1,
        "left_out_outside_window": 1,
    }
