"""Notice numbers that changed their sign or their size by no single ratio, and dates that moved."""

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import ColumnPair
from drift.differences.examples import month, number, typical_change
from drift.profiles.forms import is_date
from drift.yardstick import Yardstick

JUMP = 2
"""A number that doubled or halved has jumped."""
SEVERAL_FOLD = 2.5
"""What the typical jump must come to. Running totals do double between two captures."""
SEVERAL_FOLD_ON_NEW_ROWS = 3
"""What every quantile must have moved by, where no row can be compared with itself."""
FEWEST_NUMBERS = 5
"""Fewer move together by chance."""
_RECENT_MONTHS = 1
"""A date this near the column's latest may be a stamp, which moves on with every refresh."""


def sign_change(pair: ColumnPair, yardstick: Yardstick) -> ValueShift | None:
    """Gains and losses change sign by themselves, but not all together and at the same size."""
    old, new = pair.nonzero_numbers
    signs = [np.sign(column.quantiles[1:-1]) for column in (pair.old, pair.new)]
    one_signed = len(set(signs[0])) == 1
    if len(old) >= FEWEST_NUMBERS:
        flipped = (old * new < 0) & (one_signed | (np.abs(old + new) <= np.abs(old) / 4))
        changed = _are_enough(int(flipped.sum()), len(old), yardstick)
    else:
        enough = min(pair.old.filled, pair.new.filled) >= FEWEST_NUMBERS
        changed = enough and one_signed and set(signs[1]) == set(-signs[0])
    if not changed:
        return None
    return ValueShift(pair.new.name, "sign", f"its numbers changed sign: {typical_change(pair)}")


def level_change(pair: ColumnPair, yardstick: Yardstick) -> ValueShift | None:
    if pair.new.is_serial:
        return None
    if how := _jump(pair, yardstick) or _offset(pair, yardstick):
        return ValueShift(pair.new.name, "level", f"its numbers {how}: {typical_change(pair)}")
    return None


def date_change(pair: ColumnPair, yardstick: Yardstick) -> ValueShift | None:
    """The same rows have other dates, and not because they were brought up to date."""
    written = {(column.type, column.form, column.day_first) for column in (pair.old, pair.new)}
    if not is_date(pair.old.form) or len(written) > 1 or not pair.alignment.is_steady:
        return None
    old, new = pair.sampled_numbers
    dated = np.isfinite(old + new)
    if not dated.any():
        return None
    up_to_date = (new >= old) & (new >= np.nanmax(pair.new.numbers) - _RECENT_MONTHS)
    moved = np.flatnonzero(dated & np.not_equal(*pair.cells) & ~up_to_date)
    if not _are_enough(len(moved), int(dated.sum()), yardstick):
        return None
    was, now = month(old[moved[0]]), month(new[moved[0]])
    example = f"one in {was} is now {'another in that month' if was == now else f'in {now}'}"
    detail = f"the dates of {len(moved) / dated.sum():.0%} of its rows moved: {example}"
    return ValueShift(pair.new.name, "level", detail)


def _jump(pair: ColumnPair, yardstick: Yardstick) -> str | None:
    old, new = pair.nonzero_numbers
    if len(old) >= FEWEST_NUMBERS:
        folds = np.log(np.abs(new / old))
        rose, fell = folds[folds >= np.log(JUMP)], folds[folds <= -np.log(JUMP)]
        # Figures of the day jump both ways, so only the balance counts.
        if not _are_enough(abs(len(rose) - len(fell)), len(folds), yardstick):
            return None
        jumps = max(rose, fell, key=len)
        fold, least = np.median(jumps), SEVERAL_FOLD
    else:
        old, new = pair.old.quantiles[2:-2], pair.new.quantiles[2:-2]
        varied = min(pair.old.distinct, pair.new.distinct) >= FEWEST_NUMBERS
        if yardstick.series or not (varied and len(old) and len(new) and (old * new > 0).all()):
            return None
        folds = np.log(np.abs(new / old))
        if np.abs(folds).min() < np.log(JUMP) or len(set(np.sign(folds))) > 1:
            return None
        fold, least = np.median(folds), SEVERAL_FOLD_ON_NEW_ROWS
    if abs(fold) < np.log(least):
        return None
    times = number(round(np.exp(abs(fold)), 1))
    return f"are about {times} times {'larger' if fold > 0 else 'smaller'}"


def _offset(pair: ColumnPair, yardstick: Yardstick) -> str | None:
    """One amount added to every row, and more than sets the rows apart."""
    old, new = pair.numbers
    if len(np.unique(old)) < FEWEST_NUMBERS or pair.old.distinct == pair.old.filled * pair.old.step:
        return None  # Whole numbers that are all different are ids or times, which move on.
    offset = float(np.median(new - old))
    spread = np.subtract(*np.quantile(old, [0.75, 0.25]))
    alike = np.abs(new - old - offset) <= abs(offset) / 100
    if abs(offset) > max(spread, pair.old.step) and _are_enough(alike.sum(), len(old), yardstick):
        return f"all moved by {number(offset)}"
    return None


def _are_enough(moved: int, rows: int, yardstick: Yardstick) -> bool:
    return moved >= yardstick.moved * rows and yardstick.is_many(moved, rows)
