"""Detect new rows that are unlike the old ones, or that repeat them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drift.changes import ShiftKind
from drift.damage.groups import BY_CHANCE, FILLED, Group, Grouping
from drift.damage.rows import Cells, Damage, Mask, PairedColumn, PairedRows
from drift.differences.column_pair import FEWEST_NUMBERS, VARIED
from drift.differences.examples import number
from drift.differences.level_shifts import EXTREME_FACTOR
from drift.differences.volume import MOSTLY_DISTINCT
from drift.profiles.traits import GARBLED
from drift.snapshot import Floats, Positions
from drift.thresholds import Thresholds
from table_io import count_distinct, mix

RARE = 0.25
"""What fills the new rows must have been on less than this share of the old ones."""
_LARGE_GROUP = 0.08
"""A category's new rows are judged apart if they are this share of all new rows."""
_FEWEST_UNDATED = 25
"""New rows that continue no series must be this many."""
_HALVINGS = 7
_WIDER = 1.4
"""Numbers in another unit spread as the old ones did, to within this factor."""
_STANDARD_ERRORS = 4


class Arrival(NamedTuple):
    """Some new rows, and the old rows that they should resemble."""

    group: Group
    new: Positions
    peers: Positions
    latest: Positions
    """The very newest of the peers, which show whether a figure always comes late."""


def arrivals_of(rows: PairedRows, groupings: list[Grouping], fewest: int) -> list[Arrival]:
    """Return all the new rows, those of the last periods, and those of each large category."""
    added, old = np.flatnonzero(rows.added), np.flatnonzero(rows.in_old)
    if len(added) < fewest:
        return []
    time = _time_axis(rows)
    if time is not None:
        old = old[np.argsort(-time[old], kind="stable")]

    def arrival(group: Group, peers: Positions) -> Arrival:
        new = added[group.rows[added]]
        if time is None or not len(peers):
            return Arrival(group, new, peers, peers)
        peers = peers[time[peers] >= time[peers[: max(len(new), 2 * VARIED)][-1]]]
        return Arrival(group, new, peers, peers[time[peers] == time[peers[0]]])

    found, is_new_kind = [arrival(Group(rows.added, "", ""), old)], False
    for each in groupings:
        sizes = each.sizes(rows.added)
        if each.column.kind == "text":
            is_new_kind |= sizes[each.sizes(rows.in_old) == 0].sum() > len(added) / 2
            for code in np.flatnonzero(sizes >= max(_LARGE_GROUP * len(added), VARIED)).tolist():
                found.append(arrival(each.group(code, code), old[each.old[old] == code]))
        else:
            found += [arrival(group, old) for group in _last_periods(each, sizes)]
    if time is None:
        # New entries in a register, or the rows of a new category, may well be of another sort.
        fewest = _FEWEST_UNDATED
        found = found[1:] if is_new_kind and rows.kept.any() else found
    return [each for each in found if len(each.new) >= fewest and len(each.peers) >= VARIED]


def _last_periods(grouping: Grouping, sizes: Floats) -> list[Group]:
    """Return the last half of the new rows, the last quarter and so on, if they follow the old."""
    codes = np.flatnonzero(sizes)
    codes = codes[codes > grouping.old[grouping.old < grouping.size].max()]
    from_here = np.cumsum(sizes[codes][::-1])[::-1]
    starts = {int((from_here > sizes.sum() / 2**n).sum()) for n in range(_HALVINGS)}
    starts = {min(start, len(codes) - 1) for start in starts if len(codes)}
    return [grouping.group(codes[start], codes[-1]) for start in sorted(starts)]


def unlike_rows(
    column: PairedColumn, rows: PairedRows, arrivals: list[Arrival], thresholds: Thresholds
) -> Damage | None:
    for arrival in arrivals:
        for kind, words, values in _differences(column, arrival, rows, thresholds):
            count = rows.counted(rows.added & arrival.group.rows).replace("row", "new row")
            reason = " ".join(filter(None, [count, arrival.group.unnamed, words]))
            detail = " ".join(filter(None, [count, arrival.group.named, words])) + values
            return Damage(column.name, kind, reason, detail)
    return None


