"""Stages are found from their files, and are current while their code means the same."""

import json

import dagster as dg
import pandas as pd
import pytest
import yaml

from drift import code_version
from ridescore_assets.definitions import gather
from ridescore_assets.graph.datasets import dataset_asset
from ridescore_assets.runner.builder import compute
from ridescore_assets.runner.stage import Stage, all_stages, normalization_version, parser_version
from ridescore_assets.stages import ridescore_v1_scores
from ridescore_core.errors import CannotRun
from tests.checkout import Checkout

STAGES = "ridescore_assets/stages"
VERSIONS = """
from ridescore_assets.runner.stage import *
print(parser_version(), *map(normalization_version, all_stages().values()))
"""


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


@pytest.mark.parametrize(
    ("file", "old", "new", "moved"),
    [
        ("stages/crashes.py", "COUNTS = {", "# A comment\n\nCOUNTS   = {", ""),
        ("stages/crashes.py", '"""Crashes that', '"""Those crashes that', ""),
        ("stages/ridescore_v1_scores.py", "0.6", "0.7", "scores"),
        ("stages/road_segment.py", "_M = 10", "_M = 12", "roads scores"),
        ("sources/crash_window.py", "YEARS = 5", "YEARS = 4", "crashes roads scores"),
        ("../table_io/readers/esri.py", '"NaN"', '"nan"', "parser"),
        ("commands.py", '"ran"', '"run"', ""),
    ],
)
def test_a_fingerprint_moves_only_with_the_code_behind_it(checkout, file, old, new, moved):
    before = checkout.run("python", "-c", VERSIONS).stdout.split()
    checkout.edit(f"ridescore_assets/{file}", old, new)
    after = checkout.run("python", "-c", VERSIONS).stdout.split()
    versions = zip(["parser", "crashes", "roads", "scores"], before, after, strict=True)
    assert [name for name, was, now in versions if was != now] == moved.split()


def test_a_library_upgrade_moves_the_fingerprint(monkeypatch):
    before, installed = parser_version(), code_version._library_version
    monkeypatch.setattr(
        code_version, "_library_version", lambda n: "99" if n == "pyproj" else installed(n)
    )
    assert parser_version() != before


def test_a_library_is_found_though_installed_under_another_name():
    assert code_version._library_version("yaml") == yaml.__version__


@pytest.mark.parametrize("helper", ["weights", "ridescore_assets.stages._weights"])
def test_a_helper_anywhere_in_the_project_is_part_of_its_stage(checkout, helper):
    path = checkout.root / f"{helper.replace('.', '/')}.py"
    checkout.edit(f"{STAGES}/crashes.py", "import pandas", f"import {helper}\nimport pandas")
    results = []
    for code in ("WEIGHT = 1", "WEIGHT = 2", "WEIGHT ="):
        path.write_text(code)
        results.append(checkout.run("python", "-c", VERSIONS))
    assert results[0].stdout != results[1].stdout
    assert f"CannotRun: {path}:1: invalid syntax" in results[2].stderr


def test_a_stage_that_reads_nothing_waits_for_the_snapshot(tmp_path):
    asset = dataset_asset(Stage(tmp_path / "legend.py", parameters=(), line=1), tmp_path)
    assert [key.path for key in asset.dependency_keys] == [["dc_snapshot"]]


def test_a_stage_that_raises_shows_only_its_own_lines(checkout, city):
    (checkout.root / STAGES / "streets.py").write_text(
        "def build(road_segment):\n    print('here')\n    return road_segment['nope']\n"
    )
    result = checkout.run("ridescore", "build", "--json")
    assert result.returncode == 2
    [error] = json.loads(result.stdout)["errors"]
    assert error.count("File ") == 1
    assert 'streets.py", line 3, in build' in error
    assert error.endswith("KeyError: 'nope'")
    assert "here" in result.stderr.splitlines()


