"""A held package, and tolerated offenders, as another project meets them."""

import json
import re
import shlex
from dataclasses import replace
from datetime import date
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import dagster as dg
import frictionless
import geopandas as gpd
import pytest

from asset_checks import DescribedAssets, run_quietly
from data_package import package_definitions
from data_package.definitions import held_in
from ridescore_core import DataError, NextStep, markdown_list
from tests.loopback import LoopbackServer
from tests.projects.conftest import hints

DESCRIPTION = """\
dataset: trees
title: Trees
description: One row for each tree.
key: [tree]
columns:
  - {name: tree, type: int64, description: Its number.}
  - {name: height, type: int64, description: Its height., unit: m, range: [1, 9], tolerate: 1}
"""
PUBLISH = ("publish", "package.yaml", "--data", "out", "--json")


def plant(count, tallest=7):
    rows = "".join(f"{n},{1 + n % 7 if n else tallest}\n" for n in range(count))
    Path("out/trees.csv").write_text(f"tree,height\n{rows}")


@pytest.fixture(autouse=True)
def project():
    for folder in ("descriptions", "out"):
        Path(folder).mkdir()
    Path("descriptions/trees.yaml").write_text(DESCRIPTION)
    Path("package.yaml").write_text("name: trees\npublisher: Parks\nlicence: CC0-1.0\n")
    plant(1000)


def launch(accept=None, selection="data_package", prepare=None, path="out/{name}.csv"):
    data = DescribedAssets([dg.AssetSpec("trees")], path=path)
    job = dg.define_asset_job("launched", selection)
    defs = dg.Definitions.merge(
        data.definitions(), package_definitions(data, prepare=prepare), dg.Definitions(jobs=[job])
    )
    config = accept and {"ops": {"data_package": {"config": {"accept": accept}}}}
    with dg.DagsterInstance.ephemeral() as instance:
        result = run_quietly(defs.resolve_job_def("launched"), instance, config)
    checks = {each.check_name: each for each in result.get_asset_check_evaluations()}
    return result, checks.get("fit_to_publish")


def test_the_command_holds_and_its_hint_releases(ridescore):
    assert json.loads(ridescore(*PUBLISH).stdout)["held"] is None
    plant(100)
    result = ridescore(*PUBLISH)
    said = json.loads(result.stdout)
    assert (result.exit_code, said["package"], said["version"]) == (1, None, None)
    assert said["held"]["reasons"] == ["trees: 1,000 rows became 100"]
    assert "\n  trees: 1,000 rows became 100\n" in result.stderr

    [hint] = hints(result.stderr)
    assert "1.1.0: written" in ridescore(*shlex.split(hint)[1:]).output
    descriptor = json.loads(Path("packages/1.1.0/datapackage.json").read_bytes())
    assert descriptor["ridescore:accepted"] == said["held"]


def test_the_assets_check_says_why_and_run_config_releases():
    result, check = launch()
    [made] = result.asset_materializations_for_node("data_package")
    assert (check.passed, made.metadata["source"].value) == (True, "the assets trees")

    plant(100)
    result, check = launch()
    assert not (result.success or check.passed or result.get_asset_materialization_events())
    assert check.description.startswith("The package is held.\n\n- trees: 1,000 rows became 100\n")
    assert "--" not in result.failure_data_for_node("data_package").user_failure_data.description
    result, check = launch(held_in(result)["id"])
    assert (result.success, check.passed, held_in(result)) == (True, True, None)

    Path("out/trees.csv").write_text("tree,height\n1,1\n1,1\n")
    result, check = launch()
    assert held_in(result) is None
    assert check.description.startswith(
        "The package is withheld.\n\n- trees: data and description disagree\n"
    )
    report = result.failure_data_for_node("data_package").user_failure_data.description
    assert "row 2" in report and "row 2" not in check.description


def test_an_objection_keeps_its_next_step_in_the_check():
    objection = DataError("! the survey is late", next_step=NextStep("survey --again"))
    _, check = launch(prepare=lambda _, plan: replace(plan, objections=[objection, "it rained"]))
    heading, reasons = check.description.split("\n\n")
    assert heading == "The package is withheld."
    assert reasons == markdown_list(["! the survey is late", "run: survey --again", "it rained"])


@pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
def test_nothing_downstream_takes_a_held_package_for_a_new_one():
    data = DescribedAssets([dg.AssetSpec("trees")], path="out/{name}.csv")
    updated = dg.AutomationCondition.any_deps_match(dg.AutomationCondition.newly_updated())
    site = dg.asset(name="site", deps=["data_package"], automation_condition=updated)(lambda: None)
    defs = dg.Definitions.merge(
        data.definitions(), package_definitions(data), dg.Definitions([site])
    )
    job, requested = defs.resolve_implicit_global_asset_job_def(), []
    job = job.get_subset(asset_selection={dg.AssetKey("data_package")})
    with dg.DagsterInstance.ephemeral() as instance:
        tick = dg.evaluate_automation_conditions(defs, instance)
        for count in (1000, 100):
            plant(count)
            run_quietly(job, instance)
            tick = dg.evaluate_automation_conditions(defs, instance, cursor=tick.cursor)
            requested.append(tick.total_requested)
    assert requested == [1, 0]


