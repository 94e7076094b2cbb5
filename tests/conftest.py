import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ridescore.cli import main
from tests.snapshots import small_city

pytest_plugins = ["tests.services"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real test data in ../shared/data")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    """Keep every test away from the settings and data of whoever runs it."""
    for name in list(os.environ):
        if name.startswith("RIDESCORE_") or name == "DAGSTER_HOME":
            monkeypatch.delenv(name)
    monkeypatch.setenv("RIDESCORE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ridescore():
    """Run the command in this process: `ridescore("check", "crashes")` gives click's Result."""
    return lambda *args: CliRunner().invoke(main, [str(a) for a in args], catch_exceptions=False)


@pytest.fixture
def city(tmp_path, monkeypatch):
    """A small snapshot, which is the source."""
    monkeypatch.setenv("RIDESCORE_SOURCE", str(tmp_path / "snapshots"))
    return small_city(tmp_path / "snapshots")
