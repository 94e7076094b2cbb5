"""The example project, copied for each test to edit and run as its own team would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from asset_checks.code_location import load_definitions
from tests.checkout import ROOT, replace_in

MONTHS = ("2026-01", "2026-02")


class Parks:
    def __init__(self, folder, instance):
        self.folder, self.instance = folder, instance

    def edit(self, file, old, new):
        replace_in(self.folder / file, old, new)

    def forget(self):
        for name in ("assets", "definitions"):
            sys.modules.pop(name, None)

    def launch(self, selection, partition=None):
        """Run some assets and checks, as the UI does."""
        self.forget()
        if isinstance(selection, str):
            selection = dg.AssetSelection.assets(selection)
        job = dg.Definitions(jobs=[dg.define_asset_job("launched", selection)])
        definitions = dg.Definitions.merge(load_definitions("definitions"), job)
        return definitions.resolve_job_def("launched").execute_in_process(
            {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=self.instance,
            partition_key=partition,
            raise_on_error=False,
        )

    def build(self, sites="sites", inspections="inspections"):
        """The red checks of both assets and all their partitions."""
        results = [self.launch(sites), *(self.launch(inspections, month) for month in MONTHS)]
        assert all(result.success for result in results)
        return {check: why for result in results for check, why in red(result).items()}

    def publish(self):
        """The package's descriptor, or else why it was withheld."""
        result = self.launch("data_package")
        if not result.success:
            return result.failure_data_for_node("data_package").user_failure_data.description
        [made] = result.asset_materializations_for_node("data_package")
        return json.loads(Path(made.metadata["path"].value, "datapackage.json").read_bytes())

    def run(self, command, status=0):
        program, *words = shlex.split(command)
        result = subprocess.run(
            [Path(sys.executable).with_name(program), *words],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr


def red(result):
    return {
        (each.asset_key.path[-1], each.check_name, each.partition): each.description
        for each in result.get_asset_check_evaluations()
        if not each.passed
    }


def hints(text):
    return re.findall(r"run: (.*)", text)


def rows(descriptor):
    return {each["name"]: each["ridescore:rows"] for each in descriptor["resources"]}


@pytest.fixture
def parks(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples/street_trees", tmp_path / "parks")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DAGSTER_HOME", str(folder))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Edits come within the second.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    with dg.DagsterInstance.get() as instance:
        yield (project := Parks(folder, instance))
    project.forget()
