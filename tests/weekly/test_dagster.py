"""The weekly job through real Dagster runs, on a copy of the sample."""

import json
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import dagster as dg
import pytest

from drift.definitions import JOB
from drift.weekly import report_text
from ridescore_assets.commands import run_job
from ridescore_assets.definitions import gather
from ridescore_core.http import client
from tests.checkout import Checkout
from tests.services import free_port
from tests.snapshots import CRASHES, DAY, ROADS, as_real, edit_rows, small_city
from tests.weekly.weeks import cleared, found, noticed, prices, put, watch

NEXT_WEEK = DAY + timedelta(weeks=1)
SAMPLE = "ridescoredc-sample"


@pytest.fixture
def run(ridescore):
    def drift_run(*args, status=0):
        result = ridescore("drift", "run", "--json", *args)
        assert result.exit_code == status, result.stderr
        return json.loads(result.stdout)

    return drift_run


def next_week(city):
    return small_city(city.folder.parent, NEXT_WEEK)


def renamed(old, new):
    return lambda row: {new if name == old else name: value for name, value in row.items()}


def metadata_of(result):
    (made,) = result.asset_materializations_for_node("drift_report")
    return {name: each.value for name, each in made.metadata.items()}


def test_the_schedule_is_on_and_runs_just_the_two_assets_on_monday_mornings():
    definitions = gather()
    (schedule,) = definitions.schedules
    assert schedule.default_status is dg.DefaultScheduleStatus.RUNNING
    assert (schedule.cron_schedule, schedule.execution_timezone) == (
        "15 6 * * 1",
        "America/New_York",
    )
    steps = definitions.resolve_job_def(schedule.job_name).graph.node_names()
    assert sorted(steps) == ["drift_report", "schema_snapshots"]


def test_a_first_run_captures_sources_and_datasets_and_says_that_nothing_is_comparable(
    city, ridescore
):
    ridescore("build")
    result = ridescore("drift", "run")
    assert (result.exit_code, "6 profiled" in result.stderr) == (0, True)
    assert "Nothing is comparable yet" in result.stdout
    assert "made-up sample" in result.stdout


def test_the_sample_is_refreshed_for_each_new_date_and_that_is_no_change(run):
    run("--run-date", DAY)
    summary = run("--run-date", NEXT_WEEK)["summary"]
    assert summary["evaluated"] == summary["by_verdict"]["no_change"] > 0


def test_a_renamed_source_field_is_named_though_the_build_fails(city, run, ridescore):
    run()
    edit_rows(next_week(city), ROADS, renamed("ROUTENAME", "STREETNAME"))
    assert ridescore("build").exit_code == 1
    (finding,) = run()["findings"]
    assert (finding["resource"], finding["verdict"]) == (f"{SAMPLE}/{ROADS}", "unexplained")
    (rename,) = finding["diff"]["renamed_candidates"]
    assert (rename["from"], rename["to"]) == ("ROUTENAME", "STREETNAME")


def in_kilometres(row):
    return row | {"SPEEDLIMITS_OB": row["SPEEDLIMITS_OB"] and round(row["SPEEDLIMITS_OB"] * 1.609)}


def test_speeds_switched_to_kilometres_are_semantic(city, run):
    run()
    edit_rows(next_week(city), ROADS, in_kilometres)
    report = run()
    assert found(report) == [(f"{SAMPLE}/{ROADS}", "semantic")]
    (shift,) = report["findings"][0]["diff"]["value_shifts"]
    assert (shift["column"], round(shift["factor"], 1)) == ("SPEEDLIMITS_OB", 1.6)


def test_a_refresh_with_every_objectid_reassigned_is_no_change(city, run, ridescore):
    ridescore("build")
    run()
    later = next_week(city)
    for file in (ROADS, CRASHES):
        serials = iter(range(9_000_000, 0, -1))
        edit_rows(later, file, lambda row, serials=serials: row | {"OBJECTID": next(serials)})
    ridescore("build")
    summary = run()["summary"]
    assert summary["evaluated"] == summary["by_verdict"]["no_change"] >= 4


