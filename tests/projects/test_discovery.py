"""The commands find the project, and its descriptions, from the folder that they are run in."""

import shutil
import sys
from pathlib import Path

import pytest

from asset_checks import find_code_location
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS

DG = '[tool.dg]\ndirectory_type = "project"\n[tool.dg.project]\nroot_module = "trees"\n'
DEFINITIONS = """
import dagster as dg
import pandas as pd
from ridescore import DescribedAssets

@dg.asset
def crashes():
    return pd.DataFrame({"tree": [1, 2]})

defs = DescribedAssets([crashes], "about").definitions()
"""


@pytest.fixture(autouse=True)
def shipped_descriptions_stay_as_they_are(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = {path: path.read_bytes() for path in SHIPPED_DESCRIPTIONS.iterdir()}
    Path("trees.csv").write_text("id\n1\n2\n")
    yield
    assert {path: path.read_bytes() for path in SHIPPED_DESCRIPTIONS.iterdir()} == before
    for name in [name for name in sys.modules if name.partition(".")[0] == "trees"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("text", "modules"),
    [
        ('[tool.dagster]\nmodule_name = "a.b"', ("a.b",)),
        ('[tool.dagster]\nmodules = [{type = "module", name = "a"}]', ("a",)),
        (DG, ("trees.definitions",)),
        (DG + 'code_location_target_module = "trees.main"', ("trees.main",)),
        (DG + '[tool.dagster]\nmodule_name = "a"', ("a",)),
        ('[tool.dg]\ndirectory_type = "workspace"', None),
        ('[project]\nname = "trees"', None),
    ],
)
def test_pyproject_is_read_as_dagster_reads_it(text, modules):
    Path("pyproject.toml").write_text(text)
    location = find_code_location()
    assert (location and location.modules) == modules


@pytest.mark.parametrize("text", ["[tool", '[tool.dg.project]\nname = "trees"'])
def test_a_broken_pyproject_is_named(ridescore, text):
    Path("pyproject.toml").write_text(text)
    result = ridescore("describe", "--validate")
    assert result.exit_code == 2
    assert "pyproject.toml" in result.stderr


@pytest.mark.parametrize("name", ["trees", "crashes"])
def test_with_no_project_descriptions_are_in_the_working_folder(ridescore, name):
    result = ridescore("describe", name, "--data", "trees.csv")
    assert f"created descriptions/{name}.yaml" in result.stdout
    assert ridescore("check", name, "--data", "trees.csv").exit_code == 0


@pytest.mark.parametrize(
    ("setting", "file"), [("", "definitions.py"), ("autoload_defs = true", "defs/all.py")]
)
def test_a_dg_project_is_found_from_a_folder_inside_it(ridescore, monkeypatch, setting, file):
    root = Path.cwd()
    Path("pyproject.toml").write_text(DG + setting)
    Path("src/trees/defs").mkdir(parents=True)
    Path("src/trees/__init__.py").touch()
    Path("src/trees", file).write_text(DEFINITIONS)
    monkeypatch.chdir("src/trees")
    assert ridescore("describe", "crashes", "--build").exit_code == 0
    assert "name: tree" in (root / "about/crashes.yaml").read_text()
    assert ridescore("describe", "other", "--data", "../../trees.csv").exit_code == 0
    assert "in 2 of 2 descriptions" in ridescore("describe", "--validate").stderr
    assert Path.cwd() == root / "src/trees"


def test_ridescores_own_datasets_are_reached_from_inside_another_project(parks, ridescore):
    assert "crashes is not built" in ridescore("check", "crashes").stderr
    assert "did you mean" in ridescore("check", "site").stderr


def test_the_weekly_job_is_the_projects_own_from_any_of_its_folders(parks, ridescore, monkeypatch):
    monkeypatch.delenv("RIDESCORE_DATA")
    parks.launch("sites")
    monkeypatch.chdir("survey")
    assert ridescore("drift", "run").exit_code == 0
    assert ridescore("drift", "history", "assets/sites").exit_code == 0
    assert not Path("data").exists()


def test_a_watch_list_alone_runs_in_a_project_with_no_weekly_job(parks, ridescore):
    parks.edit("definitions.py", 'drift_definitions(data, watch="watch.yaml"),', "")
    shutil.rmtree("descriptions")
    assert ridescore("drift", "run").exit_code == 0
    assert ridescore("drift", "history", "survey/sites.csv").exit_code == 0


def test_another_job_is_not_run_in_place_of_a_named_one(parks, ridescore):
    parks.edit("definitions.py", 'watch="watch.yaml"', 'name="city"')
    result = ridescore("drift", "run")
    assert (result.exit_code, "city_weekly_drift" in result.stderr) == (2, True)


def test_the_commands_reach_a_named_job(parks, ridescore):
    parks.edit("definitions.py", 'watch="watch.yaml"', 'watch="watch.yaml", name="city"')
    assert ridescore("drift", "run", "--name", "city").exit_code == 0
    assert "watch.yaml" in ridescore("drift", "report", "--name", "city").stdout
    assert ridescore("drift", "history", "survey/sites.csv", "--name", "city").exit_code == 0
    assert "no weekly job named" in ridescore("drift", "report", "--name", "town").stderr
