"""What damage is measured against: how much of it counts, and how the table has behaved before."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from drift.snapshot import Counts

FEW_CAPTURES = 3
"""Fewer say nothing of a table's habits."""
STEADY = 0.1
"""A count that never fell by this share in one step does not swing."""


@dataclass(frozen=True)
class Thresholds:
    """The defaults suit other people's tables, in which only gross damage is worth an alarm."""

    lost_share: float = 0.5
    """The share of a table's rows that must have gone."""
    spike_share: float = 0.5
    """The share of a column's values that must have given way to nulls, or to one new value."""
    common_value_share: float = 0.95
    """The same for a value that was usual already, or one of a few, whose share moves by itself."""
    moved_share: float = 0.7
    """The share of the same rows whose sign, date or shape must have changed."""
    jump_factor: float = 2.5
    """How many times over a typical number must have jumped. Running totals do double."""
    joint_jumps: int = 2
    """This many columns that jump at once, while others move too, show a change in the world."""
    min_rows: int = 10
    """Fewer rows than this change by chance, unless they are most of the table."""
    past: tuple[Counts, ...] = ()
    """Of the resource's earlier captures, oldest first."""
    series: bool = False
    """The two tables are consecutive parts of one, so that no row of one is a row of the other."""

    def is_many(self, rows: float, of: int) -> bool:
        return rows >= self.min_rows or (rows >= 2 and rows > of / 2)

    def have_moved(self, rows: int, of: int) -> bool:
        return rows >= self.moved_share * of and self.is_many(rows, of)


def has_fallen(before: float, after: float, share: float, past: Sequence[float]) -> bool:
    """Whether a count fell by that share, or by half of it if its past was steady.

    A count that swings must also lie that far below its usual lows. To nothing is always a fall.
    """
    past = [count for count in past if count]
    if len(past) < FEW_CAPTURES:
        return after <= (1 - share) * before
    if all(later > (1 - STEADY) * earlier for earlier, later in pairwise(past)):
        return after <= (1 - share / 2) * before
    return after <= (1 - share) * min(before, float(np.quantile(past, 0.25, method="lower")))
