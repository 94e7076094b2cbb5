"""Divide the new rows into sets, each with the old rows that it should resemble."""

from heapq import nlargest
from typing import NamedTuple

import numpy as np

from drift.damage.groups import MAX_GROUPINGS, Group, Grouping
from drift.damage.rows import PairedRows
from drift.differences.column_pair import VARIED
from drift.snapshot import Floats, Positions

_LARGE_GROUP = 0.08
"""A category's new rows are judged apart if they are this share of all new rows."""
FEWEST_UNDATED = 25
"""New rows that continue no series must be this many."""
_ENOUGH = 2000
"""This many rows show what all would."""
_HALVINGS = 7
_SERIES_TRIED = 2


class Arrival(NamedTuple):
    """Some new rows, and the old rows that they should resemble."""

    group: Group
    new: Positions
    peers: Positions
    latest: Positions
    """The very newest of the peers, which show whether a figure always comes late."""
    categories: list[Positions]
    """Each row's category, in a few ways that may divide the table into series."""


def arrivals_of(rows: PairedRows, groupings: list[Grouping], fewest: int) -> list[Arrival]:
    """Return all the new rows, those of the last periods, and those of each large category."""
    added, old = np.flatnonzero(rows.added), np.flatnonzero(rows.in_old)
    if len(added) < fewest:
        return []
    time = _time_axis(rows)
    if time is not None:
        old = old[np.argsort(-time[old], kind="stable")]

    labels = [each for each in groupings if each.column.kind == "text"]
    finest = nlargest(_SERIES_TRIED, labels, lambda each: each.size)
    categories = [np.zeros(len(rows.weights), np.intp), *(each.codes for each in finest)]

    def arrival(group: Group, peers: Positions) -> Arrival:
        new = added[group.rows[added]]
        latest = peers
        if time is not None and len(peers):
            peers = peers[time[peers] >= time[peers[: max(len(new), 2 * VARIED)][-1]]]
            latest = peers[time[peers] == time[peers[0]]]
        return Arrival(group, _some(new), _some(peers), _some(latest), categories)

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
        fewest = VARIED if rows.is_replaced else FEWEST_UNDATED
        found = found[1:] if is_new_kind and rows.kept.any() else found
    found = [each for each in found if len(each.new) >= fewest and len(each.peers) >= VARIED]
    return found[:MAX_GROUPINGS]


def _some(rows: Positions) -> Positions:
    return rows if len(rows) <= _ENOUGH else np.random.default_rng(0).choice(rows, _ENOUGH, False)


def _last_periods(grouping: Grouping, sizes: Floats) -> list[Group]:
    """Return the last half of the new rows, the last quarter and so on, if they follow the old."""
    codes = np.flatnonzero(sizes)
    codes = codes[codes > grouping.old[grouping.old < grouping.size].max()]
    if not (grouping.is_dated or sizes[codes].sum() > sizes.sum() / 2):
        return []  # A number that few new rows exceed is no time.
    from_here = np.cumsum(sizes[codes][::-1])[::-1]
    starts = {int((from_here > sizes.sum() / 2**n).sum()) for n in range(_HALVINGS)}
    starts = {min(start, len(codes) - 1) for start in starts if len(codes)}
    return [grouping.group(codes[start], codes[-1]) for start in sorted(starts)]


def _time_axis(rows: PairedRows) -> Floats | None:
    """Return the old values of a date or a whole number by which the new rows come last.

    They are negated if the new rows come first, as when a history is extended.
    """
    for column in sorted(rows.columns, key=lambda each: each.kind != "date"):
        if column.kind != "date" and (column.kind != "number" or column.step != 1):
            continue
        for way in 1, -1:
            old = np.nan_to_num(way * column.old.numbers, nan=-np.inf)
            new = way * column.new.numbers[rows.added]
            # A last date may be partly there. A number that others only equal is no time.
            is_later = new >= old.max() if column.kind == "date" else new > old.max()
            if is_later.mean() > 1 / 2 and np.isfinite(old[old < old.max()]).any():
                return old
    return None
