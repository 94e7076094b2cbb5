"""A source is one YAML entry, and a stage names it."""

import json
import shutil
from datetime import date, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

from ridescore_assets.project import Project
from ridescore_assets.runner.builder import bring_up_to_date
from ridescore_assets.settings import SHIPPED_SOURCES, Settings
from ridescore_assets.sources.crash_window import CYCLIST_INJURIES
from ridescore_assets.sources.declared import declared_sources
from tests.checkout import replace_in
from tests.loopback import LoopbackServer
from tests.snapshots import CRASHES, DAY, small_city
from tests.sources.arcgis_server import ArcGis

COUNTS = "station,riders\n" + "".join(f"S{n},{100 + n}\n" for n in range(30))
ENTRY = "{id: counts, path: counts.csv, title: Bike counts, credit: The counters' club}"
DESCRIPTION = """
dataset: riders
title: Riders
description: Riders by station.
key: [station]
columns:
  - {name: station, type: string, description: The station.}
  - {name: riders, type: int64, description: How many passed.}
"""


@pytest.fixture
def declare(tmp_path, monkeypatch):
    def write(*entries):
        more = "".join(f"  - {entry}\n" for entry in entries)
        (tmp_path / "sources.yaml").write_text(SHIPPED_SOURCES.read_text() + more)

    monkeypatch.setenv("RIDESCORE_SOURCES", str(tmp_path / "sources.yaml"))
    write()
    return write


@pytest.fixture
def riders(declare, add_stage, descriptions):
    """A described stage that passes on the source `counts`, which is a file."""
    declare(ENTRY)
    Path("counts.csv").write_text(COUNTS)
    add_stage("riders", "def build(counts):\n    return counts\n")
    (descriptions / "riders.yaml").write_text(DESCRIPTION)


@pytest.fixture
def web(tmp_path):
    """The address of the test's folder. `asked` lists the requests."""

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.asked.append(self.path)

    with LoopbackServer(partial(Files, directory=tmp_path)) as server:
        server.asked = []
        yield server


def first_count(built):
    return pd.read_parquet(built["datasets"]["riders"])["riders"][0]


