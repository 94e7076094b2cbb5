"""Detect that nulls, or one value such as 0 or -999, took the place of a column's other values."""

import numpy as np

from drift.damage.groups import is_successor
from drift.damage.rows import Damage, PairedColumn, PairedRows
from drift.differences.column_pair import VARIED
from drift.differences.null_spikes import ORDINARY, WIPED_OUT
from drift.thresholds import Thresholds

_RARE = 0.05
"""A value is rare if it had less than this share of a varied column."""
_STANDARD_ERRORS = 3
"""A fall must exceed this many standard errors, since new rows change the counts by chance."""


def spike(column: PairedColumn, rows: PairedRows, thresholds: Thresholds) -> Damage | None:
    """Detect it whether or not the rows were paired. New rows that only add to it are ignored."""
    was, now = (
        np.bincount(codes, rows.weights * side, len(column.values))
        for codes, side in zip(column.codes, (rows.in_old, rows.in_new), strict=True)
    )
    code = int(np.argmax(now / now.sum() - was / was.sum()))
    is_null, others = column.values[code] == 0, column.values != 0
    others[code] = False
    size = min(was.sum(), now.sum())
    before, after = was[others].sum() / was.sum(), now[others].sum() / size
    if not (is_null or now[others & (was > 0)].any()):
        # Every value is new, as a stamp's is, and some value always was the commonest.
        before = (
            was[column.values != 0].sum() - was[column.values != 0].max(initial=0)
        ) / was.sum()
    fall = before - after
    # Rows that only lost their value were not taken by this one.
    if fall <= 0 or now[code] / now.sum() - was[code] / was.sum() < fall / 2:
        return None
    row = int(np.argmax(rows.in_new & (column.codes[1] == code)))
    is_rare = was[code] < _RARE * was.sum() and np.count_nonzero(was) >= VARIED
    share = thresholds.spike_share if is_null or is_rare else thresholds.common_value_share
    # Among daily figures, any usual value may be today's.
    if not is_null and (_is_next_period(column, rows, row) or not (is_rare or rows.is_steady)):
        share = Thresholds.common_value_share
    # Rows that are drawn anew, or sampled, change the counts by chance.
    seen = min(rows.in_old.sum(), rows.in_new.sum())
    turnover = 1 - rows.weights[rows.kept].sum() / max(was.sum(), now.sum())
    by_chance = np.sqrt((before + after) * (1 - (before + after) / 2) * turnover / seen)
    is_beyond_refresh = fall >= min(WIPED_OUT * before, ORDINARY + 1 / np.sqrt(size))
    is_many = thresholds.is_many(round(fall * seen), seen) and fall >= _STANDARD_ERRORS * by_chance
    if not (fall >= share * before and is_beyond_refresh and is_many):
        return None
    count = rows.counted(rows.in_new & (column.codes[1] == code))
    rise = f", up from {round(was[code]):,}"
    if is_null:
        words = f"{count} have no value{rise}"
        return Damage(column.name, "emptied", words, words)
    reason, detail = (f"{count} hold {it}{rise}" for it in ("one value", column.label(row, True)))
    return Damage(column.name, "flooded", reason, detail)


def _is_next_period(column: PairedColumn, rows: PairedRows, row: int) -> bool:
    """Whether the row has the latest date or the next number, which any number of rows may have."""
    value = column.new.numbers[row]
    if column.kind == "date":
        return bool(value >= np.fmax.reduce(column.new.numbers))
    if column.kind == "number":
        ahead = value - np.fmax.reduce(column.old.numbers)
        return bool(column.step == 1 and ahead in ((1,) if rows.changed(column).any() else (0, 1)))
    return is_successor(column.label(row, True), column.label(int(np.argmax(rows.in_old)), False))
