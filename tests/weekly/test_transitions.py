"""Each row of the table of transitions in docs/architecture.md, with no database and no files."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest

from drift import Provenance, take_snapshot
from drift.store.records import BaselineState, Capture, CaptureMetadata
from drift.weekly.baseline import NewCapture, advance, to_reprofile
from table_io import open_table
from tests.weekly.weeks import prices

FULL, GROWN, EMPTY = prices(), prices(rows=65), prices()[:0]
NO_FUEL = GROWN.drop(columns="fuel")


def snapshot_of(frame, parser="1"):
    return take_snapshot(open_table(frame), (), Provenance(parser, "raw"))


class Weeks:
    """Builds the events of one resource, and carries its state from each to the next."""

    def __init__(self):
        self.state, self.snapshots, self.change, self.runs = BaselineState(), {}, None, count(1)

    def event(self, frame, parser="1", day=None, location="", **fields):
        run = next(self.runs)
        snapshot = snapshot_of(frame, parser)
        published = datetime(2025, 1, day or 10 + run, tzinfo=UTC)
        metadata = CaptureMetadata(
            snapshot.digest, "file", parser, published=published, location=location
        )
        self.snapshots[str(run)] = snapshot
        capture = Capture(run, 1, "prices", metadata, str(run), False)
        return NewCapture(
            "watched", capture, run, self.snapshots, open_change=self.change, **fields
        )

    def then(self, frame, **fields):
        event = self.event(frame, **fields)
        transition = advance(self.state, event)
        assert advance(self.state, event) == transition
        self.state = transition.state
        self.change = transition.comparisons[-1] if transition.finding else None
        return transition


@pytest.fixture
def weeks():
    weeks = Weeks()
    weeks.then(FULL)
    return weeks


def outcome(transition):
    """The baseline's id, and the kind of the finding that opens."""
    return transition.state.baseline.id, transition.finding and transition.finding.kind


def last_diff(transition):
    return transition.comparisons[-1].verdict.diff


def test_the_first_capture_becomes_the_baseline():
    first = Weeks().then(FULL)
    assert (outcome(first), first.comparisons) == ((1, None), ())


@pytest.mark.parametrize(("frame", "parser"), [(FULL, "2"), (GROWN, "1"), (GROWN, "2")])
def test_the_same_bytes_or_an_ordinary_refresh_open_nothing(weeks, frame, parser):
    assert list(to_reprofile(weeks.state, weeks.event(frame, parser))) == []
    assert outcome(weeks.then(frame, parser=parser)) == (3, None)


def test_an_older_copy_waits_until_its_third_run(weeks):
    outcomes = [outcome(weeks.then(NO_FUEL, day=1)) for _ in range(3)]
    assert outcomes == [(1, None), (1, None), (4, "change")]
    assert weeks.state.stale is None


def test_older_dates_that_advance_are_a_new_version(weeks):
    assert [outcome(weeks.then(NO_FUEL, day=day)) for day in (1, 2)] == [(1, None), (3, "change")]


def test_a_change_opens_a_finding_which_the_next_version_can_take_back(weeks):
    change = weeks.then(NO_FUEL)
    assert (outcome(change), change.state.fallback.id) == ((2, "change"), 1)
    back = weeks.then(GROWN)
    assert (outcome(back), back.taken_back[0]) == ((3, None), change.finding.id)


def test_a_change_that_stays_is_reported_once(weeks):
    weeks.then(NO_FUEL)
    stays = weeks.then(prices(rows=70).drop(columns="fuel"))
    assert (outcome(stays), stays.taken_back, stays.state.fallback) == ((3, None), None, None)


def test_undoing_a_resolved_change_is_a_change(weeks):
    weeks.then(NO_FUEL)
    weeks.change = None
    back = weeks.then(GROWN)
    assert (outcome(back), back.taken_back) == ((3, "change"), None)


def test_a_column_that_returns_changed_is_compared_with_the_fallback(weeks):
    weeks.then(GROWN.drop(columns="price"))
    back = weeks.then(GROWN.assign(price=GROWN.price * 1000))
    assert [shift.column for shift in last_diff(back).value_shifts] == ["price"]


def test_rows_that_return_are_compared_with_the_last_capture_that_had_them(weeks):
    assert [loss.last_intact.id for loss in weeks.then(EMPTY).state.losses] == [1]
    weeks.change = None
    back = weeks.then(GROWN.assign(price=GROWN.price * 1000))
    assert [shift.column for shift in last_diff(back).value_shifts] == ["price"]
    assert back.state.losses == ()


@pytest.mark.parametrize(
    ("today", "kind"), [(GROWN, None), (NO_FUEL, "change"), (None, "unchecked")]
)
def test_after_a_change_of_our_code_both_tables_are_compared_as_read_today(weeks, today, kind):
    event = weeks.event(NO_FUEL, parser="2")
    assert list(to_reprofile(weeks.state, event)) == [weeks.state.baseline]
    both = "the copy is lost" if today is None else (snapshot_of(FULL), snapshot_of(today))
    assert outcome(advance(weeks.state, replace(event, reprofiled={1: both}))) == (2, kind)


def test_a_damaged_snapshot_is_profiled_again(weeks):
    del weeks.snapshots["1"]
    assert list(to_reprofile(weeks.state, weeks.event(GROWN))) == [weeks.state.baseline]


def test_an_entry_that_leads_to_another_table_is_unchecked(weeks):
    other = GROWN[[]].assign(tree="oak", height=range(65))
    assert outcome(weeks.then(other, location="elsewhere")) == (2, "unchecked")


def test_the_next_part_of_a_series_takes_no_finding_back(weeks):
    weeks.then(NO_FUEL, is_next_part=True)
    part = weeks.then(GROWN, is_next_part=True)
    assert (outcome(part), part.taken_back) == ((3, None), None)
