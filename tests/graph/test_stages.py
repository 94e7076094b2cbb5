"""What a stage may take and read, and which packages hold it."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import dagster as dg
import geopandas as gpd
import pandas as pd
import pytest

from asset_checks.dagster_failures import step_failures
from ridescore_assets.commands import run_job
from ridescore_assets.project import Project
from ridescore_assets.runner.builder import bring_up_to_date
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.settings import SHIPPED_PACKAGE, Settings
from tests.loopback import LoopbackServer

IMPORTS = """
import csv, datetime, pathlib
import geopandas as gpd, numpy as np, pandas as pd, pyarrow.parquet as pq
HERE = pathlib.Path(__file__).parent
"""


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    """The package's manifest, which leaves out the stage `extra`."""
    monkeypatch.setenv("RIDESCORE_PACKAGE", str(path := tmp_path / "package.yaml"))
    path.write_text(SHIPPED_PACKAGE.read_text() + "exclude: [extra]\n")
    return path


def ran(dataset):
    return bring_up_to_date(Project.open(Settings.from_environment()), dataset)


def write(path, weight):
    frame = gpd.GeoDataFrame({"weight": [weight]}, geometry=gpd.points_from_xy([0], [0]), crs=4326)
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            frame[["weight"]].to_sql("w", database, if_exists="replace")
    else:
        {".csv": frame.to_csv, ".parquet": frame.to_parquet}.get(path.suffix, frame.to_file)(path)


@pytest.mark.parametrize(
    ("file", "reader"),
    [
        ("w.csv", "pd.read_csv('w.csv')"),
        ("w.csv", "pd.DataFrame({'weight': [np.genfromtxt('w.csv', delimiter=',')[1, 1]]})"),
        ("stages/w.csv", "pd.read_csv(f := (HERE / 'w.csv').open()); f.close()"),
        ("parts/w.parquet", "pd.read_parquet('parts')"),
        ("w.parquet", "pq.read_table('W.parquet'.lower()).to_pandas()"),
        ("parts/w.parquet", "pq.read_table('parts').to_pandas()"),
        ("stages/w.gpkg", "gpd.read_file(f'{HERE}/w.gpkg')"),
        ("w.shp", "gpd.read_file('w.shp')"),
    ],
)
def test_a_stage_is_not_current_once_a_file_that_it_reads_has_changed(
    city, add_stage, home, file, reader
):
    add_stage("extra", f"{IMPORTS}def build():\n    w = {reader}\n    return w[['weight']]\n")
    write(Path(file), 1)
    assert (ran("extra"), ran("extra")) == (["extra"], [])
    write(Path(file), 2)
    assert ran("extra") == ["extra"]
    assert pd.read_parquet(home / "datasets/extra.parquet")["weight"][0] == 2


@pytest.mark.parametrize(
    ("file", "module", "reader"),
    [
        ("w.csv", "duckdb", "duckdb.sql(\"FROM 'w.csv'\").df()"),
        ("w.csv", "pyarrow.csv", "pyarrow.csv.read_csv('W.CSV'.lower()).to_pandas()"),
        (
            "w.db",
            "sqlite3",
            "pd.read_sql('SELECT * FROM w', db := sqlite3.connect('w.db')); db.close()",
        ),
        ("w.gpkg", "math", "gpd.read_file('GPKG:w.gpkg')"),
        ("w.parquet", "math", "pq.read_table(['w.parquet']).to_pandas()"),
        ("w.parquet", "math", "next(pq.ParquetFile('w.parquet').iter_batches()).to_pandas()"),
    ],
)
def test_a_stage_whose_reading_cannot_be_followed_is_never_stale(
    city, add_stage, home, file, module, reader
):
    code = f"import {module}\ndef build():\n    w = {reader}\n    return w[['weight']]\n"
    add_stage("extra", IMPORTS + code)
    for weight in (1, 2):
        write(Path(file), weight)
        assert ran("extra") == ["extra"]
        assert pd.read_parquet(home / "datasets/extra.parquet")["weight"][0] == weight


def test_a_variable_that_a_helper_reads_is_followed_and_never_stored(
    city, add_stage, home, monkeypatch
):
    add_stage("_token", "from os import environ\nLENGTH = len(environ['TOKEN'])\n")
    imports = f"{IMPORTS}from ._token import LENGTH\n"
    add_stage("extra", f"{imports}def build():\n    return pd.DataFrame({{'n': [LENGTH]}})\n")
    add_stage("later", "def build(extra):\n    return extra\n")
    runs = []
    for token in ("hunter2", "hunter3", "hunter22"):
        monkeypatch.setenv("TOKEN", token)
        runs.append(ran("later"))
    assert runs == [["extra", "later"], ["extra"], ["extra", "later"]]
    stamp = read_stamp(home / "datasets/extra.parquet")
    assert (stamp.files, stamp.unseen) == ({}, "it imports os.environ")


