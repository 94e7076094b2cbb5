"""Notice that a column's values gave way to nulls, or to one value such as 0 or -999."""

from collections import Counter

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import ColumnPair
from drift.differences.examples import value_named
from drift.profiles.forms import is_date
from drift.snapshot import ColumnProfile
from drift.yardstick import Yardstick, has_fallen

_SELDOM = 0.05
_VARIED = 10
"""A value is a stranger if it seldom stood in a column of that many values."""
_PERIODS_IN_A_PART = 3
"""New rows may all fall in one year or month, where the last lot spanned up to this many."""
_STANDARD_ERRORS = 3
"""New rows bring other counts by chance, by less than this many."""


def emptying(pair: ColumnPair, rows: tuple[int, int], yardstick: Yardstick) -> ValueShift | None:
    """`rows` is the size of the earlier table and of the later."""
    old, new = pair.old, pair.new
    held, holds = old.filled, new.filled
    if not new.forms:  # Nothing is left but placeholders such as `-`.
        held -= sum(old.value_counts.get(value, 0) for value in new.value_counts)
        held, holds = held if old.forms else 0, 0
    past = [counts.filled.get(old.name, 0) / max(counts.rows, 1) for counts in yardstick.past]
    shares = held / rows[0], holds / rows[1]
    if has_fallen(*shares, yardstick.surged, past) and _is_sure(pair, shares, rows, yardstick):
        detail = f"{held:,} of {rows[0]:,} rows held a value, now {holds:,} of {rows[1]:,}"
        return ValueShift(new.name, "emptied", detail)
    return None


def flooding(pair: ColumnPair, yardstick: Yardstick) -> ValueShift | None:
    """One value took the rows of the others. A value that only comes with new rows took none."""
    old, new = pair.old, pair.new
    exact = old.is_complete and new.is_complete and old.form == new.form and old.type == new.type
    was, now = (_counts(column, exact) for column in (old, new))
    if not (was and now):
        return None
    (usual, _), (value, _) = was.most_common(1)[0], now.most_common(1)[0]
    if usual in now:
        value = max(now, key=lambda v: now[v] / now.total() - was[v] / was.total())
    # Where the commonest value is gone, this one only took its place, as a new stamp does.
    earlier = was[value] if usual in now else was[usual]
    others = 1 - earlier / was.total(), 1 - now[value] / now.total()
    left = others[1] * max(new.filled / old.filled, 1)
    if left > (1 - _share_to_take(pair, value, others[0], yardstick)) * others[0]:
        return None
    if was[value] and old.distinct <= _PERIODS_IN_A_PART and not len(pair.alignment.before):
        return None
    if not _is_sure(pair, others, (was.total(), now.total()), yardstick):
        return None
    shares = f"{was[value] / was.total():.0%} of its values, now {now[value] / now.total():.0%}"
    return ValueShift(new.name, "flooded", f"{value_named(new, value)} was {shares}")


def _share_to_take(pair: ColumnPair, value: int, others: float, yardstick: Yardstick) -> float:
    new = pair.new
    if is_date(new.form) and new.packed_numbers:
        is_latest = np.nanmax(new.numbers) in new.numbers[new.cells == value]
        if is_latest:  # Any number of rows may be stamped with the day of the refresh.
            return Yardstick.taken_over
    is_stranger = others >= 1 - _SELDOM and pair.old.distinct >= _VARIED
    return yardstick.surged if is_stranger else yardstick.taken_over


def _counts(column: ColumnProfile, exact: bool) -> Counter[int]:
    return Counter(column.value_counts if exact else filter(None, column.cells.tolist()))


def _is_sure(
    pair: ColumnPair, shares: tuple[float, float], rows: tuple[int, int], yardstick: Yardstick
) -> bool:
    """Whether a share fell by more rows than chance, or the table's turnover, would take."""
    counted = min(rows)
    missing = (shares[0] - shares[1]) * counted
    found = len(pair.alignment.before) / max(len(pair.old.cells), len(pair.new.cells))
    mean = sum(shares) / 2
    by_chance = np.sqrt(2 * counted * mean * (1 - mean) * (1 - found))
    return yardstick.is_many(missing, counted) and missing >= _STANDARD_ERRORS * by_chance
