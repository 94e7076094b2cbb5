"""Reading a report of many findings, and resolving them."""

import json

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


def test_resolving_in_dagster_brings_the_report_and_its_check_up_to_date(ids):
    def resolve(**selection):
        config = {"resolve": {**selection, "outcome": "upstream", "note": "Asked."}}
        job = drift_definitions(watch="watch.yaml").resolve_job_def("resolve_findings")
        result = job.execute_in_process(
            {"ops": {"drift_report": {"config": config}}}, raise_on_error=False
        )
        (made,) = result.asset_materializations_for_node("drift_report")
        (check,) = (each for each in result.get_asset_check_evaluations() if each.blocking)
        return {name: each.value for name, each in made.metadata.items()}, check

    metadata, check = resolve(resource="b")
    assert metadata["summary"] == "2 open findings: the policy is to fail on 1."
    assert (check.passed, "removed 'fuel'" in check.description) == (False, True)
    metadata, check = resolve(ids=ids[:1])
    assert (check.passed, metadata["open_findings"]) == (True, 1)
    assert all(each in metadata["closed_findings"] for each in (ids[0], "upstream: Asked."))