def test_a_download_is_made_again(city, add_stage, home, tmp_path):
    with LoopbackServer(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        reader = f"pd.read_csv('{server.url}/w.csv')"
        add_stage("extra", f"{IMPORTS}def build():\n    return {reader}[['weight']]\n")
        for weight in (1, 2):
            write(Path("w.csv"), weight)
            assert ran("extra") == ["extra"]
    assert pd.read_parquet(home / "datasets/extra.parquet")["weight"][0] == 2


@pytest.mark.parametrize("clock", ["datetime.date.today()", "pd.Timestamp('now')"])
def test_a_stage_that_asks_for_the_date_is_never_current(city, add_stage, clock):
    add_stage("extra", f"{IMPORTS}def build():\n    return pd.DataFrame({{'day': [{clock}]}})\n")
    assert ran("extra") + ran("extra") == ["extra", "extra"]


def test_a_file_that_a_stage_writes_does_not_withhold_the_package(city, add_stage):
    code = "def build(crashes):\n    pathlib.Path('log.txt').write_text('x')\n    return crashes\n"
    add_stage("extra", IMPORTS + code)
    [(message, _)] = step_failures(run_job("build"))
    assert "extra has no description" in message
    assert "log.txt" not in message


def test_a_file_that_joins_a_folder_or_appears_at_last_is_a_change(city, add_stage):
    add_stage(
        "extra",
        f"{IMPORTS}def build():\n    files = list(pathlib.Path('parts').glob('*.csv'))\n"
        "    return pd.DataFrame({'n': [len(files) + (HERE / 'more.csv').exists()]})\n",
    )
    for file in ("parts/a.csv", "parts/b.csv", "stages/more.csv"):
        write(Path(file), 1)
        assert (ran("extra"), ran("extra")) == (["extra"], [])


def test_a_file_that_a_shared_helper_reads_once_counts_for_each_stage(city, add_stage):
    add_stage("_weights", f"{IMPORTS}WEIGHTS = pd.read_csv('w.csv')[['weight']]\n")
    for name in ("one", "two"):
        imports = "from ridescore_assets.stages import _weights\n"
        add_stage(name, f"{imports}def build():\n    return _weights.WEIGHTS\n")
    for weight in (1, 2):
        write(Path("w.csv"), weight)
        assert ran("one") + ran("two") == ["one", "two"]


def test_neither_a_declared_file_nor_a_time_zone_is_part_of_the_method(city, add_stage, home):
    code = "def build(dc_boundary: pathlib.Path):\n    pd.Timestamp(0, tz='Asia/Thimphu')\n"
    code += "    return gpd.read_file(dc_boundary)\n"
    add_stage("extra", IMPORTS + code)
    assert (ran("extra"), ran("extra")) == (["extra"], [])
    assert read_stamp(home / "datasets/extra.parquet").files == {}


def test_the_shipped_stages_read_no_file_of_their_own(city, build):
    stamps = [read_stamp(Path(path)) for path in build()["datasets"].values()]
    assert [(stamp.files, stamp.unseen) for stamp in stamps] == [({}, None)] * 3
    assert build()["ran"] == []


def test_the_package_alone_refuses_a_stage_whose_file_has_changed(city, add_stage, launch):
    add_stage("extra", f"{IMPORTS}def build():\n    return pd.read_csv('w.csv')\n")
    write(Path("w.csv"), 1)
    run_job("build")
    write(Path("w.csv"), 2)
    [(message, _)] = step_failures(launch(dg.AssetSelection.assets("data_package")))
    assert "extra was built before w.csv changed" in message


def test_force_computes_every_stage_and_moves_no_version(city, build):
    first = build()
    forced = build("--force")
    assert (forced["ran"], forced["version"]) == (first["ran"], "1.0.0")


@pytest.mark.parametrize("signature", ["road_segment, rows=3", "road_segment, *, rows: int = 3"])
def test_a_parameter_with_a_default_is_a_setting(city, add_stage, home, signature):
    add_stage("extra", f"def build({signature}):\n    return road_segment.head(rows)\n")
    ran("extra")
    assert len(pd.read_parquet(home / "datasets/extra.parquet")) == 3


def test_a_stage_that_the_package_leaves_out_needs_no_description(city, add_stage, manifest, home):
    add_stage("extra", "def build(road_segment):\n    return road_segment.head(0)\n")
    result = run_job("build")
    assert result.success
    assert all(check.passed for check in result.get_asset_check_evaluations())
    assert (home / "datasets/extra.parquet").is_file()
    assert not (home / "packages/1.0.0/data/extra.parquet").exists()


def test_one_graph_publishes_two_packages(city, build, tmp_path, monkeypatch, home):
    monkeypatch.setenv("RIDESCORE_PACKAGE", shutil.copy(SHIPPED_PACKAGE, str(tmp_path)))
    (tmp_path / "packages").mkdir()
    (tmp_path / "packages/safety.yaml").write_text(
        "{name: safety, publisher: Us, licence: CC0-1.0, datasets: [crashes]}"
    )
    built = build()
    second = home / "packages_safety/1.0.0"
    assert built["packages"] == {
        "ridescoredc-sample": str(home / "packages/1.0.0"),
        "safety-sample": str(second),
    }
    descriptor = json.loads((second / "datapackage.json").read_text())
    assert [resource["name"] for resource in descriptor["resources"]] == ["crashes"]
    assert [each["title"] for each in descriptor["sources"]] == [
        "Crashes in DC",
        "Washington DC boundary",
    ]
