import json
import time
from dataclasses import replace
from datetime import date, timedelta

import pytest

from ridescore_assets.project import Project
from ridescore_assets.raw_data import ensure_snapshot
from ridescore_assets.settings import Settings
from ridescore_assets.sources.sample import write_sample
from ridescore_core.errors import CannotRun
from ridescore_core.http import client
from tests.snapshots import computed, records
from tests.sources.arcgis_server import ArcGis

TODAY = date.today()


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("city"), TODAY, blocks=60)


@pytest.fixture
def server(city, monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0.0001)
    with ArcGis(city.folder) as server:
        monkeypatch.setenv("RIDESCORE_ARCGIS_URL", server.url)
        yield server


def fetch(day=TODAY, say=lambda _: None, **settings):
    project = Project.open(replace(Settings.from_environment("live"), **settings))
    return ensure_snapshot(project, day, say)


def block_keys(snapshot):
    features = json.loads((snapshot.folder / "roadway_block.geojson").read_text())["features"]
    return [feature["properties"]["BLOCKKEY"] for feature in features]


def test_a_fetch_builds_the_same_datasets_as_the_rows_it_was_served(server, city):
    said = []
    snapshot = fetch(say=said.append)
    for dataset in ("crashes", "road_segment"):
        assert computed(dataset, snapshot).equals(computed(dataset, city))
    assert "fetching roadway_block.geojson: 25 of 60 rows" in said
    assert not snapshot.is_sample
    record = records(snapshot)["crashes.json"]
    assert record.url == f"{server.url}Public_Safety_WebMercator/MapServer/24"
    assert record.fetched_at


def test_only_cyclist_crashes_are_asked_for_with_a_day_to_spare(server):
    fetch()
    [where] = {each["where"] for each in server.requests if "returnCountOnly" in each} - {"1=1"}
    assert all(where in each["where"] or "1=1" in each["where"] for each in server.requests)
    assert "FATAL_BICYCLIST > 0" in where
    assert f"REPORTDATE < DATE '{TODAY + timedelta(days=2)}'" in where


def server_error(_):
    return {"error": {"code": 500, "message": "Error performing query", "details": ["Try later"]}}


def web_mercator(page):
    return page | {"spatialReference": {"wkid": 102100}}


PASSING = {
    "503": lambda _: (503, {}, ""),
    "an error inside 200": server_error,
    "an HTML page": lambda _: (200, {}, "<html>Maintenance</html>"),
    "a cut connection": lambda page: (200, {"Content-Length": 10**6}, json.dumps(page)[:99]),
    "a short page with the flag": lambda page: page | {"features": page["features"][:3]},
    "an empty page with the flag": lambda page: page | {"features": []},
    "a page that wrongly says it is the last": lambda page: page | {"exceededTransferLimit": False},
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_loses_no_row(server, city, fault):
    server.faults[3] = PASSING[fault]
    assert block_keys(fetch()) == block_keys(city)


@pytest.mark.parametrize("status", [429, 200])
def test_retry_after_is_honoured(server, status):
    server.faults[1] = lambda _: (status, {"Retry-After": 1}, '{"error": {"code": 429}}')
    fetch()
    assert server.times[2] - server.times[1] >= 1


LASTING = {
    "HTTP 503": lambda _: (503, {}, ""),
    "HTTP 202": lambda _: (202, {}, '{"status": "Pending"}'),
    "error 500: Error performing query Try later": server_error,
    "counts 61 rows but gave 60": lambda answer: {"count": 61} if "count" in answer else answer,
    "counts 60 rows but gave 0": lambda answer: answer | {"features": []},
    "not that of an ArcGIS layer": lambda _: {"hello": "world"},
    "its answer is not": lambda _: {"error": "busy"},
    r"error 1: \\x1b": lambda _: {"error": {"code": 1, "message": "\x1b[2J"}},
    "coordinate system 102100": web_mercator,
    "timed out": lambda answer: time.sleep(0.5) or answer,
}


@pytest.mark.parametrize("message", LASTING)
def test_a_lasting_fault_is_named_and_leaves_no_snapshot(server, tmp_path, monkeypatch, message):
    if message == "timed out":
        monkeypatch.setattr(client, "TIMEOUT", (5, 0.05))
    server.faults["all"] = LASTING[message]
    with pytest.raises(CannotRun, match=f"MapServer/163: .*{message}"):
        fetch()
    assert list((tmp_path / "data/raw").iterdir()) == []


def test_a_fault_in_the_last_layer_leaves_no_snapshot(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDESCORE_LAYER_DC_BOUNDARY", "Moved/MapServer/1")
    with pytest.raises(CannotRun, match="Moved/MapServer/1: error 400: Invalid URL"):
        fetch()
    assert list((tmp_path / "data/raw").iterdir()) == []


def test_a_kept_snapshot_is_never_fetched_again(server):
    first = fetch()
    server.requests.clear()
    assert fetch() == first
    assert server.requests == []


def test_a_past_day_is_not_filled_with_todays_rows(server):
    with pytest.raises(CannotRun, match="holds no snapshot"):
        fetch(TODAY - timedelta(days=3))
    assert server.requests == []


def test_secrets_in_a_layers_address_are_sent_but_not_recorded(server):
    snapshot = fetch(
        arcgis_url=server.url.replace("//", "//user:hunter2@"),
        layers={"crash_reports": "Public_Safety_WebMercator/MapServer/24?token=hunter2"},
    )
    assert any(request.get("token") == "hunter2" for request in server.requests)
    assert "hunter2" not in (snapshot.folder / "fetch.json").read_text()
