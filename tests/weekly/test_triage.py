"""Reading a report of many findings, and resolving them."""

import json
import re
from pathlib import Path

import dagster as dg
import pytest

from drift import drift_definitions
from tests.weekly.weeks import found, prices, put, watch

ALL = [("a/1.csv", "removal"), ("a/2.csv", "additive"), ("b/1.csv", "additive")]


@pytest.fixture(autouse=True)
def ids(week):
    watch({"id": "a", "path": "a/*"}, {"id": "b", "path": "b/*"}, removal="fail")
    for name, _ in ALL:
        put(name, prices())
    week()
    for name, change in ALL:
        put(name, prices().drop(columns="fuel") if change == "removal" else prices().assign(x="x"))
    return [finding["id"] for finding in week()["findings"]]


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--resource", "a"], ALL[:2]),
        (["--resource", "*/1.csv"], ALL[::2]),
        (["--class", "additive"], ALL[1:]),
        (["--class", "additive", "--resource", "a/*"], ALL[1:2]),
    ],
)
def test_the_same_options_filter_the_report_and_resolve(options, chosen, report, ridescore):
    assert found(report(*options)) == chosen
    ridescore("drift", "resolve", *options, "--as", "noise", "--note", "Seen.")
    assert found(report()) == [each for each in ALL if each not in chosen]
    closed = report("--resolved")["closed"]
    assert [(f["resource"], f["outcome"], f["note"]) for f in closed] == [
        (name, "noise", "Seen.") for name, _ in chosen
    ]
    assert "resolved as noise: Seen." in ridescore("drift", "report", "--resolved").stdout


def test_several_ids_close_together_or_not_at_all(ids, report, ridescore):
    for wrong in ([], [ids[0], "nothing"], ["--resource", "c"]):
        assert ridescore("drift", "resolve", *wrong, "--as", "ours").exit_code == 2
    assert found(report()) == ALL
    ridescore("drift", "resolve", *ids[:2], "--as", "ours")
    assert found(report()) == ALL[2:]


def test_one_resources_history(ids, ridescore):
    ridescore("drift", "resolve", ids[0], "--as", "upstream", "--note", "Asked.")
    events = json.loads(ridescore("drift", "history", "a/1.csv", "--json").stdout)["events"]
    kinds = ["captured", "captured", "unexplained", "opened", "closed"]
    assert [event["kind"] for event in events] == kinds
    text = ridescore("drift", "history", "a/1.csv").stdout
    assert all(each in text for each in ("60 rows, 3 columns", "removed 'fuel'", "Asked."))
    assert ridescore("drift", "history", "a/9.csv").exit_code == 2


def test_forty_notices_of_one_kind_are_one_line(week, ridescore, tmp_path):
    for n in range(40):
        (tmp_path / f"b/page{n}.csv").write_text("<html>")
    assert len(week()["notices"]) == 40
    lines = ridescore("drift", "report").stdout.splitlines()
    assert [line[:24] for line in lines if "unreadable" in line] == ["unreadable: 40 resources"]


def test_every_change_is_listed_and_those_that_break_the_policy_come_first(week, ridescore):
    watch({"id": "b", "path": "b/*"}, additive="fail")
    put("b/1.csv", prices().add_prefix("the_").assign(x="x", **{f"new{n}": n for n in range(30)}))
    week()
    lines = ridescore("drift", "report", "--class", "rename").stdout.splitlines()
    changes = [line.split()[0] for line in lines[3:37]]
    assert changes[:30] == ["added"] * 30
    assert "renamed" in changes[30:]


def test_a_class_resolves_only_findings_with_no_other_class(week, report, ridescore):
    put("b/1.csv", prices().drop(columns="fuel").assign(x="x", y=1.5))
    before = week()["findings"]
    tried = ridescore("drift", "resolve", "--class", "additive", "--dry-run").stdout
    assert (tried.count("Would close"), "Left open: 1 finding" in tried) == (2, True)
    assert report()["findings"] == before
    ridescore("drift", "resolve", "--class", "additive", "--as", "noise")
    assert sorted(found(report())) == [("a/1.csv", "removal"), ("b/1.csv", "removal")]
    ridescore("drift", "resolve", "--class", "additive", "--class", "removal", "--as", "noise")
    assert report()["findings"] == []


