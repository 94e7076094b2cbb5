"""Divide paired rows into categories or periods, and find the one that some change fills."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drift.damage.rows import Mask, PairedColumn, PairedRows
from drift.profiles.categories import ROWS_PER_LABEL
from drift.profiles.estimates import MONTH_NAME
from drift.snapshot import Floats, Positions
from drift.thresholds import Thresholds

MAX_GROUPS = 300
"""Whole numbers with more distinct values than this are taken for amounts, not for categories."""
MAX_GROUPINGS = 40
"""Only this many columns divide the rows, so that the time for a wide table stays linear."""
_FEW_DAYS = 31
"""Times that fall on no more days than this are grouped by the hour."""
FILLED = 0.9
"""A change fills a group if it touches this share of the rows."""
BY_CHANCE = 1e-3
"""A group counts only if scattered changes would fill one less often than this."""


class Group(NamedTuple):
    rows: Mask
    unnamed: str
    """Which kind of group it is, without its label."""
    named: str


@dataclass(frozen=True)
class Grouping:
    """The rows' groups by one column, numbered in ascending order. A null is in group `size`."""

    column: PairedColumn
    rows: PairedRows
    old: Positions
    new: Positions
    size: int
    is_hourly: bool

    @property
    def is_dated(self) -> bool:
        return self.column.kind == "date"

    @cached_property
    def codes(self) -> Positions:
        """Each row's old group, or its new one if it was added."""
        return np.where(self.rows.in_old, self.old, self.new)

    def sizes(self, rows: Mask, weighted: bool = False) -> Floats:
        weights = self.rows.weights[rows] if weighted else None
        return np.bincount(self.codes[rows], weights, self.size + 1)[:-1].astype(float)

    def spans(self, chosen: Mask, present: Mask) -> tuple[Positions, Positions]:
        """Return the first and last code of each chosen group, with adjacent dates as one."""
        codes = np.flatnonzero(present)
        if not self.is_dated:
            return codes[chosen[codes]], codes[chosen[codes]]
        edges = np.diff(chosen[codes].astype(int), prepend=0, append=0)
        return codes[edges[:-1] == 1], codes[edges[1:] == -1]

    def group(self, first: int, last: int) -> Group:
        name, rows = self.column.name, (self.codes >= first) & (self.codes <= last)
        unnamed = f"in one {'period' if self.is_dated else 'group'} of {name}"
        return Group(rows, unnamed, f"where {name} is {self.label(first, last)}")

    def label(self, first: int, last: int) -> str:
        rows = (int(np.argmax(self.codes == code)) for code in (first, last))
        ends = (self.column.label(row, not self.rows.in_old[row]) for row in rows)
        if self.is_dated and not self.is_hourly:
            ends = (re.sub(r" \d\d:\d\d$", "", end) for end in ends)
        return " to ".join(dict.fromkeys(ends))


def groupings_of(rows: PairedRows) -> list[Grouping]:
    """Return the groupings by dates, labels and whole numbers, coarsest first, and then flags."""
    found = [each for column in rows.columns if (each := _grouping(column, rows))]
    found.sort(key=lambda g: (g.size <= 2, not g.is_dated, g.column.kind != "text", g.size))
    return found[:MAX_GROUPINGS]


def filled_group(
    hit: Mask, among: Mask, groupings: list[Grouping], thresholds: Thresholds
) -> Group | None:
    """Return the largest group in which nearly all of the rows `among` are `hit`."""
    tried = groupings if np.count_nonzero(hit) >= ROWS_PER_LABEL else []
    candidates = (found for each in tried for found in _filled(hit, among, each, thresholds))
    return max(candidates, key=lambda group: np.count_nonzero(group.rows & hit), default=None)


def totals(sizes: Floats, first: Positions, last: Positions) -> Floats:
    """Return the sum of the sizes in each span of groups."""
    reached = np.cumsum(np.append(0, sizes))
    sums: Floats = reached[last + 1] - reached[first]
    return sums


def _filled(hit: Mask, among: Mask, grouping: Grouping, thresholds: Thresholds) -> Iterator[Group]:
    hits, sizes = grouping.sizes(hit, weighted=True), grouping.sizes(among, weighted=True)
    first, last = grouping.spans(hits >= FILLED * sizes, sizes > 0)
    if not len(first):
        return
    weights, inside = grouping.rows.weights, totals(hits, first, last)
    best, total = int(np.argmax(inside)), weights[among].sum()
    # Unchanged rows may be sampled more thinly, and a group must be large enough to show some.
    seen = min(totals(grouping.sizes(hit), first, last)[best], inside[best] / weights.max())
    elsewhere = (weights[hit].sum() - inside[best] + 1) / max(total - inside[best] + 1, 1)
    is_large = grouping.is_dated or inside[best] >= thresholds.group_share * total
    is_many = round(seen) >= max(thresholds.min_rows, ROWS_PER_LABEL)
    stands_out = elsewhere < 1 / 2 and elsewhere**seen * np.count_nonzero(sizes) < BY_CHANCE
    if is_large and is_many and stands_out:
        yield grouping.group(first[best], last[best])


def _grouping(column: PairedColumn, rows: PairedRows) -> Grouping | None:
    if column.kind == "shape" or (column.kind == "number" and column.step != 1):
        return None
    codes, numbers = np.concatenate(column.codes), np.arange(len(column.values), dtype=float)
    if column.kind != "text":
        numbers[codes] = np.append(column.old.numbers, column.new.numbers)
    numbers[column.values == 0] = np.nan
    is_hourly = column.kind == "date" and len(np.unique(np.floor(numbers))) <= _FEW_DAYS
    numbers = np.floor(numbers * 24 + 1e-6 if is_hourly else numbers)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    old, new = np.split(np.searchsorted(distinct, numbers)[codes], 2)
    had = old[old < len(distinct)]
    groups = np.count_nonzero(np.bincount(had))
    is_category = groups <= len(had) / 3 and (column.kind == "text" or groups <= MAX_GROUPS)
    if groups > 1 and (column.kind == "date" or is_category):
        return Grouping(column, rows, old, new, len(distinct), is_hourly)
    return None


def is_successor(label: str, other: str) -> bool:
    """Whether two labels differ only in their numbers, and the first has the higher ones."""
    mine, theirs = ([n.zfill(20) for n in re.findall(r"\d+", each)] for each in (label, other))
    return without_numbers(label) == without_numbers(other) and mine > theirs


def without_numbers(label: str) -> str:
    """Return a label without its numbers and months, in which one stamp differs from the next."""
    return re.sub(rf"\d+|{MONTH_NAME.pattern}", "", label, flags=re.IGNORECASE)
