"""The lowest versions that we declare give what the pinned ones do. `make test-lowest` runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
from shapely import Point

from tests.snapshots import ROADS, edit_rows

pytestmark = pytest.mark.skipif("PINNED_BIN" not in os.environ, reason="run: make test-lowest")


def command_in(folder):
    def run(*args, status=0):
        command = [Path(folder, "ridescore"), *args]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == status, result.stdout + result.stderr
        return json.loads(result.stdout) if "--json" in args else result.stdout

    return run


pinned = command_in(os.environ.get("PINNED_BIN"))
lowest = command_in(Path(sys.executable).parent)


def test_a_build_has_the_same_digest(city, monkeypatch):
    assert pd.__version__.startswith("2.2.")
    digests = []
    for folder, ridescore in {"pinned": pinned, "lowest": lowest}.items():
        monkeypatch.setenv("RIDESCORE_DATA", folder)
        package = Path(ridescore("build", "--json")["package"])
        pinned("verify", package)
        digests.append(json.loads((package / "datapackage.json").read_text())["ridescore:digest"])
    assert digests[0] == digests[1]


def write_places(path, names):
    places = gpd.GeoDataFrame(
        {"id": [1, 2], "name": names, "height": [2.5, None]}, geometry=[Point(1, 2)] * 2, crs=4326
    )
    match path.suffix:
        case ".csv":
            places.drop(columns="geometry").to_csv(path, index=False)
        case ".xlsx":
            places.drop(columns="geometry").to_excel(path, index=False)
        case ".parquet":
            places.to_parquet(path)
        case _:
            places.to_file(path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "geojson", "gpkg"])
def test_each_format_gets_the_same_verdict(suffix, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path))
    good, bad = Path(f"good.{suffix}"), Path(f"bad.{suffix}")
    write_places(good, ["Café", "Øre"])
    write_places(bad, ["Café", None])
    pinned("describe", "places", "--data", good)
    lowest("check", "places", "--data", good)
    check = ("check", "places", "--data", bad, "--json")
    verdict = lowest(*check, status=1)
    assert [(each["check"], each["column"]) for each in verdict["findings"]] == [("nulls", "name")]
    assert verdict == pinned(*check, status=1)


def test_a_drift_run_continues_from_the_other_versions_and_finds_only_a_real_change(city):
    pinned("build")
    pinned("drift", "run")
    assert lowest("drift", "run", "--json")["findings"] == []
    edit_rows(city, ROADS, lambda row: {k: v for k, v in row.items() if k != "ROUTENAME"})
    [finding] = lowest("drift", "run", "--json")["findings"]
    assert finding["change_class"] == "removal"
