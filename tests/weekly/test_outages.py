"""Green means looked at."""

import json
import os
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

from drift import drift_definitions
from tests.weekly.weeks import csv, found, noticed, prices, put, watch


@pytest.fixture
def folder(week):
    watch({"id": "out", "path": "out/*.csv"}, removal="warn", rename="fail")
    for n in range(3):
        put(f"out/{n}.csv", prices(n))
    assert week()["summary"]["not_seen"] == 0
    return Path("out")


def test_two_runs_out_of_sight_open_one_finding_which_closes_on_return(either_store, folder, week):
    folder.rename("away")
    first = week()
    assert (first["findings"], first["summary"]["not_seen"]) == ([], 3)
    second = week()
    assert (found(second), second["policy"]) == ([("out", "unavailable")], "fail")
    assert week()["findings"] == second["findings"]
    Path("away").rename(folder)
    back = week()
    assert (back["findings"], back["summary"]["not_seen"]) == ([], 0)
    assert [each["outcome"] for each in back["closed"]] == ["returned"]


def test_failures_that_are_not_in_a_row_open_nothing(folder, week):
    for text in ("<html>", csv(prices()), "<html>"):
        (folder / "0.csv").write_text(text)
        assert week()["findings"] == []
    assert found(week()) == [("out/0.csv", "unavailable")]


def test_an_entry_whose_tables_all_fail_or_vanish_is_one_finding(folder, week):
    for file in folder.iterdir():
        file.unlink()
    assert found(week()) == [("out", "unavailable")]
    put("out/0.csv", prices(0))
    assert found(week()) == [("out/1.csv", "unavailable"), ("out/2.csv", "unavailable")]


def test_a_resolved_outage_is_not_raised_again_until_the_next(folder, week, ridescore):
    (folder / "0.csv").rename("away")
    (finding,) = week()["findings"]
    ridescore("drift", "resolve", finding["id"], "--as", "upstream")
    assert (week()["findings"], week()["not_seen"]) == ([], ["out/0.csv"])
    Path("away").rename(folder / "0.csv")
    week()
    (folder / "0.csv").unlink()
    assert found(week()) == [("out/0.csv", "unavailable")]


def test_it_closes_when_its_entry_is_dropped_but_not_while_that_has_a_mistake(folder, week):
    (folder / "0.csv").unlink()
    week()
    watch({"id": "out", "pth": "out/*.csv"})
    assert found(week()) == [("out/0.csv", "unavailable")]
    watch()
    assert [each["outcome"] for each in week()["closed"]] == ["unwatched"]


def test_an_entrys_own_policy_and_owner_count(folder, week):
    entry = {"id": "out", "path": "out/*.csv", "owner": "Ada", "policy": {"unavailable": "report"}}
    watch(entry, removal="fail")
    (folder / "0.csv").unlink()
    (finding,) = week()["findings"]
    assert (finding["owner"], finding["policy"]) == ("Ada", "report")


def test_a_check_warns_from_the_first_run(publisher):
    def red_checks():
        job = drift_definitions(watch="watch.yaml").resolve_job_def("weekly_drift")
        results = job.execute_in_process(raise_on_error=False).get_asset_check_evaluations()
        return [(each.severity.value, each.description) for each in results if not each.passed]

    watch({"id": "a", "url": publisher.serve("/a.csv", status=404)})
    assert red_checks() == [("WARN", "1 resource not seen: a.")]
    publisher.serve("/a.csv", csv(prices()))
    assert red_checks() == []
    watch({"id": "a", "ulr": publisher.url})
    (_, coverage), _ = red_checks()
    assert ("1 resource not seen: a." in coverage, "has mistakes" in coverage) == (True, True)


@pytest.mark.parametrize("entries", [[], [{"id": "out", "path": "out/[12].csv"}]])
def test_no_policy_applies_while_a_table_is_off_the_list(entries, folder, week):
    put("out/0.csv", prices(0).rename(columns={"price": "cost"}))
    assert week()["policy"] == "fail"
    watch(*entries, rename="fail")
    assert (found(report := week()), report["policy"]) == ([("out/0.csv", "rename")], "report")
    watch({"id": "out", "path": "out/*.csv"}, rename="fail")
    assert week()["policy"] == "fail"


def test_a_typo_in_an_entry_does_not_lift_the_policy(folder, week):
    put("out/0.csv", prices(0).rename(columns={"price": "cost"}))
    week()
    watch({"id": "out", "pth": "out/*.csv"}, rename="fail")
    assert [each["policy"] for each in week()["findings"]] == ["fail"]


def test_a_run_from_another_folder_keeps_the_policy(folder, ridescore, report, tmp_path):
    put("out/0.csv", prices(0).rename(columns={"price": "cost"}))
    os.chdir(folder)
    result = ridescore("drift", "run", "--json")
    assert (result.exit_code, found(json.loads(result.stdout))) == (1, [("out/0.csv", "rename")])
    (tmp_path / "watch.yaml").unlink()
    assert report()["policy"] == "fail"
    assert "To watch nothing" in ridescore("drift", "report").stdout


@pytest.mark.parametrize(("cron", "days"), [("15 6 * * 1", 8), ("0 6 * * 1-5", 4), ("@daily", 2)])
def test_the_report_goes_stale_soon_after_a_missed_run(cron, days):
    definitions = drift_definitions(watch="watch.yaml", cron=cron)
    (spec,) = definitions.resolve_assets_def("drift_report").specs
    assert spec.freshness_policy.fail_window.to_timedelta() == timedelta(days)


def test_a_workbook_that_gains_a_sheet_has_not_vanished(week):
    watch({"id": "book", "path": "book.xlsx"})
    prices().to_excel("book.xlsx", sheet_name="a", index=False)
    week()
    with pd.ExcelWriter("book.xlsx") as book:
        prices().drop(columns="fuel").to_excel(book, sheet_name="a", index=False)
        prices(1).add_prefix("other_").to_excel(book, sheet_name="b", index=False)
    assert found(week()) == [("book/a", "removal")]


def test_a_reading_in_doubt_is_a_notice_until_a_setting_settles_it(week):
    Path("a.csv").write_text("site,trees\na,10\nb,20\nc,35\nd,5\nTotal,70\n")
    watch({"id": "a", "path": "a.csv"})
    assert noticed(week()) == noticed(week()) == {"a": "unsure"}
    watch({"id": "a", "path": "a.csv", "format": {"footer_rows": 1}})
    report = week()
    assert (report["notices"], report["findings"]) == ([], [])
