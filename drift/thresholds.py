"""The thresholds from which lost rows and changed values count as damage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from drift.snapshot import Counts

MIN_CAPTURES = 3
"""With fewer past captures than this, a table's history is ignored."""
STEADY = 0.1
"""A count is steady if it never fell by this share from one capture to the next."""


@dataclass(frozen=True)
class Thresholds:
    """How large a change must be. The defaults are for watched tables."""

    lost_share: float = 0.5
    """The share of a table's rows that must have gone."""
    spike_share: float = 0.5
    """The share of a column's values that must have given way to nulls, or to one new value."""
    common_value_share: float = 0.95
    """Replaces `spike_share` for a value that was already common, or is one of a few categories."""
    moved_share: float = 0.7
    """The share of the same rows whose sign, date or shape must have changed."""
    jump_factor: float = 2.5
    """The factor by which a typical number must have jumped. Running totals do double."""
    new_rows_factor: float = 30
    """The factor by which the numbers of new rows must differ from the old, if all do so alike."""
    min_rows: int = 10
    """The fewest changed rows that count, unless they are most of the table."""
    rule_share: float = 0.15
    """The share of rows that must have changed by one exact rule, unless they fill a group."""
    group_share: float = 0.01
    """The share of rows that a category must have, for a change that fills it to count."""
    lost_group_share: float = 0.05
    """The share of rows that a category or period must have had, for its loss to count."""
    slow_share: float = 0.5
    """The share by which rows or values must have fallen from their best past count."""
    loose_signs: bool = False
    """Whether paired rows are also judged by signs that follow no exact rule, such as a shuffle.

    Watching leaves those to the rules for snapshots, which know a resource's habits.
    """
    past: tuple[Counts, ...] = ()
    """The counts of the resource's earlier captures, oldest first."""
    series: bool = False
    """Whether the two tables are consecutive parts of a series, and so share no rows."""

    def is_many(self, rows: float, of: int) -> bool:
        return rows >= self.min_rows or (rows >= 2 and rows > of / 2)

    def have_moved(self, rows: int, of: int) -> bool:
        return rows >= self.moved_share * of and self.is_many(rows, of)


def has_fallen(before: float, after: float, share: float, past: Sequence[float]) -> bool:
    """Whether a count fell by that share, or by half of it if its past was steady.

    A count that swings must also lie that far below its usual lows. To nothing is always a fall.
    """
    past = [count for count in past if count]
    if len(past) < MIN_CAPTURES:
        return after <= (1 - share) * before
    if all(later > (1 - STEADY) * earlier for earlier, later in pairwise(past)):
        return after <= (1 - share / 2) * before
    return after <= (1 - share) * min(before, float(np.quantile(past, 0.25, method="lower")))
