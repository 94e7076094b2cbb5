"""Checks gate the package, not the stages."""

from datetime import timedelta

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from asset_checks.dagster_failures import step_failures
from ridescore_assets.commands import run_job
from ridescore_assets.stages import ridescore_v1_scores, road_segment
from tests.checkout import replace_in
from tests.snapshots import CRASHES, DAY, ROADS, edit_file, edit_rows, small_city

DATASETS = ["crashes", "ridescore_v1_scores", "road_segment"]
STAGES = dg.AssetSelection.assets("dc_snapshot", *DATASETS).without_checks()
PACKAGE = dg.AssetSelection.assets("data_package")


def red(result):
    """The datasets' checks that failed."""
    evaluations = (
        e for e in result.get_asset_check_evaluations() if e.check_name != "fit_to_publish"
    )
    return {(e.asset_key.path[0], e.check_name): e for e in evaluations if not e.passed}


def assert_withheld(result, home):
    assert not result.success
    assert sorted(path.stem for path in (home / "datasets").iterdir()) == DATASETS
    assert not list(home.glob("packages/*"))
    [(message, status)] = step_failures(result)
    assert status == 1
    return message


def test_a_sound_source_passes_every_check_and_reports_its_shares(city):
    result = run_job("build")
    assert result.success
    assert not red(result)
    checks = {(e.asset_key.path[0], e.check_name): e for e in result.get_asset_check_evaluations()}
    assert len(checks) == 3 * 8 + 2 + 8  # the last: seven SQL rules and a unique column
    shares = checks["road_segment", "source_is_plausible"].metadata
    assert 0 < shares["speed_limits_filled_in"].value < 0.5


def test_a_score_of_140_withholds_the_package_and_leaves_every_output(city, home, monkeypatch):
    scores = ridescore_v1_scores.build

    def one_too_high(road_segment):
        frame = scores(road_segment)
        frame.loc[3, "ridescore_v1"] = 140
        return frame

    monkeypatch.setattr(ridescore_v1_scores, "build", one_too_high)
    result = run_job("build")
    assert "ridescore_v1" in assert_withheld(result, home)
    assert set(red(result)) == {
        ("ridescore_v1_scores", "range"),
        ("ridescore_v1_scores", "score_is_weighted_sum"),
    }
    shown = red(result)["ridescore_v1_scores", "range"].metadata["findings"].value
    assert "140" in shown
    assert pq.read_table(home / "datasets/road_segment.parquet")["segment_id"][3].as_py() in shown


@pytest.mark.parametrize(
    ("field", "value", "problem"),
    [
        ("SPEEDLIMITS_OB", None, "100.0% of the speed limits were missing"),
        ("TOTALTRAVELLANES", -1, "100.0% of the lane counts were missing"),
        ("DCFUNCTIONALCLASS", None, "100.0% of the road classes were missing"),
        ("DCFUNCTIONALCLASS", "Local", "100.0% of the road-class codes are unknown"),
        ("BIKELANE_PROTECTED", "Yes", "of the bike-lane codes are unknown"),
    ],
)
def test_a_broken_source_withholds_the_package(city, home, field, value, problem):
    edit_rows(city, ROADS, lambda row: row | {field: value})
    result = run_job("build")
    assert problem in assert_withheld(result, home)
    assert list(red(result)) == [("road_segment", "source_is_plausible")]


def test_a_limit_whose_fact_is_missing_withholds_the_package(city, home, monkeypatch):
    roads = road_segment.build

    def with_a_fact_renamed(**inputs):
        frame = roads(**inputs)
        frame.attrs["facts"]["filled"] = frame.attrs["facts"].pop("speed_limits_filled_in")
        return frame

    monkeypatch.setattr(road_segment, "build", with_a_fact_renamed)
    result = run_job("build")
    assert "does not report the fact speed_limits_filled_in" in assert_withheld(result, home)
    assert list(red(result)) == [("road_segment", "source_is_plausible")]


@pytest.mark.parametrize(("file", "dataset"), [(CRASHES, "crashes"), (ROADS, "road_segment")])
def test_an_empty_dataset_withholds_the_package(city, home, file, dataset):
    edit_file(city, file, lambda document: document["features"].clear())
    result = run_job("build")
    assert f"{dataset} is empty" in assert_withheld(result, home)
    assert list(red(result)) == [("road_segment", "source_is_plausible")]


