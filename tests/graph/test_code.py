"""Stages are found from their files, and are current while their code means the same."""

import json

import pytest

from ridescore_assets import fingerprints
from tests.checkout import Checkout

STAGES = "ridescore_assets/stages"
VERSIONS = """
from ridescore_assets.fingerprints import *
from ridescore_assets.stage import all_stages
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
        ("sources/esri.py", '"NaN"', '"nan"', "parser"),
        ("cli/build.py", '"ran"', '"run"', ""),
    ],
)
def test_a_fingerprint_moves_only_with_the_code_behind_it(checkout, file, old, new, moved):
    before = checkout.run("python", "-c", VERSIONS).stdout.split()
    checkout.edit(f"ridescore_assets/{file}", old, new)
    after = checkout.run("python", "-c", VERSIONS).stdout.split()
    versions = zip(["parser", "crashes", "roads", "scores"], before, after, strict=True)
    assert [name for name, was, now in versions if was != now] == moved.split()


def test_a_library_upgrade_moves_the_fingerprint(monkeypatch):
    before, installed = fingerprints.parser_version(), fingerprints._library_version
    monkeypatch.setattr(
        fingerprints, "_library_version", lambda n: "99" if n == "pyproj" else installed(n)
    )
    assert fingerprints.parser_version() != before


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