class TestInDagster:
    @pytest.fixture(autouse=True)
    def instance(self, tmp_path):
        (tmp_path / "dagster").mkdir()
        self.definitions = drift_definitions(watch="watch.yaml")
        with dg.DagsterInstance.local_temp(str(tmp_path / "dagster")) as self.instance:
            yield

    def run(self, job, selection=None, **form):
        return self.definitions.resolve_job_def(job).execute_in_process(
            {"ops": {"drift_report": {"config": form}}} if form else None,
            instance=self.instance,
            asset_selection=selection,
            raise_on_error=False,
        )

    def page(self):
        event = self.instance.get_latest_materialization_event(dg.AssetKey("drift_report"))
        return {name: each.value for name, each in event.asset_materialization.metadata.items()}

    def story(self, table):
        key = dg.AssetKey(["watched", *table.split("/")])
        records = self.instance.fetch_observations(key, limit=9, ascending=True).records
        return [{k: v.value for k, v in r.asset_observation.metadata.items()} for r in records]

    def test_resolving_succeeds_and_renews_the_report_and_its_check(self, ids):
        def triage(**form):
            result = self.run("resolve_findings", **form)
            assert result.success
            _, policy = result.get_asset_check_evaluations()
            return policy

        check = triage(resolve={"resource": "b", "outcome": "upstream"})
        assert self.page()["summary"].startswith("2 open findings: the policy is to fail on 1.")
        assert (check.passed, "removed 'fuel'" in check.description) == (False, True)
        check = triage(resolve={"ids": ids[:1], "outcome": "upstream", "note": "Asked."})
        assert (check.passed, self.page()["open_findings"]) == (True, "1")
        assert all(each in self.page()["closed_findings"] for each in (ids[0], "upstream: Asked."))
        assert not triage(reopen={"ids": ids[:1]}).passed

    def test_a_faulty_or_dry_form_closes_nothing(self, ids, report):
        for form, message in [
            ({"ids": ids}, "give the outcome"),
            ({"classes": ["additive", "aditive"], "outcome": "ours"}, "'aditive' is no class"),
        ]:
            (event,) = self.run("resolve_findings", resolve=form).get_step_failure_events()
            assert message in event.step_failure_data.user_failure_data.description
        form = {"ids": ids, "outcome": "ours", "dry_run": True}
        assert self.run("resolve_findings", resolve=form).success
        assert found(report()) == ALL

    def test_only_a_weekly_run_adds_a_point_and_its_counts_stay(self):
        put("a/1.csv", prices())
        self.run("weekly_drift")
        counts = {name: n for name, n in self.page().items() if isinstance(n, int)}
        assert counts["exonerated/G7_persistence"] == 1
        assert "[a/1.csv](/assets/watched/a/1.csv?view=events)" in self.page()["exonerated_tables"]
        for job, selection in ("resolve_findings", None), ("weekly_drift", ["drift_report"]):
            assert self.run(job, selection and [dg.AssetKey(selection)]).success
            assert not [n for n in self.page().values() if isinstance(n, int | float)]
            assert {name: int(self.page()[name]) for name in counts} == counts

    def test_a_table_is_observed_when_there_is_news_of_it(self, ids):
        self.run("weekly_drift")
        put("a/2.csv", prices(rows=70).assign(x="x"))
        self.run("weekly_drift")
        self.run("resolve_findings", resolve={"ids": ids[:1], "outcome": "ours"})
        assert [(s["rows"], s["columns"]) for s in self.story("a/2.csv")] == [(60, 5), (70, 5)]
        assert re.findall(r"(\d+) \| 5", self.story("a/2.csv")[-1]["over_time"]) == ["70", "60"]
        opened, closed = self.story("a/1.csv")
        assert (ids[0] in opened["findings"], ids[0] in closed["closed_findings"]) == (True, True)
        assert len(self.story("b/1.csv")) == 1

    def test_a_list_that_is_cut_says_where_the_rest_is(self, week, ridescore, monkeypatch):
        monkeypatch.setattr("drift.weekly.report._RECENTLY_CLOSED", 2)
        ridescore("drift", "resolve", "--resource", "*", "--as", "ours")
        for n in range(12):
            Path(f"b/down{n}.csv").write_text("<html>")
        coverage, _ = self.run("weekly_drift").get_asset_check_evaluations()
        assert "and 2 more (all are listed under 'tables')" in coverage.description
        for text in coverage.metadata["tables"].value, self.page()["notices"]:
            assert all(f"down{n}.csv" in text for n in range(12))
        assert "Not shown: 1 earlier finding." in self.page()["closed_findings"]