@pytest.mark.parametrize(
    ("content", "advice"), [(None, "run: ridescore describe crashes"), ("key: [", "crashes.yaml:")]
)
def test_a_dataset_without_a_usable_description_still_builds(
    city, home, descriptions, content, advice
):
    path = descriptions / "crashes.yaml"
    path.write_text(content) if content else path.unlink()
    result = run_job("build")
    assert advice in assert_withheld(result, home)
    assert advice in red(result)["crashes", "columns"].description


def test_the_terminal_shows_what_disagrees_and_what_to_run(city, descriptions, build):
    replace_in(descriptions / "road_segment.yaml", "name: slow_street", "name: calm_street")
    built = build(status=1)
    assert (built["package"], built["version"], sorted(built["datasets"])) == (None, None, DATASETS)
    for line in ("+ slow_street", "- calm_street", "run: ridescore describe road_segment"):
        assert built["said"].count(line) == 1


def test_a_missing_source_field_stops_the_build_by_name(city, build):
    edit_rows(city, ROADS, lambda row: {k: v for k, v in row.items() if k != "ROUTENAME"})
    assert f"{ROADS} has no field ROUTENAME" in build(status=1)["said"]


def test_an_edited_description_is_rechecked_with_nothing_recomputed(city, descriptions, launch):
    launch(STAGES)
    replace_in(descriptions / "road_segment.yaml", "range: [1, 70]", "range: [1, 10]")
    result = launch(
        dg.AssetSelection.checks(dg.AssetCheckKey(dg.AssetKey("road_segment"), "range"))
    )
    assert list(red(result)) == [("road_segment", "range")]
    assert not result.get_asset_materialization_events()


def test_the_package_alone_bundles_sound_outputs(city, home, launch):
    launch(STAGES)
    assert launch(PACKAGE).success
    assert (home / "packages/1.0.0").is_dir()


def test_the_packages_check_runs_alone_and_publishes_nothing(city, home, descriptions, launch):
    launch(STAGES)
    alone = dg.AssetSelection.checks_for_assets("data_package")
    [sound] = launch(alone).get_asset_check_evaluations()
    replace_in(descriptions / "road_segment.yaml", "range: [1, 70]", "range: [1, 2]")
    [spoiled] = launch(alone).get_asset_check_evaluations()
    assert (sound.passed, spoiled.passed) == (True, False)
    assert "outside the range [1, 2]" in spoiled.description
    assert not list(home.glob("packages/*"))


def test_the_package_alone_refuses_outputs_that_fail_a_check(city, home, descriptions, launch):
    launch(STAGES)
    replace_in(descriptions / "road_segment.yaml", "range: [1, 70]", "range: [1, 10]")
    assert "speed_limit" in assert_withheld(launch(PACKAGE), home)


def test_the_package_alone_refuses_outputs_not_built_from_one_another(city, home, launch):
    launch(STAGES)
    small_city(city.folder.parent, DAY + timedelta(days=7))
    launch(STAGES - dg.AssetSelection.assets("ridescore_v1_scores"))
    message = assert_withheld(launch(PACKAGE), home)
    assert "ridescore_v1_scores was built from another road_segment" in message


def test_stages_launched_without_the_snapshot_set_the_source_to_follow(city, launch, monkeypatch):
    launch(STAGES - dg.AssetSelection.assets("dc_snapshot"))
    monkeypatch.delenv("RIDESCORE_SOURCE")
    assert launch(PACKAGE).success


@pytest.mark.parametrize(
    ("setting", "message"),
    [("DAGSTER_HOME", "could not open Dagster's history"), ("RIDESCORE_DATA", "is a file")],
)
def test_a_folder_that_cannot_be_used_is_named(build, tmp_path, monkeypatch, setting, message):
    (tmp_path / "file").touch()
    monkeypatch.setenv(setting, str(tmp_path / "file"))
    assert message in build(status=2)["error"]


def test_a_data_folder_that_cannot_be_written_to_says_why(build, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DATA", "/proc/self")  # which not even root can write to
    assert "cannot be written to: " in build(status=2)["error"]


@pytest.mark.parametrize("damage", ["edited", "cut short"])
def test_an_output_changed_by_hand_is_refused_and_then_rebuilt(city, home, launch, build, damage):
    launch(STAGES)
    path = home / "datasets/ridescore_v1_scores.parquet"
    if damage == "edited":
        table = pq.read_table(path)
        place = table.column_names.index("ridescore_v1")
        pq.write_table(table.set_column(place, "ridescore_v1", pa.repeat(50.0, len(table))), path)
    else:
        path.write_bytes(path.read_bytes()[:500])
    assert "ridescore_v1_scores" in assert_withheld(launch(PACKAGE), home)
    assert build()["ran"] == ["ridescore_v1_scores"]