def test_the_asset_and_its_check_can_each_run_alone():
    result, check = launch(selection=dg.AssetSelection.all_asset_checks())
    assert (result.success, check.passed, list(Path("packages").iterdir())) == (True, True, [])
    result, check = launch(selection=dg.AssetSelection.assets("data_package").without_checks())
    assert (Path("packages/1.0.0").exists(), check) == (True, None)
    plant(100)
    result, check = launch(selection=dg.AssetSelection.all_asset_checks())
    assert (result.success, check.description.splitlines()[0]) == (True, "The package is held.")


@pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")
def test_each_held_package_is_told_once(ridescore, monkeypatch):
    told = []

    class Chat(BaseHTTPRequestHandler):
        def do_POST(self):
            told.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"])
            self.send_response(200)
            self.end_headers()

    with LoopbackServer(Chat) as server:
        monkeypatch.setenv("RIDESCORE_NOTIFY", f"json://127.0.0.1:{server.server_port}")
        for count in (1000, 100, 100, 101):
            plant(count)
            ridescore(*PUBLISH)
    assert ["became 100" in told[0], "became 101" in told[1], len(told)] == [True, True, 2]


def test_a_tolerated_offender_gives_a_line_and_withholds_nothing(ridescore):
    plant(1000, tallest=99)
    result = ridescore(*PUBLISH)
    package = Path(json.loads(result.stdout)["package"])
    assert "tolerated: trees: " in result.stderr
    assert "tolerated in trees: " in ridescore("verify", package).output
    assert frictionless.validate(str(package / "datapackage.json")).flatten(["message"]) == []


def test_an_accept_that_releases_nothing_fails_and_publishes_nothing(ridescore):
    def refused(accept):
        before = sorted(Path("packages").glob("*"))
        result, check = launch(accept)
        assert not (result.success or check.passed)
        command = ridescore(*PUBLISH, "--accept", accept)
        assert (command.exit_code, f"{accept} released nothing" in command.stderr) == (1, True)
        assert sorted(Path("packages").glob("*")) == before
        return check.description

    assert "which is not held" in refused("h0")  # a first package
    launch()
    plant(100)
    held = held_in(launch()[0])["id"]
    assert "h0 was accepted, but this content is not that" in launch("h0")[1].description
    assert not launch(held, dg.AssetSelection.all_asset_checks())[0].success
    for count in (1000, 1001):  # unchanged, and sound
        plant(count)
        assert "which is not held" in refused(held)
    plant(100)
    assert launch(held)[0].success
    assert "already released as 1.1.0" in refused(held)
    Path("descriptions/trees.yaml").write_text(DESCRIPTION.replace("Its height.", "TODO"))
    assert "gives only a draft" in refused("h0")


@pytest.mark.parametrize("private", [None, "tree", "name", "height"])
def test_a_hold_shows_its_rows_by_label_but_no_pii(private):
    columns = "  - {name: name, type: string, description: Its name.}\n"
    columns += "geometry: {column: geometry, type: Point, crs: EPSG:4326}\n"
    described = DESCRIPTION.replace(", range: [1, 9], tolerate: 1", "") + columns
    Path("descriptions/trees.yaml").write_text(
        described.replace(f"{{name: {private},", f"{{name: {private}, tags: [pii],")
    )
    with Path("package.yaml").open("a") as manifest:
        manifest.write("map: {dataset: trees, colour: height, label: name}\n")
    numbers = range(7000, 7200)
    trees = gpd.GeoDataFrame(
        {"tree": numbers, "height": [511 + n % 7 for n in numbers]},
        geometry=gpd.points_from_xy([n / 1000 for n in numbers], [0] * 200, crs=4326),
    ).assign(name=[f"*Oak* {n % 100}" for n in numbers])
    trees.to_parquet("out/trees.parquet")
    assert launch(path="out/{name}.parquet")[1].passed
    trees[50:].assign(height=trees.height * 100).to_parquet("out/trees.parquet")
    _, check = launch(path="out/{name}.parquet")

    rows = check.metadata["lost or changed"].value
    assert "trees: 50 rows removed" in rows and "and 40 more" in rows
    assert "height: 150 rows" in rows
    shown = {"tree": "7055", "name": r"\*Oak\* 55", "height": "517 → 51700 m"}
    assert [name for name, value in shown.items() if value in rows] == (
        [] if private == "height" else [name for name in shown if name != private]
    )
    assert ("7000" in rows, "Oak" in rows) == (private != "tree", private != "name")
    assert private != "height" or not re.search(r"\b51[1-7]", check.description)
    assert "Oak" not in json.dumps(check.metadata["held"].value)


@pytest.mark.parametrize("selection", ["data_package", dg.AssetSelection.all_asset_checks()])
def test_a_draft_gives_a_warning_that_says_why(selection):
    Path("descriptions/trees.yaml").write_text(DESCRIPTION.replace("Its height.", "TODO"))
    result, check = launch(selection=selection)
    assert (result.success, check.passed, check.severity.value) == (True, False, "WARN")
    assert "only a draft" in check.description and "trees still has a TODO" in check.description


def test_an_unchanged_package_shows_its_own_date():
    for day in (1, 8):
        result, _ = launch(prepare=lambda _, plan, day=day: replace(plan, as_of=date(2026, 1, day)))
        [made] = result.asset_materializations_for_node("data_package")
        assert made.metadata["snapshot date"].value == "2026-01-01"


def test_a_broken_manifest_is_shown_on_its_asset():
    Path("package.yaml").write_text("name: [trees\n")
    [asset] = package_definitions(DescribedAssets([dg.AssetSpec("trees")])).assets
    assert re.search(r"package.yaml:\d", asset.get_asset_spec().description)
