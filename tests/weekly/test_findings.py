"""A finding stays open until a person resolves it, or the next capture takes its change back."""

import re

import pytest

from drift.weekly import baseline
from tests.weekly.weeks import capture, classify, cleared, found, noticed, prices, put, watch

WITHOUT_FUEL = prices().drop(columns="fuel")


@pytest.fixture
def then(week):
    def run(frame):
        put("a.csv", frame)
        return week()

    watch({"id": "a", "path": "a.csv"})
    return run


@pytest.fixture
def finding(either_store, then):
    then(prices())
    (opened,) = then(WITHOUT_FUEL)["findings"]
    return opened


def test_it_stays_open_under_one_short_id_while_the_summary_moves_on(finding, then, report):
    assert re.fullmatch(r"[a-z2-7]{10}", finding["id"])
    quiet = then(WITHOUT_FUEL)
    assert (quiet["summary"]["evaluated"], quiet["findings"]) == (0, [finding])
    refreshed = then(prices(rows=70).drop(columns="fuel"))
    assert (refreshed["summary"]["actionable"], refreshed["findings"]) == (0, [finding])
    assert report()["summary"]["by_verdict"] == {"no_change": 1, "exonerated": 0, "unexplained": 1}


def test_resolving_closes_it_once_and_gives_the_precision(finding, then, ridescore, report):
    assert report()["precision"] is None
    closing = ridescore("drift", "resolve", finding["id"], "--as", "upstream", "--note", "Asked.")
    assert closing.exit_code == 0
    again = ridescore("drift", "resolve", finding["id"], "--as", "noise")
    assert (again.exit_code, "already closed, as upstream" in again.stderr) == (2, True)
    (second,) = then(WITHOUT_FUEL.drop(columns="litres"))["findings"]
    ridescore("drift", "resolve", second["id"], "--as", "noise")
    assert (report()["findings"], report()["precision"]) == ([], 0.5)
    assert "Precision: 50%" in ridescore("drift", "report").stdout


def test_a_reopened_finding_is_as_if_never_resolved(finding, then, ridescore, report):
    def reopen():
        return ridescore("drift", "reopen", finding["id"], "--note", "Too soon.")

    assert "already open" in reopen().stderr
    for outcome in ("noise", "ours"):
        ridescore("drift", "resolve", finding["id"], "--as", outcome)
        assert (report()["findings"], sum(report()["resolved"].values())) == ([], 1)
        assert reopen().exit_code == 0
        assert (report()["findings"], report()["precision"]) == ([finding], None)
    assert ridescore("drift", "history", "a").stdout.count("Too soon.") == 2
    assert then(prices())["taken_back"] == [finding["id"]]
    assert "closed by itself" in reopen().stderr


def test_a_table_with_a_finding_is_not_also_counted_as_exonerated(then, week, report):
    then(prices())
    put("other.csv", prices(1, rows=20).add_prefix("other_").assign(a="a", b=1.5)[["a", "b"]])
    watch({"id": "a", "path": "other.csv"})
    run = week()
    assert (found(run), cleared(run), run["exonerated"]) == ([("a", "unchecked")], {}, {})
    assert run["summary"]["evaluated"] == run["summary"]["actionable"] == 1
    assert report()["summary"] == run["summary"]


def test_resolving_an_unknown_id_says_so(ridescore):
    result = ridescore("drift", "resolve", "nothing", "--as", "ours")
    assert (result.exit_code, "no finding 'nothing'" in result.stderr) == (2, True)


def test_g7_clears_it_when_the_next_capture_takes_the_change_back(finding, then, report):
    back = then(prices(rows=70))
    assert (back["findings"], back["taken_back"]) == ([], [finding["id"]])
    assert back["summary"]["evaluated"] == back["summary"]["by_verdict"]["no_change"] == 1
    assert cleared(back) == cleared(report()) == {"G7": 1}
    assert back["exonerated"] == report()["exonerated"] == {"G7_persistence": ["a"]}
    assert report()["summary"]["by_verdict"] == {"no_change": 1, "exonerated": 1, "unexplained": 0}
    assert report()["precision"] is None
    (again,) = then(WITHOUT_FUEL)["findings"]
    assert again["id"] != finding["id"]


@pytest.mark.parametrize("emptied", [prices()[:0], prices().assign(price=None)])
def test_g7_clears_an_emptied_table_or_column_that_fills_again(emptied, then):
    then(prices())
    assert found(then(emptied)) == [("a", "semantic" if len(emptied) else "volume")]
    assert found(then(prices(rows=70))) == []


def test_a_list_of_names_under_a_new_header_is_still_a_table(then):
    then(prices()[["station"]])
    assert found(then(prices()[["station"]].add_prefix("old_"))) == [("a", "rename")]


def test_g7_leaves_it_open_when_the_next_capture_changes_further(finding, then):
    assert found(then(WITHOUT_FUEL.assign(brand="x"))) == [("a", "removal"), ("a", "additive")]


def test_going_back_on_a_resolved_change_is_a_new_finding(finding, then, ridescore):
    ridescore("drift", "resolve", finding["id"], "--as", "upstream")
    assert found(then(prices())) == [("a", "additive")]


def test_captures_that_waited_are_classified_in_their_order(then):
    for frame in (prices(), WITHOUT_FUEL, prices(), prices().assign(brand="x")):
        put("a.csv", frame)
        capture()
    report = classify()
    assert (found(report), len(report["taken_back"])) == ([("a", "additive")], 1)


def test_a_pair_that_cannot_be_classified_waits_and_holds_up_no_other(week, monkeypatch):
    watch({"id": "out", "path": "*.csv"})
    put("a.csv", prices())
    put("b.csv", prices(rows=70))
    week()
    put("a.csv", WITHOUT_FUEL)
    put("b.csv", prices(rows=70).assign(brand="x"))
    with monkeypatch.context() as faulty:
        works = baseline.classify_change
        faulty.setattr(
            baseline, "classify_change", lambda *a: works(*a) if a[0].rows > 60 else 1 / 0
        )
        report = week()
    assert noticed(report) == {"out/a.csv": "unreadable"}
    assert found(report) == [("out/b.csv", "additive")]
    assert found(week()) == [("out/a.csv", "removal"), ("out/b.csv", "additive")]
