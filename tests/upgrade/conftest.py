"""A user's folder and databases as each release left them. `recipe.py` says how they were made.

These tests reach the product through its command line alone, so that they hold whatever moves
inside it. When one fails, the product needs a migration: the archive stays as it is.
"""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import psycopg
import pytest


@dataclass(frozen=True)
class Home:
    folder: Path
    written_in: str
    reports: dict
    """What the release gave for `drift report --json`, by kind of history and then by source."""
    held: dict | None
    """What it gave for the held package in `own/`, which 2246340 could not make."""

    def relocated(self, text):
        return text.replace(self.written_in, str(self.folder))

    def execute(self, script, url):
        with psycopg.connect(url) as connection:
            connection.execute(self.relocated((self.folder / script).read_text(encoding="utf-8")))

    def receive(self, week, lake=None):
        """The publishers move on to one of the weeks in `later/`."""
        shutil.copytree(self.folder / "later" / week, self.folder, dirs_exist_ok=True)
        if lake:
            self.execute("lake.sql", lake)


@pytest.fixture(scope="session", params=["2246340", "988eb35"])
def unpacked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4 on
        archive.extractall(folder)
    return folder


@pytest.fixture
def home(unpacked, tmp_path, monkeypatch):
    """The current folder, as if the release had run in it: only its stored paths are edited."""
    shutil.copytree(unpacked, tmp_path, dirs_exist_ok=True)
    said = json.loads((tmp_path / "said.json").read_text())
    home = Home(tmp_path, said["home"], said["reports"], said.get("held"))
    for pointer in (tmp_path / "data").rglob("last-*"):
        pointer.write_text(home.relocated(pointer.read_text()))
    with closing(sqlite3.connect(tmp_path / "data/drift/history.sqlite")) as history, history:
        history.create_function("relocated", 1, home.relocated)
        history.execute("UPDATE drift_captures SET evidence = relocated(evidence)")
        if history.execute("PRAGMA table_info(drift_watch_lists)").fetchall():
            history.execute("UPDATE drift_watch_lists SET path = relocated(path)")
    if (manifest := tmp_path / "package.yaml").exists():
        monkeypatch.setenv("RIDESCORE_PACKAGE", str(manifest))
    # The shipped credit has been corrected since, which would rightly issue a version.
    sources = files("descriptions").joinpath("sources.yaml").read_text(encoding="utf-8")
    credit = ("Office of the Chief Technology Officer", "District Department of Transportation")
    (tmp_path / "sources.yaml").write_text(sources.replace(*credit), encoding="utf-8")
    monkeypatch.setenv("RIDESCORE_SOURCES", str(tmp_path / "sources.yaml"))
    monkeypatch.setenv("RIDESCORE_DESCRIPTIONS", str(tmp_path / "descriptions"))
    return home


@pytest.fixture
def answer(ridescore):
    """The JSON of a command that must succeed."""

    def run(*args):
        result = ridescore(*args, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run
