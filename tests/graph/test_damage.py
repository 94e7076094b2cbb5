"""A refresh whose rows each look sound, and whose whole is damaged, is never published."""

import json
import shlex
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from ridescore_assets.settings import SHIPPED_PACKAGE
from ridescore_assets.sources.sample import write_sample
from tests.package.conftest import s3 as s3
from tests.snapshots import BOUNDARY, CRASHES, DAY, ROADS, as_real, edit_file, edit_rows


def week(number):
    day = DAY + timedelta(weeks=number)
    return as_real(write_sample(Path("snapshots").resolve(), day, blocks=1_000))


def swap_axes(snapshot):
    def swapped(part):
        if isinstance(part[0], list):
            return list(map(swapped, part))
        return [part[1], part[0], *part[2:]]

    def swap(document):
        for shape in filter(None, (feature.get("geometry") for feature in document["features"])):
            if "x" in shape:
                shape["x"], shape["y"] = shape["y"], shape["x"]
            else:
                shape["coordinates"] = swapped(shape["coordinates"])

    for file in (ROADS, CRASHES, BOUNDARY):
        edit_file(snapshot, file, swap)


def lose_blocks(snapshot):
    edit_file(snapshot, ROADS, lambda layer: layer.update(features=layer["features"][::10]))


def empty_bike_lanes(snapshot):
    edit_rows(snapshot, ROADS, lambda row: row | {n: None for n in row if "BIKELANE" in n})


def undate_crashes(snapshot):
    def undate(document):
        for feature in document["features"][:50] + document["features"][51:]:
            feature["attributes"]["REPORTDATE"] = None

    edit_file(snapshot, CRASHES, undate)


def versions():
    return sorted(path.name for path in Path("data/packages").glob("[0-9]*/"))


@pytest.fixture
def published(build):
    week(0)
    assert build("--source", "snapshots")["version"] == "1.0.0"


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lose_blocks, "road_segment: 1,000 rows became 100"),
        (empty_bike_lanes, "bike_facility_type"),
        (undate_crashes, "rows became 1"),
    ],
)
def test_damage_is_held_and_the_next_sound_week_is_published(published, build, damage, reason):
    damage(week(1))
    built = build(status=1)
    assert (built["package"], built["version"], versions()) == (None, None, ["1.0.0"])
    assert any(reason in each for each in built["held"]["reasons"])
    assert reason in built["said"]

    week(2)
    assert (build()["held"], versions()) == (None, ["1.0.0", "1.1.0"])


def test_swapped_axes_are_withheld_even_from_a_first_package(build):
    swap_axes(week(0))
    said = build("--source", "snapshots", status=1)["said"]
    assert (said.count("bounds") >= 2, versions()) == (True, [])


def test_swapped_axes_are_withheld_after_a_sound_package(published, build):
    swap_axes(week(1))
    assert (build(status=1)["package"], versions()) == (None, ["1.0.0"])


def test_the_advised_command_releases_exactly_what_was_held(published, build):
    lose_blocks(week(1))
    held = build("--run-date", DAY + timedelta(weeks=1), status=1)
    assert build("--accept", "h0", status=1)["held"] == held["held"]

    lose_blocks(week(2))
    assert build("--accept", held["held"]["id"], status=1)["held"]["id"] != held["held"]["id"]

    released = build(*shlex.split(held["said"].rpartition("run: ridescore build")[2]))
    assert (released["version"], released["held"]) == ("1.1.0", None)
    descriptor = json.loads(Path(released["package"], "datapackage.json").read_text())
    assert held["held"] in descriptor.values()


def test_an_empty_machine_continues_real_packages_and_the_sample_passes_them_over(
    published, build, monkeypatch
):
    monkeypatch.setenv("RIDESCORE_PREVIOUS", shutil.move("data/packages", "published"))
    shutil.rmtree("data")
    assert build("--source", "sample")["version"] == "1.0.0"
    week(1)
    assert build("--source", "snapshots")["version"] == "1.1.0"


def test_an_accept_fails_after_a_build_of_the_sample(published, build):
    lose_blocks(week(1))
    held = build(status=1)["held"]["id"]
    build("--source", "sample")
    assert f"accept {held} released nothing" in build("--accept", held, status=1)["said"]
    assert build("--source", "snapshots", "--accept", held)["version"] == "1.1.0"


def test_among_several_packages_an_accept_must_release_one(build, monkeypatch):
    manifest = Path(shutil.copy(SHIPPED_PACKAGE, "package.yaml")).resolve()
    Path("packages").mkdir()
    Path("packages/crashes.yaml").write_text(
        "name: crashes\npublisher: P\nlicence: CC0-1.0\ndatasets: [crashes]\n"
    )
    monkeypatch.setenv("RIDESCORE_PACKAGE", str(manifest))
    week(0)
    built = build("--source", "snapshots", "--accept", "h0", status=1)
    assert (len(built["packages"]), "accept h0 released nothing" in built["said"]) == (2, True)
    empty_bike_lanes(week(1))
    built = build("--accept", build(status=1)["held"]["id"])
    assert (len(built["packages"]), built["version"]) == (2, "1.1.0")


def test_real_data_is_published_where_the_setting_says_and_the_sample_is_not(
    city, build, home, s3, monkeypatch
):
    monkeypatch.setenv("RIDESCORE_INTO", f"{s3.url}/")
    assert build()["package"] == str(home / "packages/1.0.0")
    assert not s3.files()
    as_real(city)
    assert build()["package"] == f"{s3.url}/1.0.0"
    assert "latest.zip" in s3.files()
