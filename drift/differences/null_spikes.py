"""Detect that a column's values were replaced by nulls, or by one value such as 0 or -999."""

from collections import Counter

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import VARIED, ColumnPair
from drift.differences.examples import value_named
from drift.profiles.value_formats import is_date
from drift.snapshot import ColumnProfile
from drift.thresholds import Thresholds, has_fallen

ORDINARY = 0.1
"""A refresh may change this share of a large table's rows, and more of a small one's."""
WIPED_OUT = 0.75
"""A sparse column or a rare value has fewer rows than that, so it must lose this share of them."""
_RARE = 0.05
"""A value is rare if it had less than this share of a varied column."""
_PERIODS_IN_A_PART = 3
"""Up to this many values may be years or months, whose shares move as rows come and go."""
_STANDARD_ERRORS = 3
"""A fall must exceed this many standard errors, since new rows change the counts by chance."""


def null_spike(
    pair: ColumnPair, rows: tuple[int, int], thresholds: Thresholds
) -> ValueShift | None:
    """Detect values that became null. `rows` is the size of the earlier table and of the later."""
    old, new = pair.old, pair.new
    had, has = old.filled, new.filled
    if not new.forms:  # Nothing is left but placeholders such as `-`.
        had -= sum(old.value_counts.get(value, 0) for value in new.value_counts)
        had, has = had if old.forms else 0, 0
    past = [counts.filled.get(old.name, 0) / max(counts.rows, 1) for counts in thresholds.past]
    shares = had / rows[0], has / rows[1]
    fell = has_fallen(*shares, thresholds.spike_share, past)
    if fell and _is_significant(pair, shares, rows, thresholds):
        detail = f"{had:,} of {rows[0]:,} rows held a value, now {has:,} of {rows[1]:,}"
        return ValueShift(new.name, "emptied", detail)
    return None


def constant_spike(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    """Detect one value replacing the others. One that only comes with new rows is ignored."""
    old, new = pair.old, pair.new
    exact = old.is_complete and new.is_complete and old.form == new.form and old.type == new.type
    (was, rows_before), (now, rows_after) = (_shares(column, exact) for column in (old, new))
    if not (was and now):
        return None
    value = max(now, key=lambda v: now[v] - was.get(v, 0))
    stayed = sum(min(share, was.get(v, 0)) for v, share in now.items() if v != value)
    if stayed > (1 - now[value]) / 2:
        others = 1 - was.get(value, 0), 1 - now[value]
    else:  # Every value is new, as after a new formula, and some value always was the commonest.
        value = max(now, key=now.__getitem__)
        others = 1 - max(was.values()), 1 - now[value]
    left = others[1] * max(new.filled / old.filled, 1)
    if left > (1 - _share_to_take(pair, value, others[0], thresholds)) * others[0]:
        return None
    if value in was and old.distinct <= _PERIODS_IN_A_PART and np.array_equal(*pair.cells):
        return None
    if not _is_significant(pair, others, (rows_before, rows_after), thresholds):
        return None
    shares = f"{was.get(value, 0):.0%} of its values, now {now[value]:.0%}"
    return ValueShift(new.name, "flooded", f"{value_named(new, value)} was {shares}")


def _share_to_take(pair: ColumnPair, value: int, others: float, thresholds: Thresholds) -> float:
    is_rare = others >= 1 - _RARE and pair.old.distinct >= VARIED
    is_rare = is_rare and not _is_next_period(pair, value)
    return thresholds.spike_share if is_rare else thresholds.common_value_share


def _is_next_period(pair: ColumnPair, value: int) -> bool:
    """Whether the value is the latest date or the next year, which any number of rows may have."""
    old, new = pair.old, pair.new
    numbers_of_value = new.numbers[new.cells == value] if new.packed_numbers else np.empty(0)
    if is_date(new.form):
        return len(numbers_of_value) > 0 and np.nanmax(new.numbers) in numbers_of_value
    return old.step == 1 and len(old.quantiles) > 0 and old.quantiles[-1] + 1 in numbers_of_value


def _shares(column: ColumnProfile, exact: bool) -> tuple[dict[int, float], int]:
    """Return each value's share by its hash, among all or the sampled rows, and the row count."""
    counts = column.value_counts if exact else Counter(filter(None, column.cells.tolist()))
    rows = sum(counts.values())
    return {value: count / rows for value, count in counts.items()}, rows


def _is_significant(
    pair: ColumnPair, shares: tuple[float, float], rows: tuple[int, int], thresholds: Thresholds
) -> bool:
    """Whether a share was wiped out, or fell further than a refresh or chance would take it."""
    counted, fall = min(rows), shares[0] - shares[1]
    wiped_out = fall >= WIPED_OUT * shares[0]
    if not wiped_out and fall < ORDINARY + 1 / np.sqrt(counted):
        return False
    found = len(pair.alignment.before) / max(len(pair.old.cells), len(pair.new.cells))
    mean = sum(shares) / 2
    by_chance = np.sqrt(2 * mean * (1 - mean) * (1 - found) / counted)
    is_many = thresholds.is_many(round(fall * counted), counted)
    return is_many and fall >= _STANDARD_ERRORS * by_chance
