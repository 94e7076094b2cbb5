"""A held package, and tolerated offenders, as another project meets them."""

import json
import shlex
from pathlib import Path

import dagster as dg
import frictionless
import pytest

from asset_checks import DescribedAssets
from data_package import package_definitions
from data_package.definitions import held_in
from ridescore_assets.cli.runs import run_quietly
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


def launch(accept=None):
    data = DescribedAssets([dg.AssetSpec("trees")], path="out/{name}.csv")
    job = dg.define_asset_job("launched", "data_package")
    defs = dg.Definitions.merge(
        data.definitions(), package_definitions(data), dg.Definitions(jobs=[job])
    )
    config = accept and {"ops": {"data_package": {"config": {"accept": accept}}}}
    with dg.DagsterInstance.ephemeral() as instance:
        result = run_quietly(defs.resolve_job_def("launched"), instance, config)
    [check] = result.get_asset_check_evaluations()
    return result, check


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
    assert check.metadata["because 01"].value == "trees: 1,000 rows became 100"
    assert "--" not in result.failure_data_for_node("data_package").user_failure_data.description
    result, check = launch(held_in(result)["id"])
    assert (result.success, check.passed, held_in(result)) == (True, True, None)

    Path("out/trees.csv").write_text("tree,height\n1,1\n1,1\n")
    result, check = launch()
    assert (check.description, held_in(result)) == ("The package was withheld.", None)
    assert check.metadata["because 01"].value == "trees: data and description disagree"


def test_each_held_package_is_told_once(ridescore, monkeypatch):
    told = []
    monkeypatch.setenv("RIDESCORE_NOTIFY", "json://127.0.0.1")
    monkeypatch.setattr("apprise.Apprise.notify", lambda _, **said: not told.append(said["body"]))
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
