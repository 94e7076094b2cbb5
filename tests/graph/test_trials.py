"""The sample and real data share a data folder, and neither is taken for the other."""

import json
from datetime import timedelta

import dagster as dg
import pytest

from ridescore_assets.commands import run_job
from tests.snapshots import DAY, ROADS, as_real, edit_rows, small_city

ROAD_CHECKS = dg.AssetSelection.checks_for_assets("road_segment")


@pytest.fixture
def real(tmp_path):
    return as_real(small_city(tmp_path / "real"))


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(folder := tmp_path / "dagster"))
    folder.mkdir()
    return folder


def without(field):
    return lambda row: {name: value for name, value in row.items() if name != field}


def test_a_trial_of_the_sample_leaves_the_weekly_job_on_real_data(real, build, ridescore):
    def drift(*args):
        return json.loads(ridescore("drift", *args, "--json").stdout)

    build("--source", "real")
    drift("run")
    later = as_real(small_city(real.folder.parent, DAY + timedelta(days=7)))
    edit_rows(later, ROADS, without("AADT"))
    [finding] = drift("run")["findings"]

    build("--source", "sample")
    for report in (drift("report"), drift("run")):
        assert (report["source"], report["findings"]) == (str(real.folder.parent), [finding])
    assert drift("run", "--source", "sample")["findings"] == []


def test_checks_read_the_data_that_they_are_recorded_against(
    real, history, descriptions, build, launch
):
    edit_rows(real, ROADS, lambda row: row | {"SPEEDLIMITS_OB": 71})
    build("--source", "real", status=1)
    build("--source", "sample")
    edit_rows(real, ROADS, without("ROUTENAME"))
    build("--source", "real", status=1)  # road_segment's last run stays the sample's.

    checks = launch(ROAD_CHECKS).get_asset_check_evaluations()
    assert len(checks) > 8
    for check in checks:
        assert check.passed
        assert "sample" in check.metadata["checked"].value


def test_data_built_again_behind_dagsters_back_gets_no_green_check(
    city, history, build, launch, monkeypatch
):
    build()
    with monkeypatch.context() as elsewhere:
        elsewhere.delenv("DAGSTER_HOME")
        small_city(city.folder.parent, DAY + timedelta(days=7))
        build()
    assert not any(check.passed for check in launch(ROAD_CHECKS).get_asset_check_evaluations())


def test_a_materialization_that_was_reported_by_hand_is_checked_too(city, history, build, launch):
    build()
    with dg.DagsterInstance.get() as instance:
        instance.report_runless_asset_event(dg.AssetMaterialization("road_segment"))
    checks = launch(ROAD_CHECKS).get_asset_check_evaluations()
    assert [check.passed for check in checks] == [True] * 13


def test_a_run_sends_no_telemetry_from_a_folder_that_does_not_forbid_it(city, history):
    result = run_job("build")
    assert not list(history.rglob("*.log"))
    with dg.DagsterInstance.get() as instance:
        assert instance.telemetry_enabled
        assert instance.get_run_by_id(result.run_id).is_success
