"""What a stage may take and read, and which packages hold it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import dagster as dg
import geopandas as gpd
import pandas as pd
import pytest

from asset_checks.dagster_failures import failures
from ridescore_assets.cli.runs import run_job
from ridescore_assets.project import Project
from ridescore_assets.runner.builder import bring_up_to_date
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.settings import SHIPPED_PACKAGE, Settings

IMPORTS = """
import functools, pathlib, sqlite3
import geopandas as gpd, pandas as pd, pyarrow.csv, pyarrow.parquet as pq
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
        ("w.csv", "pyarrow.csv.read_csv('w.csv').to_pandas()"),
        ("stages/w.csv", "pyarrow.csv.read_csv(HERE / ('w' + '.csv'.lower())).to_pandas()"),
        ("w.parquet", "pq.read_table('W.parquet'.lower()).to_pandas()"),
        ("parts/w.parquet", "pq.read_table('parts').to_pandas()"),
        ("stages/w.gpkg", "gpd.read_file(f'{HERE}/w.gpkg')"),
        ("w.shp", "gpd.read_file('w.shp')"),
        ("w.db", "pd.read_sql('SELECT * FROM w', db := sqlite3.connect('w.db')); db.close()"),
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


def test_the_shipped_stages_read_no_file_of_their_own(city, build):
    assert all(read_stamp(Path(path)).files == {} for path in build()["datasets"].values())


def test_the_package_alone_refuses_a_stage_whose_file_has_changed(city, add_stage, launch):
    add_stage("extra", f"{IMPORTS}def build():\n    return pd.read_csv('w.csv')\n")
    write(Path("w.csv"), 1)
    run_job("build")
    write(Path("w.csv"), 2)
    [(message, _)] = failures(launch(dg.AssetSelection.assets("data_package")))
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
