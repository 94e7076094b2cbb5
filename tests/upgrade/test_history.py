"""A drift history that a release kept goes on, and the upgrade itself raises no finding."""

import shutil

import pytest

ROADS, TABLE = "ridescoredc/roadway_block.geojson", "lake/lake.permits"
FILES = ["stations", "budget", "bundle/north.csv"]

in_both = pytest.mark.parametrize("kind", ["sqlite", "postgresql"])


@pytest.fixture
def kind():
    return "sqlite"


@pytest.fixture
def lake(home, postgres_url, monkeypatch):
    home.execute("watching.sql", postgres_url)
    monkeypatch.setenv("LAKE_URL", postgres_url)
    return postgres_url


@pytest.fixture
def said(kind, home, lake, monkeypatch):
    """The last report of the release by source, from the history that is now in use."""
    if kind == "postgresql":
        monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", lake)
        (home.folder / "data/drift/history.sqlite").unlink()
    return home.reports[kind]


def ids(report):
    return {finding["id"]: finding["resource"] for finding in report["findings"]}


def as_known_to(old, new):
    """`new` without the keys that were added since `old`."""
    return {key: as_known_to(old[key], new[key]) for key in old} if isinstance(old, dict) else new


def assert_same_report(old, new):
    assert ids(new) == ids(old)
    found = {finding["id"]: finding for finding in new["findings"]}
    for finding in old["findings"]:
        facts = {key: value for key, value in finding.items() if key != "reason"}
        assert as_known_to(facts, found[finding["id"]]) == facts
    totals = {key: old[key] for key in ("summary", "resolved", "precision", "policy")}
    assert as_known_to(totals, new) == totals


def assert_no_news(old, run):
    """A notice would mean that some table was not looked at, or not like for like."""
    assert ids(run) == ids(old)
    assert (run["summary"]["actionable"], run["notices"]) == (0, [])


@in_both
def test_the_report_is_the_one_that_the_release_gave(said, answer):
    assert set(ids(said["snapshots"]).values()) == {*FILES, TABLE, ROADS}
    assert_same_report(said["snapshots"], answer("drift", "report"))
    assert_same_report(said["sample"], answer("drift", "report", "--source", "sample"))


@in_both
def test_unchanged_data_raises_no_finding(said, answer):
    assert_no_news(said["snapshots"], answer("drift", "run"))
    answer("build")
    assert_no_news(said["snapshots"], answer("drift", "run"))
    assert ids(answer("drift", "report")) == ids(said["snapshots"])


@in_both
def test_ordinary_refreshes_raise_no_finding(said, home, lake, answer):
    for week in ("refresh", "second-refresh"):
        home.receive(week, lake)
        answer("build")
        run = answer("drift", "run")
        assert_no_news(said["snapshots"], run)
        assert run["summary"]["evaluated"] >= len([*FILES, TABLE, ROADS])


def test_a_refresh_of_the_sample_raises_no_finding(said, answer):
    options = "--source", "sample", "--run-date", "2025-03-17"
    answer("build", *options)
    run = answer("drift", "run", *options)
    assert_no_news(said["sample"], run)
    assert run["summary"]["evaluated"] > 0


@in_both
def test_a_change_in_the_week_of_the_upgrade_is_found(said, home, lake, answer):
    home.receive("planted", lake)
    run, old = answer("drift", "run"), ids(said["snapshots"])
    assert old.items() < ids(run).items()
    new = [
        (
            finding["resource"],
            finding["change_classes"],
            finding["diff"]["removed"] + [s["column"] for s in finding["diff"]["value_shifts"]],
        )
        for finding in run["findings"]
        if finding["id"] not in old
    ]
    assert sorted(new) == sorted(
        [
            *((name, ["semantic"], ["length"]) for name in FILES),
            (ROADS, ["semantic"], ["SIDEWALK_IB_LENGTH"]),
            (TABLE, ["removal"], ["length"]),
        ]
    )


def test_an_old_finding_closes_when_its_publisher_takes_the_change_back(said, home, lake, answer):
    home.receive("restored", lake)
    run = answer("drift", "run")
    assert run["findings"] == []
    assert len(run["taken_back"]) == len(said["snapshots"]["findings"])


@in_both
def test_an_old_finding_is_resolved_by_its_id(said, ridescore, answer):
    old = said["snapshots"]
    first, *others = ids(old)
    result = ridescore("drift", "resolve", first, "--as", "upstream")
    assert result.exit_code == 0, result.output
    report = answer("drift", "report")
    assert set(ids(report)) == set(others)
    assert report["resolved"]["upstream"] == old["resolved"]["upstream"] + 1
    for closed in report["closed"]:
        if closed["outcome"] in report["resolved"]:
            assert ridescore("drift", "reopen", closed["id"]).exit_code == 0
    reopened = answer("drift", "report")
    assert len(ids(reopened)) == len(others) + sum(report["resolved"].values())


def test_an_old_sqlite_history_migrates_to_postgresql(
    home, postgres_url, ridescore, answer, monkeypatch
):
    monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", postgres_url)
    result = ridescore("drift", "migrate")
    assert result.exit_code == 0, result.output
    shutil.rmtree(home.folder / "data/drift")
    assert_same_report(home.reports["sqlite"]["snapshots"], answer("drift", "report"))
