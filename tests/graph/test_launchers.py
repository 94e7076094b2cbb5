"""Dagster's own commands run the build, and its UI is advised in its own terms."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from asset_checks.dagster_failures import step_failures
from ridescore_assets.graph import ui_hints
from tests.checkout import ROOT


@pytest.mark.parametrize("command", ["dg launch --assets", "dagster asset materialize --select"])
def test_dagsters_commands_publish_from_the_source_in_their_config(city, monkeypatch, command):
    monkeypatch.delenv("RIDESCORE_SOURCE")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv(
        "DAGSTER_HOME", str(Path(shutil.copy(ROOT / "dagster.yaml", ".")).resolve().parent)
    )
    config = {"resources": {"project": {"config": {"source": "snapshots"}}}}
    program, *words = f"{command} group:build -m ridescore_assets.definitions".split()
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *words, "--config-json", json.dumps(config)],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert Path("data/sample/packages/1.0.0").is_dir()
    assert not Path("data/sample/raw").exists()
    assert not list(Path("logs").glob("*.log")), "Dagster keeps telemetry there to send it"


@pytest.mark.parametrize("asset", ["road_segment", "data_package"])
def test_an_error_in_the_ui_names_a_job_and_no_command(city, launch, monkeypatch, asset):
    [(in_terminal, _)] = step_failures(launch(dg.AssetSelection.assets(asset).without_checks()))
    monkeypatch.setattr("asset_checks.dagster_failures.is_ui", lambda _: True)
    [(in_ui, _)] = step_failures(launch(dg.AssetSelection.assets(asset).without_checks()))
    assert in_terminal.endswith("\nrun: ridescore build")
    assert in_ui.endswith("\nlaunch the job build")


def test_a_stage_that_the_ui_has_not_loaded_brings_a_hint(city, launch, add_stage, monkeypatch):
    loaded = set(ui_hints.loaded_tags().values())
    monkeypatch.setattr(ui_hints, "loaded_states", lambda *_: loaded)

    def shown():
        result = launch(dg.AssetSelection.assets("dc_snapshot", "crashes").without_checks())
        return result.asset_materializations_for_node("crashes")[0].metadata

    assert "reload" not in shown()
    add_stage("newer", "def build(crashes):\n    return crashes\n")
    assert "Reload definitions" in shown()["reload"].value
