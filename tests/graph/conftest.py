import importlib
import json
import shutil
import sys

import dagster as dg
import pytest

from asset_checks import open_instance, run_quietly
from ridescore_assets import stages
from ridescore_assets.definitions import gather
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS


@pytest.fixture
def descriptions(tmp_path, monkeypatch):
    """The descriptions in use, free to edit."""
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path / "descriptions"))
    return shutil.copytree(SHIPPED_DESCRIPTIONS, tmp_path / "descriptions")


@pytest.fixture
def home(tmp_path):
    """Where the sample's outputs go."""
    return tmp_path / "data" / "sample"


@pytest.fixture
def build(ridescore):
    def run(*args, status=0):
        result = ridescore("build", "--json", *args)
        assert result.exit_code == status, result.stderr
        assert "Traceback" not in result.stderr
        assert "Stack Trace" not in result.stderr
        return json.loads(result.stdout) | {"said": result.stderr}

    return run


@pytest.fixture
def launch():
    """Run a selection of assets and checks, as the UI does."""

    def run(selection):
        job = dg.define_asset_job("launched", selection)
        definitions = dg.Definitions.merge(gather(), dg.Definitions(jobs=[job]))
        with open_instance() as instance:
            return run_quietly(definitions.resolve_job_def("launched"), instance)

    return run


@pytest.fixture
def add_stage(tmp_path, monkeypatch):
    """Write a stage into a copy of the stages' folder, which this process then uses."""
    folder = shutil.copytree(stages.__path__[0], tmp_path / "stages")
    monkeypatch.setattr(stages, "__path__", [str(folder)])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    added = set()

    def add(name, code):
        (folder / f"{name}.py").write_text(code)
        importlib.invalidate_caches()
        added.add(name)

    yield add
    for name in added:
        sys.modules.pop(f"{stages.__name__}.{name}", None)
        vars(stages).pop(name, None)
