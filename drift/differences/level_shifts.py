"""Detect numbers that changed sign or size other than by one ratio, and dates that moved."""

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import FEWEST_NUMBERS, ColumnPair
from drift.differences.examples import month, number, typical_change
from drift.profiles.value_formats import is_date
from drift.snapshot import Floats
from drift.thresholds import Thresholds

_NEARLY = 0.8
"""A row counts as having jumped from this share of the required factor."""
_UNEVEN = 1.35
"""In real growth, the factors of the middle half of the rows differ by more than this."""
MOST_GROWTH = 80
"""A jump by about a hundred or more is never taken for growth."""
_RECENT_MONTHS = 1
"""A date this near the column's latest may be a stamp, which moves on with every refresh."""


def sign_change(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    """Detect flipped signs. In a column of both signs, the numbers must also keep their size."""
    old, new = pair.nonzero_numbers
    signs = [np.sign(column.inner_quantiles) for column in (pair.old, pair.new)]
    one_signed = set(signs[0]) in ({1}, {-1})  # A snapshot rounds the tiniest numbers to zero.
    if len(old) >= FEWEST_NUMBERS:
        same_size = np.abs(old + new) <= (1 - _NEARLY) * np.abs(old)
        flipped = (old * new < 0) & (one_signed | same_size)
        changed = thresholds.have_moved(int(flipped.sum()), len(old))
    else:
        enough = min(pair.old.filled, pair.new.filled) >= FEWEST_NUMBERS
        changed = enough and one_signed and set(signs[1]) == set(-signs[0])
    if not changed:
        return None
    return ValueShift(pair.new.name, "sign", f"its numbers changed sign: {typical_change(pair)}")


def level_change(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    if pair.new.is_serial:
        return None
    if how := _offset(pair, thresholds) or _jump(pair, thresholds):
        return ValueShift(pair.new.name, "level", f"its numbers {how}: {typical_change(pair)}")
    return None


def could_be_growth(pair: ColumnPair, thresholds: Thresholds) -> bool:
    """Whether each number jumped by a factor of its own, where a conversion has one for all."""
    folds = _folds(pair)[0]
    if not len(folds) or _offset(pair, thresholds):
        return False
    low, middle, high = np.quantile(folds, [0.25, 0.5, 0.75])
    return bool(high - low > np.log(_UNEVEN) and abs(middle) < np.log(MOST_GROWTH))


def date_change(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    """Detect that the same rows have other dates, unless they were just brought up to date."""
    written = {(column.type, column.form, column.day_first) for column in (pair.old, pair.new)}
    if not is_date(pair.old.form) or len(written) > 1 or not pair.alignment.is_steady:
        return None
    old, new = pair.sampled_numbers
    dated = np.isfinite(old + new)
    if not dated.any():
        return None
    up_to_date = (new >= old) & (new >= np.nanmax(pair.new.numbers) - _RECENT_MONTHS)
    moved = np.flatnonzero(dated & np.not_equal(*pair.cells) & ~up_to_date)
    if not thresholds.have_moved(len(moved), int(dated.sum())):
        return None
    was, now = month(old[moved[0]]), month(new[moved[0]])
    example = f"one in {was} is now {'another in that month' if was == now else f'in {now}'}"
    detail = f"the dates of {len(moved) / dated.sum():.0%} of its rows moved: {example}"
    return ValueShift(pair.new.name, "level", detail)


def _folds(pair: ColumnPair) -> tuple[Floats, bool]:
    """Return the log of each row's factor and True, or else that of each quantile and False."""
    old, new = pair.nonzero_numbers
    if len(old) >= FEWEST_NUMBERS:
        return np.log(np.abs(new / old)), True
    old, new = pair.old.inner_quantiles, pair.new.inner_quantiles
    varied = min(pair.old.distinct, pair.new.distinct) >= FEWEST_NUMBERS
    comparable = varied and len(old) and len(new) and (old * new > 0).all()
    return np.log(new / old) if comparable else np.empty(0), False


def _jump(pair: ColumnPair, thresholds: Thresholds) -> str | None:
    folds, on_same_rows = _folds(pair)
    if thresholds.series and not on_same_rows:
        return None
    # A column of one number may count the editions, or go from day 31 or week 52 to 1.
    least = np.log(thresholds.jump_factor if pair.old.distinct > 1 else MOST_GROWTH)
    # Quantiles show less than rows, so each of them must have jumped.
    jumped = np.abs(folds) >= least + np.log(_NEARLY) * on_same_rows
    rose, fell = folds[jumped & (folds > 0)], folds[jumped & (folds < 0)]
    # Figures of the day jump both ways, so only the balance counts.
    if not (balance := abs(len(rose) - len(fell))):
        return None
    fold = np.median(max(rose, fell, key=len))
    enough = balance >= (thresholds.moved_share if on_same_rows else 1) * len(folds)
    if abs(fold) < least or not (enough and thresholds.is_many(balance, len(folds))):
        return None
    times = number(round(np.exp(abs(fold)), 1))
    return f"are about {times} times {'larger' if fold > 0 else 'smaller'}"


def _offset(pair: ColumnPair, thresholds: Thresholds) -> str | None:
    """Describe a constant that was added to every row, if it is large against their spread."""
    old, new = pair.numbers
    # Whole numbers that are all different are ids or times, as are any where most columns changed.
    is_counter = pair.old.step == 1 and (
        pair.old.distinct == pair.old.filled or pair.alignment.most_columns_changed
    )
    if is_counter or len(old) < FEWEST_NUMBERS or not np.ptp(old):
        return None
    offset = float(np.median(new - old))
    spread = np.median(np.abs(old - np.median(old)))
    alike = np.abs(new - old - offset) <= abs(offset) / 100
    if abs(offset) > max(spread / 2, pair.old.step) and alike.mean() >= thresholds.moved_share:
        return f"all moved by {number(offset)}"
    return None
