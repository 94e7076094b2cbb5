"""What reruns, and when the version moves."""

import json
import shutil
from datetime import timedelta
from pathlib import Path

from ridescore_assets.commands import run_job
from tests.checkout import Checkout, replace_in
from tests.snapshots import DAY, ROADS, as_real, edit_rows, small_city

ALL = ["crashes", "road_segment", "ridescore_v1_scores"]


def outcome(built):
    return built["version"], built["ran"]


def test_each_part_of_the_version_moves_for_its_own_reason(city, descriptions, build, tmp_path):
    assert outcome(build()) == ("1.0.0", ALL)
    assert outcome(build()) == ("1.0.0", [])

    roads = descriptions / "road_segment.yaml"
    replace_in(roads, "key: [segment_id]", "# a comment\nkey:\n  - segment_id")
    assert outcome(build()) == ("1.0.0", [])

    small_city(city.folder.parent, DAY + timedelta(days=7))
    assert outcome(build()) == ("1.1.0", ALL)

    replace_in(roads, "The street's name", "The name of the street")
    assert outcome(build()) == ("1.1.1", [])

    checkout = Checkout(tmp_path / "checkout")
    checkout.edit("ridescore_assets/stages/road_segment.py", '"len":', '"lit": width > 0, "len":')
    entry = "  - {name: lit, type: bool, description: Whether it is lit., source: A survey}\n"
    replace_in(roads, "  - name: len\n", f"{entry}  - name: len\n")
    built = json.loads(checkout.run("ridescore", "build", "--json").stdout)
    assert outcome(built) == ("2.0.0", ALL[1:])
    versions = sorted(path.name for path in Path(built["package"]).parent.glob("[0-9]*/"))
    assert versions == ["1.0.0", "1.1.0", "1.1.1", "2.0.0"]


def test_the_materialization_says_why_the_version_moved(city, descriptions):
    run_job("build")
    replace_in(descriptions / "crashes.yaml", "People on foot", "Pedestrians")
    [package] = run_job("build").asset_materializations_for_node("data_package")
    assert package.metadata["version"].value == "1.0.1"
    assert "crashes" in package.metadata["why"].value


def test_identical_input_gives_identical_files(city, build, home):
    first = {name: Path(path).read_bytes() for name, path in build()["datasets"].items()}
    shutil.rmtree(home / "datasets")
    again = build()
    assert outcome(again) == ("1.0.0", ALL)
    assert {name: Path(path).read_bytes() for name, path in again["datasets"].items()} == first


def test_a_source_change_that_moves_no_value_stops_at_the_stage_that_reads_it(city, build):
    build()
    edit_rows(city, ROADS, lambda row: row | {"OBJECTID": row["OBJECTID"] + 1})
    assert outcome(build()) == ("1.0.0", ["road_segment"])


def test_a_todo_makes_a_draft(city, descriptions, build, home):
    replace_in(descriptions / "crashes.yaml", "unit: people", "unit: TODO")
    built = build()
    assert (built["version"], built["package"]) == ("draft", str(home / "packages/draft"))


def test_an_older_snapshot_makes_a_draft(city, build):
    small_city(city.folder.parent, DAY + timedelta(days=7))
    assert build()["version"] == "1.0.0"
    assert outcome(build("--run-date", DAY)) == ("draft", ALL)
    assert build()["version"] == "1.0.0"


def test_the_sample_is_the_first_source_and_shares_nothing_with_real_data(build, tmp_path):
    def name(built):
        return json.loads((Path(built["package"]) / "datapackage.json").read_text())["name"]

    sample = build()
    assert name(sample) == "ridescoredc-sample"
    assert "source: sample" in sample["said"]

    copy = small_city(tmp_path / "copy")
    (copy.folder / "fetch.json").unlink()
    assert name(build("--source", "copy")) == "ridescoredc-sample"

    as_real(small_city(tmp_path / "snapshots"))
    real = build("--source", "snapshots")
    assert (name(real), real["version"]) == ("ridescoredc", "1.0.0")
    assert not set(real["datasets"].values()) & set(sample["datasets"].values())

    assert "is not a folder" in build("--source", "snapshot", status=2)["said"]
    assert build()["package"] == real["package"]