class TestOurOwnEdits:
    @pytest.fixture
    def checkout(self, city, run, ridescore, tmp_path):
        ridescore("build")
        run()
        return Checkout(tmp_path / "checkout")

    def drift_run(self, checkout):
        result = checkout.run("ridescore", "drift", "run", "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def test_a_column_added_by_our_stage_is_cleared_by_g1(self, checkout, city):
        with (checkout.root / "ridescore_assets/stages/ridescore_v1_scores.py").open("a") as stage:
            stage.write(
                "\n_build = build\nbuild = lambda **inputs: _build(**inputs).assign(new=1)\n"
            )
        next_week(city)
        checkout.run("ridescore", "build")
        report = self.drift_run(checkout)
        assert (cleared(report), report["findings"], report["notices"]) == ({"G1": 1}, [], [])

    def test_a_publishers_change_in_the_week_of_an_edit_to_our_reader_surfaces(
        self, checkout, city
    ):
        with (checkout.root / "table_io/readers/opening.py").open("a") as reader:
            reader.write(
                "\n_read_source = read_source\n"
                "def read_source(*args):\n"
                "    rows = (table := _read_source(*args)).read()\n"
                "    rows = rows.append_column('ours', [[1] * len(rows)])\n"
                "    return Table.of(rows, table.geometry, table.exact_types)\n"
            )
        edit_rows(next_week(city), ROADS, renamed("ROUTENAME", "STREETNAME"))
        report = self.drift_run(checkout)
        assert (cleared(report), found(report)) == ({"G1": 2}, [(f"{SAMPLE}/{ROADS}", "rename")])
        assert report["findings"][0]["diff"]["added"] == []


def test_a_source_that_cannot_be_fetched_or_read_is_reported_and_silences_nothing(
    city, run, monkeypatch
):
    watch({"id": "a", "path": "a.csv"})
    put("a.csv", prices())
    (city.folder / ROADS).write_text('{"features": [')
    assert noticed(run()) == {f"{SAMPLE}/{ROADS}": "unreadable"}

    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    monkeypatch.setenv("RIDESCORE_ARCGIS_URL", f"http://127.0.0.1:{free_port()}/")
    put("a.csv", prices().drop(columns="fuel"))
    report = run("--source", "live")
    assert list(noticed(report).values()) == ["unreachable"] * 3
    assert found(report) == [("a", "removal")]


def test_the_sample_and_real_data_have_a_history_each_and_share_the_watched_one(city, run, report):
    as_real(small_city(Path("real")))
    watch({"id": "a", "path": "a.csv"})
    put("a.csv", prices())
    run()
    edit_rows(next_week(city), ROADS, renamed("ROUTENAME", "STREETNAME"))
    put("a.csv", prices().drop(columns="fuel"))
    assert len(run()["findings"]) == 2
    first = run("--source", "real")
    assert (first["summary"]["evaluated"], found(first)) == (0, [("a", "removal")])
    assert report("--source", "real")["summary"]["evaluated"] == 1


def test_the_strictest_policy_among_the_open_findings_is_the_check(city, run, ridescore):
    def check(**policy):
        watch({"id": "a", "path": "a.csv"}, **policy)
        result = run_job(JOB)
        (evaluation,) = (e for e in result.get_asset_check_evaluations() if e.blocking)
        return result.success, evaluation.passed or evaluation.severity.value

    put("a.csv", prices())
    assert check(removal="fail") == (True, True)
    put("a.csv", prices().rename(columns={"price": "cost"}).drop(columns="fuel"))
    assert check(additive="fail") == (True, True)
    assert check(rename="warn") == (True, "WARN")
    assert check(rename="warn", removal="fail") == (False, "ERROR")
    (finding,) = run(status=1)["findings"]
    ridescore("drift", "resolve", finding["id"], "--as", "upstream")
    assert run()["policy"] == "report"


def test_a_mistake_in_the_watch_list_fails_the_run_once_the_rest_is_reported(city, run, ridescore):
    run()
    edit_rows(next_week(city), ROADS, renamed("ROUTENAME", "STREETNAME"))
    Path("watch.yaml").write_text("policy:\n  rename: fail\n resources: []\n")
    result = ridescore("drift", "run")
    assert result.exit_code == 1
    assert "renamed 'ROUTENAME' to 'STREETNAME'" in result.stdout
    assert "watch.yaml:3:" in result.stdout


def test_the_metadata_has_a_number_to_plot_for_each_gate_and_a_capped_table_of_text(
    city, ridescore, monkeypatch
):
    monkeypatch.setattr(report_text, "SHOWN", 2)
    watch({"id": "a", "path": "*.csv"})
    for column in ({}, {"[x](http://a.b) | <img> \x1b[2J": 1}):
        for n in range(3):
            put(f"{n}\x1b[1m.csv", prices(n).assign(**column))
        metadata = metadata_of(run_job(JOB))
    numbers = {name: n for name, n in metadata.items() if isinstance(n, int)}
    assert numbers["verdict/unexplained"] == numbers["class/additive"] == 3
    assert numbers["exonerated/G1_provenance"] == numbers["class/rename"] == 0
    assert sum(name.startswith("exonerated/G") for name in numbers) == 8
    assert metadata["findings"].count(r"\[x\](http\://a.b) \| \<img\>") == 2
    assert "1 more" in metadata["findings"]
    assert "\x1b" not in metadata["findings"] + report_text.as_text(
        run_job(JOB).output_for_node("drift_report")
    )


def test_compare_loads_neither_dagster_nor_sqlalchemy():
    put("a.csv", prices())
    command = [sys.executable, "-X", "importtime", Path(sys.executable).with_name("ridescore")]
    result = subprocess.run(
        [*command, "drift", "compare", "a.csv", "a.csv"], capture_output=True, text=True, check=True
    )
    assert "drift.snapshot" in result.stderr  # importtime omits what a lazy export loads itself
    assert not {"dagster", "sqlalchemy"} & set(result.stderr.split())


def test_a_stage_that_does_not_parse_fails_the_build_and_does_not_silence_the_job(city, tmp_path):
    checkout = Checkout(tmp_path / "checkout")
    checkout.edit("ridescore_assets/stages/crashes.py", "def build(", "def build((")
    built = checkout.run("ridescore", "build")
    assert (built.returncode, "stages/crashes.py:" in built.stderr) == (2, True)
    assert "Nothing is comparable yet" in checkout.run("ridescore", "drift", "run").stdout


def test_a_misdated_snapshot_is_a_notice(city, run):
    (city.folder.parent / "2026-8-19").mkdir()
    assert set(noticed(run()).values()) == {"unreachable"}


def test_with_a_watch_list_and_no_source_named_or_built_just_that_list_is_watched(run, tmp_path):
    watch({"id": "a", "path": "a.csv"})
    put("a.csv", prices())
    assert run()["source"] == "the watch list"
    put("a.csv", prices().drop(columns="fuel"))
    assert found(run()) == [("a", "removal")]
    assert not (tmp_path / "data/sample").exists()
