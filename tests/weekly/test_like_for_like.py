"""G1 and G3 clear our own changes, and never the publisher's of the same week."""

import shutil
from pathlib import Path

import pytest

from drift import code_version
from drift.watch import resource
from tests.weekly.weeks import cleared, csv, found, noticed, prices, put, watch

WITHOUT_FUEL = prices().drop(columns="fuel")


@pytest.fixture(autouse=True)
def first_week(week):
    watch({"id": "a", "path": "a.csv"})
    put("a.csv", prices())
    week()


@pytest.fixture
def upgrade_libraries(monkeypatch):
    return lambda: monkeypatch.setattr(code_version, "_library_version", lambda _: "99")


def test_a_change_in_the_week_of_an_upgrade_is_one_finding(upgrade_libraries, week):
    upgrade_libraries()
    put("a.csv", WITHOUT_FUEL)
    report = week()
    assert (cleared(report), found(report)) == ({}, [("a", "removal")])
    put("a.csv", WITHOUT_FUEL.head(55))
    assert week()["findings"] == report["findings"]


def test_such_a_finding_is_cleared_too_if_it_is_taken_back(upgrade_libraries, week):
    upgrade_libraries()
    put("a.csv", WITHOUT_FUEL)
    week()
    put("a.csv", prices())
    assert week()["findings"] == []


def test_unchanged_content_is_profiled_again_only_after_an_upgrade(upgrade_libraries, week):
    assert week()["captured"] == {"unchanged": 1}
    upgrade_libraries()
    assert week()["captured"] == {"profiled": 1}
    put("a.csv", WITHOUT_FUEL)
    report = week()
    assert (cleared(report), found(report)) == ({}, [("a", "removal")])


def test_a_change_that_comes_with_a_title_above_the_header_surfaces(week):
    Path("a.csv").write_text("Fuel prices\n\n" + csv(WITHOUT_FUEL))
    report = week()
    assert (cleared(report), found(report)) == ({}, [("a", "removal")])


def test_a_change_as_a_file_passes_the_cap_is_one_finding_and_later_ones_are_found(
    week, monkeypatch
):
    monkeypatch.setattr(resource, "MAX_ROWS", 80)
    put("a.csv", prices(rows=90).drop(columns="fuel"))
    report = week()
    assert (cleared(report), found(report)) == ({}, [("a", "removal")])
    for rows in (95, 70, 90):
        put("a.csv", prices(rows=rows).drop(columns="fuel"))
        assert week()["findings"] == report["findings"]
    put("a.csv", prices(rows=90).drop(columns="fuel").assign(brand="x"))
    assert found(week()) == [("a", "removal"), ("a", "additive")]


def test_a_cut_read_is_said_for_as_long_as_it_is_the_latest(week, monkeypatch):
    monkeypatch.setattr(resource, "MAX_ROWS", 80)
    put("a.csv", prices(rows=90))
    assert noticed(week()) == noticed(week()) == {"a": "truncated"}
    put("a.csv", WITHOUT_FUEL)
    report = week()
    assert (noticed(report), found(report)) == ({}, [("a", "removal")])


def test_without_the_earlier_bytes_the_report_says_what_it_could_not_check(upgrade_libraries, week):
    shutil.rmtree("data/drift/kept")
    upgrade_libraries()
    put("a.csv", WITHOUT_FUEL)
    (finding,) = week()["findings"]
    assert (finding["change_class"], finding["diff"]["removed"]) == ("unchecked", ["fuel"])
    assert "the earlier bytes are not in this data folder" in finding["reason"]


def test_lost_bytes_are_kept_again_and_never_pile_up(week):
    kept = Path("data/drift/kept/watched")
    shutil.rmtree(kept)
    week()
    assert [path.read_text() for path in kept.iterdir()] == [csv(prices())]
    for n in range(5):
        put("a.csv", prices().assign(**{f"extra{n}": n}))
        week()
    assert len(list(kept.iterdir())) == 2
    assert not list(Path("data/drift/scratch").iterdir())