def with_facts(frame, **facts):
    frame.attrs["facts"] = facts
    return frame


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (lambda roads: roads["len"], "returned Series, not a frame"),
        (lambda roads: roads[["len", "len"]], "cannot be stored: it has 2 columns named 'len'"),
        (lambda _: pd.DataFrame({"code": [1, "x"]}), "cannot be stored: .* column code"),
        (lambda roads: pd.cut(roads["len"], 3).to_frame(), "cannot be stored: .*interval"),
        (lambda roads: with_facts(roads, mean=float("nan")), "the fact mean is nan"),
        (lambda roads: with_facts(roads, note="fine"), "the fact note is fine"),
    ],
)
def test_a_result_that_cannot_be_stored_is_named(city, monkeypatch, stage, message):
    monkeypatch.setattr(ridescore_v1_scores, "build", lambda road_segment: stage(road_segment))
    with pytest.raises(CannotRun, match=f"ridescore_v1_scores.py: .*{message}"):
        compute("ridescore_v1_scores", city)


def test_shapes_merged_into_a_plain_frame_are_its_geometry(city, monkeypatch):
    scores = ridescore_v1_scores.build
    monkeypatch.setattr(
        ridescore_v1_scores, "build", lambda road_segment: scores(road_segment).merge(road_segment)
    )
    assert compute("ridescore_v1_scores", city).geometry == {"geometry": "EPSG:4326"}


def test_a_new_stage_file_joins_the_graph_and_asks_for_a_description(checkout, city):
    (checkout.root / STAGES / "streets.py").write_text(
        "def build(road_segment):\n    return road_segment.groupby('route_name')[['len']].sum()\n"
    )
    result = checkout.run("ridescore", "build", "--json")
    assert result.returncode == 1
    assert "streets" in json.loads(result.stdout)["ran"]
    assert "run: ridescore describe streets" in result.stderr


def test_a_stage_that_asks_for_an_unknown_input_is_told_what_there_is(checkout):
    (checkout.root / STAGES / "streets.py").write_text("def build(roads):\n    return roads\n")
    result = checkout.run("ridescore", "build")
    assert result.returncode == 2
    assert "streets.py:1: build() asks for roads, which is none of: crashes," in result.stderr


GRAPH = """
from ridescore_assets.definitions import gather
graph = gather().resolve_asset_graph()
for node in sorted(graph.asset_nodes, key=lambda node: node.key):
    print(node.key.path[0], node.code_version, *sorted(key.path[0] for key in node.parent_keys))
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [("    blocks = roadway_block", "    blocks = = 1"), ("def build(", "def build((")],
)
def test_a_stage_that_does_not_parse_stays_in_the_graph_and_fails_at_its_line(
    checkout, city, old, new
):
    before = checkout.run("python", "-c", GRAPH).stdout.splitlines()
    file = f"{STAGES}/road_segment.py"
    line = (checkout.root / file).read_text().partition(old)[0].count("\n") + 1
    checkout.edit(file, old, new)
    after = checkout.run("python", "-c", GRAPH).stdout.splitlines()
    assert set(after) - set(before) == {
        "road_segment None crashes dc_snapshot",
        "ridescore_v1_scores None road_segment",
    }
    built = json.loads(checkout.run("ridescore", "build", "--json").stdout)
    [error] = built["errors"]
    assert (f"road_segment.py:{line}: " in error, built["ran"]) == (True, ["crashes"])


def test_dagster_is_given_each_stages_fingerprint():
    graph = gather().resolve_asset_graph()
    for name, stage in all_stages().items():
        assert graph.get(dg.AssetKey(name)).code_version == normalization_version(stage)


@pytest.mark.parametrize(
    ("name", "code", "fault"),
    [
        ("data_package", "def build(): ...", "another asset is called data_package"),
        ("loop", "def build(loop): ...", "stages read one another: loop -> loop"),
        ("notes", "NOTE = 1", "there is no build() function"),
    ],
)
def test_a_file_that_cannot_be_a_stage_is_named(checkout, city, name, code, fault):
    (checkout.root / STAGES / f"{name}.py").write_text(code)
    [error] = json.loads(checkout.run("ridescore", "build", "--json").stdout)["errors"]
    assert f"{name}.py:1: {fault}" in error
