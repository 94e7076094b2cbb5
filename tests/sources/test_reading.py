"""Source files as people save them, and damaged ones."""

import json
from datetime import UTC, datetime

import pyproj
import pytest

from ridescore_core.errors import DataError
from table_io.readers import json_file
from tests.snapshots import BOUNDARY, CRASHES, ROADS, computed, edit_file, edit_rows, small_city
from tests.sources.arcgis_server import as_esri


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    city = small_city(tmp_path_factory.mktemp("clean"))
    return {name: computed(name, city) for name in ("crashes", "road_segment")}


def everywhere(change):
    return lambda city: [edit_rows(city, file, change) for file in (ROADS, CRASHES)]


def saved_as(encoding):
    def save(city):
        for path in city.folder.iterdir():
            text = json.dumps(json.loads(path.read_text()), indent=2)
            path.write_text(text, encoding=encoding, newline="\r\n")

    return save


def iso_dates(row):
    ms = row["REPORTDATE"]
    return row | {"REPORTDATE": ms and datetime.fromtimestamp(ms / 1000, UTC).isoformat()}


def wrapped_lines(document):
    for feature in document["features"]:
        line = feature["geometry"]["coordinates"]
        feature["geometry"] = {"type": "MultiLineString", "coordinates": [line[:4], line[3:]]}


def esri(document):
    document["features"] = [as_esri(feature) for feature in document["features"]]


SAME = {
    "lower-case fields": everywhere(lambda row: {k.lower(): v for k, v in row.items()}),
    "numbers as text": everywhere(
        lambda r: {k: "" if v is None else f"{v} " for k, v in r.items()}
    ),
    "whole numbers as floats": everywhere(
        lambda row: {k: float(v) if isinstance(v, int) else v for k, v in row.items()}
    ),
    "ids as numbers": everywhere(
        lambda row: row | {k: int(row[k]) for k in ("ROUTEID", "CRIMEID") if k in row}
    ),
    "a BOM and Windows line ends": saved_as("utf-8-sig"),
    "UTF-16": saved_as("utf-16"),
    "ISO dates": lambda city: edit_rows(city, CRASHES, iso_dates),
    "another row order": lambda city: [
        edit_file(city, file, lambda d: d["features"].reverse()) for file in (ROADS, CRASHES)
    ],
    "lines in parts": lambda city: edit_file(city, ROADS, wrapped_lines),
    "Esri JSON throughout": lambda city: [edit_file(city, f, esri) for f in (ROADS, BOUNDARY)],
}


@pytest.mark.parametrize("variant", SAME)
def test_a_file_saved_another_way_gives_the_same_data(city, clean, variant):
    SAME[variant](city)
    for name, expected in clean.items():
        assert computed(name, city).equals(expected)


def test_a_field_whose_kind_changes_far_down_the_file_is_read_whole(city, clean, monkeypatch):
    monkeypatch.setattr(json_file, "_SLICE_SIZE", 7)

    def later_as_text(document):
        for feature in document["features"][30:]:
            lanes = feature["properties"]["TOTALTRAVELLANES"]
            feature["properties"]["TOTALTRAVELLANES"] = None if lanes is None else str(lanes)

    edit_file(city, ROADS, later_as_text)
    assert computed("road_segment", city).equals(clean["road_segment"])


@pytest.mark.parametrize("declared", [True, False])
def test_web_mercator_is_converted_if_declared_and_refused_if_not(city, clean, declared):
    project = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform

    def mercator(document):
        for feature in document["features"]:
            shape = feature["geometry"]
            shape["coordinates"] = [project(x, y) for x, y, _ in shape["coordinates"]]
        if declared:
            document["crs"] = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}

    edit_file(city, ROADS, mercator)
    if declared:
        lengths = computed("road_segment", city)["len"].to_pylist()
        assert lengths == pytest.approx(clean["road_segment"]["len"].to_pylist())
    else:
        with pytest.raises(DataError, match=f"{ROADS} has geometry that is not in degrees"):
            computed("road_segment", city)


@pytest.mark.parametrize(
    ("file", "field"),
    [(ROADS, "SPEEDLIMITS_IB"), (ROADS, "BIKELANE_DUAL_BUFFERED"), (CRASHES, "FATAL_BICYCLIST")],
)
def test_a_missing_field_is_named_with_its_file(city, file, field):
    edit_rows(city, file, lambda row: {k: v for k, v in row.items() if k != field})
    with pytest.raises(DataError, match=f"{file} has no field {field}"):
        computed("road_segment", city)


@pytest.mark.parametrize(
    ("file", "field", "value"),
    [
        (ROADS, "SPEEDLIMITS_OB", "25 mph"),
        (ROADS, "TOTALTRAVELLANES", 2.5),
        (ROADS, "TOTALTRAVELLANES", 70000),
        (CRASHES, "REPORTDATE", "01/02/2024"),
    ],
)
def test_a_value_that_cannot_be_read_is_named_and_not_guessed(city, file, field, value):
    edit_rows(city, file, lambda row: row | {field: value})
    with pytest.raises(DataError, match=f"{file} has '{value}' in the field {field} of feature 1"):
        computed("road_segment", city)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "<html>Gateway timeout</html>",
        '{"features": [{"properties": {"BLOCKKEY": "a',
        '{"error": {"code": 500}}',
        "[1, 2]",
        '{"features": [7]}',
        '{"features": [{"geometry": {"type": "LineString", "coordinates": "x"}}]}',
        '{"features": [], "properties": {"exceededTransferLimit": true}}',
    ],
)
def test_a_damaged_file_is_named(city, content):
    (city.folder / ROADS).write_text(content)
    with pytest.raises(DataError, match=f"{ROADS} cannot be read"):
        computed("road_segment", city)


def test_a_boundary_without_a_polygon_is_named(city):
    edit_file(city, BOUNDARY, lambda document: document["features"].clear())
    with pytest.raises(DataError, match=f"{BOUNDARY} holds no polygon"):
        computed("crashes", city)