def repeated_rows(rows: PairedRows, thresholds: Thresholds) -> Damage | None:
    """Detect added rows that copy others in all but one column, as after a join that fans out."""
    before, after = (rows.weights[side].sum() for side in (rows.in_old, rows.in_new))
    if after < (1 + 2 * thresholds.rule_share) * before or len(rows.columns) < 2:
        return None
    old = sum(mix(c.old.hashes + np.uint64(n)) for n, c in enumerate(rows.columns))
    new = sum(mix(c.new.hashes + np.uint64(n)) for n, c in enumerate(rows.columns))
    for n, column in enumerate(rows.columns):
        was = (old - mix(column.old.hashes + np.uint64(n)))[rows.in_old]
        now = new - mix(column.new.hashes + np.uint64(n))
        alike = 1 - count_distinct(was) / len(was)
        if alike > 1 - MOSTLY_DISTINCT:
            continue
        _, places, counts = np.unique(now[rows.in_new], return_inverse=True, return_counts=True)
        copies = rows.added.copy()
        copies[rows.in_new] &= counts[places] > 1
        # Rows that are alike by chance grow with the square of the count.
        by_chance = (alike * len(was) + 1) * (rows.in_new.sum() / len(was)) ** 2
        surplus = len(places) - len(counts)
        is_most = copies.sum() >= MOSTLY_DISTINCT * rows.added.sum()
        if is_most and surplus >= max(thresholds.min_rows, by_chance, rows.added.sum() * RARE):
            words = f"{rows.counted(copies)} repeat another row in all but this column"
            return Damage(column.name, "duplicated", words, words)
    return None


def _differences(
    column: PairedColumn, arrival: Arrival, rows: PairedRows, thresholds: Thresholds
) -> Iterator[tuple[ShiftKind, str, str]]:
    def is_new(was: Mask, now: Mask, share: float = FILLED) -> bool:
        hits = now[arrival.new]
        if hits.mean() < share or hits.sum() < thresholds.min_rows:
            return False
        usual = (was[arrival.peers].sum() + 1 / 2) / (len(arrival.peers) + 1)
        is_rare = max(usual, was[arrival.latest].mean()) < RARE * share
        return bool(is_rare and usual ** hits.sum() < BY_CHANCE)

    old, new = column.old, column.new
    if is_new(old.hashes == 0, new.hashes == 0):
        yield "emptied", "have no value", ""
    garbled = old.traits & GARBLED > 0, new.traits & GARBLED > 0
    if column.kind == "text" and column.has_traits and is_new(*garbled, thresholds.rule_share):
        yield "recoded", "include garbled characters", ""
    if column.kind != "number" or count_distinct(old.hashes[arrival.peers]) < FEWEST_NUMBERS:
        return
    if is_new(old.numbers == 0, new.numbers == 0):
        yield "flooded", "hold zero", ""
    was, now = _log_sizes(old, arrival.peers), _log_sizes(new, arrival.new)
    if len(was) < VARIED or len(now) < thresholds.min_rows or np.ptp(was) == 0:
        return
    usual, found = np.median(was), np.median(now)
    by_chance = _STANDARD_ERRORS * was.std() * np.sqrt(1 / len(was) + 1 / len(now))
    if abs(found - usual) < max(np.log(EXTREME_FACTOR), by_chance):
        return
    if was.min() <= found <= was.max() and len(now) < 2 * thresholds.min_rows:
        return  # A few rows of small places or large ones are as far from the usual.
    if np.isin(new.numbers[arrival.new], old.numbers).mean() > FILLED:
        return  # They are usual numbers, such as the first weeks of a year.
    # Growth, however fast, starts from the old numbers, and so fills the gap between the two.
    in_gap = [
        np.mean(np.abs(sizes - (usual + found) / 2) < abs(found - usual) / 6)
        for sizes in (was, _log_sizes(new, np.flatnonzero(rows.added)))
    ]
    is_as_spread = now.std() <= _WIDER * was.std() + np.log(_WIDER)
    if is_as_spread and in_gap[1] <= _WIDER * in_gap[0] + 1 - FILLED:
        about = f": about {number(np.exp(found))}, against {number(np.exp(usual))}"
        yield "level", f"are far {'larger' if found > usual else 'smaller'} than the old", about


def _log_sizes(cells: Cells, rows: Positions) -> Floats:
    numbers = np.abs(cells.numbers[rows])
    return np.log(numbers[np.isfinite(numbers) & (numbers > 0)])


def _time_axis(rows: PairedRows) -> Floats | None:
    """Return the old values of a date or a whole number by which the new rows come last.

    They are negated if the new rows come first, as when a history is extended.
    """
    for column in sorted(rows.columns, key=lambda each: each.kind != "date"):
        if column.kind == "text" or (column.kind == "number" and column.step != 1):
            continue
        for way in 1, -1:
            old = np.nan_to_num(way * column.old.numbers, nan=-np.inf)
            new = way * column.new.numbers[rows.added]
            # A last date may be partly there. A number that others only equal is no time.
            is_later = new >= old.max() if column.kind == "date" else new > old.max()
            if is_later.mean() > 1 / 2 and np.isfinite(old[old < old.max()]).any():
                return old
    return None