def credited(built):
    descriptor = json.loads((Path(built["package"]) / "datapackage.json").read_text())
    return {source["title"]: source for source in descriptor["sources"]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", ["sample", "snapshots"])
def test_a_snapshot_that_lacks_a_source_builds_with_the_file_as_it_is_now(
    city, riders, build, source
):
    before = contents(city.folder.parent)
    run = partial(build, "--source", source, "--run-date", DAY)
    first = run()
    assert (first["version"], first_count(first)) == ("1.0.0", 100)
    assert "The counters' club" in credited(first)["Bike counts"].values()
    assert "CC0" not in (Path(first["package"]) / "datapackage.json").read_text()
    assert run()["ran"] == []

    replace_in(Path("counts.csv"), "S0,100", "S0,101")
    second = run()
    assert (second["version"], second["ran"], first_count(second)) == ("1.1.0", ["riders"], 101)
    assert contents(city.folder.parent) == before


@pytest.mark.parametrize(
    ("file", "text", "weight"),
    [
        ("weights.csv", "name,weight\nlane,{}\n", "weights['weight'][0]"),
        ("weights.yaml", "lane: {}\n", "yaml.safe_load(weights.read_text())['lane']"),
    ],
)
def test_a_declared_look_up_file_runs_its_stage_only_when_it_changes(
    city, declare, add_stage, home, file, text, weight
):
    declare(f"{{id: weights, path: {file}}}")
    code = f"import yaml\ndef build(crashes, weights):\n    return crashes.assign(w={weight})\n"
    add_stage("weighted", code)
    runs = []
    for value in (1, 1, 2):
        Path(file).write_text(text.format(value))
        runs.append(bring_up_to_date(Project.open(Settings.from_environment()), "weighted"))
    assert runs == [["crashes", "weighted"], [], ["weighted"]]
    assert pd.read_parquet(home / "datasets/weighted.parquet")["w"][0] == 2


def test_a_guessed_encoding_withholds_the_package(city, riders, declare, build):
    Path("counts.csv").write_bytes(f"{COUNTS}Gare de Genève,7\n".encode("cp1252"))
    assert "the source counts in sources.yaml: line 32 of" in build(status=1)["said"]
    declare(ENTRY.replace("}", ", format: {encoding: cp1252}}"))
    assert build()["version"] == "1.0.0"


def test_a_build_says_what_it_assumed_of_a_source(city, riders, build):
    Path("counts.csv").write_text(f"Counts of 2026\n\n{COUNTS}")
    [assumed] = [line for line in build()["said"].splitlines() if line.startswith("assumed")]
    assert assumed.endswith("counts.csv: the table starts on row 3; the rows above it are skipped")


def test_a_snapshot_that_holds_the_source_keeps_its_own_copy(city, riders, build):
    (city.folder / "counts.csv").write_text(COUNTS.replace("S0,100", "S0,7"))
    assert first_count(build()) == 7


def test_a_file_that_changes_twice_in_a_day_is_kept_each_time(riders, build, tmp_path, monkeypatch):
    with ArcGis(small_city(tmp_path / "served", date.today()).folder, 100) as server:
        monkeypatch.setenv("RIDESCORE_ARCGIS_URL", server.url)
        build("--source", "live")
    for count in (101, 102):
        replace_in(Path("counts.csv"), f"S0,{count - 1}", f"S0,{count}")
        assert first_count(build()) == count
    kept = sorted(path.read_text().split()[1] for path in tmp_path.glob("data/raw/**/counts.csv"))
    assert kept == ["S0,100", "S0,101", "S0,102"]

    copy = shutil.copytree(tmp_path / "data/raw", tmp_path / "copy")
    Path("counts.csv").unlink()
    assert first_count(build("--source", copy)) == 102


def test_an_address_is_fetched_once_a_day_or_when_it_is_edited(city, riders, declare, web, build):
    for query in ("a", "a", "b"):
        declare(f"{{id: counts, url: '{web.url}/counts.csv?token={query}'}}")
        built = build()
    assert web.asked == ["/counts.csv?token=a", "/counts.csv?token=b"]
    assert credited(built)["counts"]["path"] == f"{web.url}/counts.csv"

    yesterday = date.today() - timedelta(days=1)
    replace_in(Path("data/sample/added/2/fetch.json"), str(date.today()), str(yesterday))
    build()
    assert len(web.asked) == 3


def test_a_source_that_is_gone_stops_only_the_stage_that_reads_it(city, riders, build):
    build()
    Path("counts.csv").unlink()
    built = build(status=2)
    assert "counts.csv: there is no such file" in built["errors"][0]
    assert sorted(built["datasets"]) == ["crashes", "ridescore_v1_scores", "road_segment"]


def test_a_source_that_no_stage_reads_is_neither_needed_nor_credited(city, declare, build):
    declare(ENTRY)
    assert "Bike counts" not in credited(build())


def test_a_required_file_is_never_fetched_into_a_snapshot_that_lost_it(city, build):
    (city.folder / CRASHES).unlink()
    assert f"{CRASHES} is missing from its snapshot" in build(status=1)["said"]


@pytest.mark.parametrize(("file", "annotation"), [("map.osm", ""), ("map.json", ": pathlib.Path")])
def test_a_format_that_we_do_not_read_comes_as_the_file(
    city, riders, declare, add_stage, build, ridescore, file, annotation
):
    declare(f"{{id: osm, path: {file}}}")
    Path(file).write_text("<osm/>")
    add_stage(
        "riders",
        f"import pandas, pathlib\ndef build(osm{annotation}):\n"
        "    return pandas.DataFrame({'station': [osm.read_text()], 'riders': [1]})\n",
    )
    assert pd.read_parquet(build()["datasets"]["riders"])["station"][0] == "<osm/>"
    assert json.loads(ridescore("drift", "run", "--json").stdout)["notices"] == []


def test_a_source_is_watched_for_drift(city, riders, ridescore):
    ridescore("drift", "run")
    replace_in(Path("counts.csv"), "riders", "cyclists")
    [finding] = json.loads(ridescore("drift", "run", "--json").stdout)["findings"]
    assert (finding["resource"], finding["change_class"]) == (
        "ridescoredc-sample/counts.csv",
        "rename",
    )


def test_a_stage_may_take_its_sources_name_until_another_asks_for_it(
    city, riders, add_stage, build
):
    add_stage("counts", "def build(counts):\n    return counts\n")
    built = build(status=2)
    assert "counts" in built["ran"]
    assert "riders.py:1: counts is both a source and a dataset" in built["said"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{id: a, pth: a.csv}", r"unknown field 'pth'"),
        ("{id: bike-counts, path: a.csv}", "expected a name for a stage's parameter"),
        ("{id: a, path: a.csv, file: ../a.csv}", "with no folder"),
        ("{id: crashes, path: a.json}", "a snapshot holds another crashes.json"),
    ],
)
def test_a_mistake_in_an_entry_is_named(city, declare, build, entry, message):
    declare(entry)
    [error] = build(status=1)["errors"]
    assert "sources.yaml" in error
    assert message in error


def test_the_server_is_asked_for_every_injury_that_the_stage_counts():
    where = declared_sources()["crash_reports"].entry.where
    assert all(f"{field} > 0" in where for field in CYCLIST_INJURIES.values())
