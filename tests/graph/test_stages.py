"""What a stage may take and read, and which packages hold it."""

import json
import shutil
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow.parquet as pq
import pytest

from ridescore_assets.commands import run_job
from ridescore_assets.project import Project
from ridescore_assets.runner.builder import bring_up_to_date
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.runner.untracked_inputs import untracked_input
from ridescore_assets.settings import SHIPPED_PACKAGE, Settings
from tests.checkout import Checkout

IMPORTS = """
import datetime, pathlib
import geopandas as gpd, numpy as np
import pandas as pd
"""


@pytest.fixture
def manifest(tmp_path, monkeypatch):
    """The package's manifest, which leaves out the stage `extra`."""
    monkeypatch.setenv("RIDESCORE_PACKAGE", str(path := tmp_path / "package.yaml"))
    path.write_text(SHIPPED_PACKAGE.read_text() + "exclude: [extra]\n")
    return path


def ran(dataset):
    return bring_up_to_date(Project.open(Settings.from_environment()), dataset)


def test_the_shipped_stages_are_skipped(city, build):
    assert (len(build()["ran"]), build()["ran"]) == (3, [])


def test_a_stage_that_reads_files_for_itself_runs_on_every_build(city, add_stage, home):
    code = "def build():\n    return pd.concat(map(gpd.read_file, ['w.gpkg']))\n"
    add_stage("extra", IMPORTS + code)
    add_stage("later", "def build(extra):\n    return extra\n")
    runs, point = [], gpd.points_from_xy([0], [0], crs=4326)
    for weight in (1, 1, 2):
        gpd.GeoDataFrame({"weight": [weight]}, geometry=point).to_file("w.gpkg")
        runs.append(ran("later"))
    assert runs == [["extra", "later"], ["extra"], ["extra", "later"]]
    assert pd.read_parquet(home / "datasets/later.parquet")["weight"][0] == 2
    stamp = read_stamp(home / "datasets/later.parquet")
    assert stamp.untracked_input == "extra.py:6 uses gpd.read_file"


def test_a_read_at_module_level_is_repeated_by_each_build(city, tmp_path, home):
    checkout = Checkout(tmp_path / "checkout")
    (checkout.root / "weights.py").write_text("import pandas\nTABLE = pandas.read_csv('w.csv')\n")
    (checkout.root / "ridescore_assets/stages/extra.py").write_text(
        "from weights import TABLE\ndef build():\n    return TABLE\n"
    )
    for weight in (1, 2):
        Path("w.csv").write_text(f"weight\n{weight}\n")
        checkout.run("ridescore", "describe", "extra", "--build")
        assert pd.read_parquet(home / "datasets/extra.parquet")["weight"][0] == weight


def reason(add_stage, body, helper=""):
    add_stage("_helper", IMPORTS + helper)
    signature = "def build(crashes: pd.DataFrame, dc_boundary: pathlib.Path):"
    add_stage("extra", f"{IMPORTS}{signature}\n    {body}\n")
    return untracked_input(all_stages()["extra"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("pd.read_csv('https://example.org/w.csv')", "pd.read_csv"),
        ("read = gpd.read_file", "gpd.read_file"),
        ("from geopandas import read_file as get; get('w.shp')", "uses get"),
        ("library = np; library.load('w.npy')", "uses np"),
        ("getattr(crashes, 'from' + '_file')('w.shp')", "getattr"),
        ("type(crashes).from_file('w.shp')", "from_file"),
        ("np.genfromtxt('w.csv')", "np.genfromtxt"),
        ("pd.ExcelFile('w.xlsx').parse()", "pd.ExcelFile"),
        ("pd.io.common.os.environ", "environ"),
        ("crashes.query('crash_id in @pd.read_csv(\"w.csv\").id')", "@pd.read_csv"),
        ("list(open('w.csv'))", "open"),
        ("pathlib.Path('w.csv').exists()", "pathlib.Path"),
        ("__import__('os')", "__import__"),
        ("import duckdb", "imports duckdb"),
        ("from os import environ", "imports os.environ"),
        ("from numpy import *", "imports numpy.*"),
        ("datetime.date.today()", "today"),
        ("pd.Timestamp('now')", "now"),
        ("np.random.rand()", "np.random"),
        ("list(dc_boundary.parent.iterdir())", "dc_boundary.parent"),
        ("dc_boundary = 'w.shp'; gpd.read_file(dc_boundary)", "uses dc_boundary"),
        ("map(lambda dc_boundary: gpd.read_file(dc_boundary), ['w.shp'])", "uses dc_boundary"),
        ("gpd.read_file(dc_boundary, mask=gpd.read_file('w.shp'))", "gpd.read_file"),
        ("from ._helper import np as n; n.load('w.npy')", "n.load"),
        ("from . import _helper; _helper.np.load('w.npy')", "_helper.np.load"),
        ("from . import _helper; other = _helper", "uses _helper"),
    ],
)
def test_a_possible_read_is_found_and_named(add_stage, body, cause):
    assert cause in reason(add_stage, body)


@pytest.mark.parametrize("helper", ["W = pd.read_csv('w.csv')", "def f(): return open('w.csv')"])
def test_a_read_in_a_helper_counts_for_its_stage(add_stage, helper):
    assert "_helper.py:5 uses" in reason(add_stage, "from . import _helper", helper)


@pytest.mark.parametrize(
    "body",
    [
        "return pd.concat([crashes, crashes]).query('total_vehicles > 1')",
        "from ._helper import double; return double(crashes)",
        "from ridescore_assets.stages import _helper; return _helper.double(crashes)",
        "from ridescore_assets.sources import fields; return fields.text(crashes, 'address')",
        "return gpd.read_file(dc_boundary, rows=1)",
        "import json; return pd.DataFrame(json.loads(dc_boundary.read_text()))",
    ],
)
def test_a_stage_that_keeps_to_its_parameters_may_be_skipped(add_stage, body):
    assert reason(add_stage, body, "def double(frame): return np.abs(frame) * 2") is None


def test_a_stamp_of_988eb35_with_look_up_files_is_still_read(city, home):
    ran("crashes")
    table = pq.read_table(path := home / "datasets/crashes.parquet")
    stamp = json.loads(table.schema.metadata[b"ridescore:stamp"])
    stamp |= {"files": {"<project>/w.csv": "absent"}, "unseen": "it asks a server"}
    pq.write_table(table.replace_schema_metadata({"ridescore:stamp": json.dumps(stamp)}), path)
    assert read_stamp(path).untracked_input == "it asks a server"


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
