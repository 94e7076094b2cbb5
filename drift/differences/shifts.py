"""Detect changes in a column that both snapshots have: of its type, or of its values' meaning."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from drift.changes import TypeChange, ValueShift
from drift.differences.alignment import Alignment
from drift.differences.column_pair import FEWEST_VALUES, VARIED, ColumnPair
from drift.differences.examples import typical_change
from drift.differences.geometry_shift import geometry_shift
from drift.differences.level_shifts import date_change, level_change, sign_change
from drift.differences.null_spikes import constant_spike, null_spike
from drift.differences.recodes import recoding
from drift.differences.units import unit_factor
from drift.profiles.value_formats import (
    DATE,
    DAY_FIRST,
    FORMATTED_NUMBER,
    MONTH_FIRST,
    NUMBER,
    PADDED_DIGITS,
    is_date,
)
from drift.snapshot import ColumnProfile
from drift.thresholds import Thresholds

UNIFORM = 0.95
"""A column has a form if this share of its values do. The rest may be strays."""
STILL_USUAL = 0.88
"""A column has lost its form below this share, as when it is rewritten a fifth at a time."""
_STILL_SAME = 0.75
UNRELATED = 0.5
"""Two columns that agree or correlate less than this have little to do with each other."""
TRADED = 0.8
"""The share of rows on which each of two swapped columns must match the other's old values."""
RATE = 10
"""A rate is at least this many times smaller than its count."""
_MOST_MOVED = 20
"""At most this many columns are tested for swaps, so that a wide table's diff stays linear."""
_GROUPED_FROM = 1000


def type_change(pair: ColumnPair, exact_types: bool) -> TypeChange | None:
    """Detect a change of type. Without exact types it goes by forms, not by the reader's guess."""
    old, new = pair.old, pair.new
    if old.declared and new.declared and old.declared != new.declared:
        return TypeChange(new.name, old.declared, new.declared)
    if not (old.filled and new.filled):
        return None
    # A database's `numeric` is read as decimals or as floats, depending on its values.
    if exact_types and old.type != new.type and not (old.declared and new.declared):
        return TypeChange(new.name, old.type, new.type)
    if {old.zoned, new.zoned} == {True, False}:
        zones = (f"timestamp with {'a' if each.zoned else 'no'} time zone" for each in (old, new))
        return TypeChange(new.name, *zones)
    if not (old.forms and new.forms):
        return None
    reordered = {old.day_first, new.day_first} == {True, False}
    if reordered or _form_differs(old, new, pair) or _form_differs(new, old, pair):
        return TypeChange(new.name, _written(old), _written(new))
    return None


def _written(column: ColumnProfile) -> str:
    order = {True: DAY_FIRST, False: MONTH_FIRST, None: ""}[column.day_first]
    return " and ".join(form + order * form.startswith(f"{DATE}NN") for form in column.forms)


def _form_differs(uniform: ColumnProfile, other: ColumnProfile, pair: ColumnPair) -> bool:
    """Whether nearly all of one column has a form that much of the other lacks."""
    form = uniform.form
    share = other.forms.get(form, 0)
    if uniform.forms[form] < UNIFORM or share >= STILL_USUAL:
        return False
    if uniform.type != "string" != other.type:
        # Both were read as numbers, and small ones look alike with separators and without.
        plain = min(uniform, other, key=lambda column: column.forms.get(FORMATTED_NUMBER, 0))
        if {*uniform.forms, *other.forms} == {NUMBER, FORMATTED_NUMBER}:
            return bool(np.abs(plain.quantiles).max(initial=0) >= _GROUPED_FROM)
    digits_still = {form, other.form} == {NUMBER, PADDED_DIGITS}
    if is_date(form) or (share <= 1 - UNIFORM and not digits_still):
        return True
    # Codes such as 07 and 12, or 5 and 5A, come in any mixture, so the same rows must have changed.
    old, new = pair.cells
    return bool(np.count_nonzero(old != new) > (1 - STILL_USUAL) * len(old))


def value_shift(
    pair: ColumnPair, rows: tuple[int, int], same_population: bool, thresholds: Thresholds
) -> ValueShift | None:
    """Return the first shift found. `rows` is the size of the earlier table and of the later."""
    if emptied := null_spike(pair, rows, thresholds):
        return emptied
    if pair.old.type == pair.new.type == "geometry":
        return geometry_shift(pair, thresholds) or constant_spike(pair, thresholds)
    # In a series, rows that look alike are still other rows: they show a unit, and nothing else.
    same_rows = ColumnPair(pair.old, pair.new, Alignment()) if thresholds.series else pair
    flooded = constant_spike(same_rows, thresholds)
    return (
        (flooded if pair.new.distinct == 1 else None)
        or sign_change(same_rows, thresholds)
        or _unit_change(pair, same_population, thresholds.series)
        or recoding(same_rows)
        or flooded
        or level_change(same_rows, thresholds)
        or date_change(same_rows, thresholds)
        or _shuffling(same_rows)
    )


def swaps(pairs: Sequence[ColumnPair]) -> dict[str, ValueShift]:
    """Detect columns that swapped values. One way only is a lag, as `today` to `yesterday`."""
    moved = [p for p in pairs if p.agreement is not None and p.agreement < UNRELATED][:_MOST_MOVED]

    def went_to(one: ColumnPair, other: ColumnPair) -> bool:
        return (ColumnPair(one.old, other.new, one.alignment).agreement or 0) >= TRADED

    return {
        a.new.name: ValueShift(a.new.name, "swapped", f"it traded values with {b.new.name!r}")
        for a, b in permutations(moved, 2)
        if a.old.distinct >= FEWEST_VALUES and went_to(a, b) and went_to(b, a)
    }


def _unit_change(pair: ColumnPair, same_population: bool, series: bool) -> ValueShift | None:
    old, new = pair.old, pair.new
    if factor := unit_factor(pair, same_population, series):
        detail = f"its numbers were multiplied by {factor:.7g}: {typical_change(pair)}"
        return ValueShift(new.name, "unit", detail, factor)
    if _counts_and_shares(old, new):
        how = "its whole numbers became far smaller fractions, as counts do when turned into rates"
    elif _counts_and_shares(new, old):
        how = "its fractions became far larger whole numbers, as rates do when turned into counts"
    else:
        return None
    return ValueShift(new.name, "rescaled", f"{how}: {typical_change(pair)}")


def _shuffling(pair: ColumnPair) -> ValueShift | None:
    """Detect the same values on other rows, except for row numbers, which are often reassigned."""
    old, new = pair.old, pair.new
    # Many values are not drawn again by chance, so a refresh may have changed some of them.
    same_values = pair.overlap >= (UNIFORM if old.is_complete else _STILL_SAME)
    varied = old.distinct >= FEWEST_VALUES and not old.is_serial
    if not (pair.alignment.is_steady and same_values and varied):
        return None
    if pair.agreement is None or max(pair.agreement, pair.correlation) > UNRELATED:
        return None
    if old.distinct < 2 * VARIED and old.packed_counts != new.packed_counts:
        return None
    return ValueShift(new.name, "shuffled", "it holds the same values as before, on other rows")


def _counts_and_shares(counts: ColumnProfile, shares: ColumnProfile) -> bool:
    """Whether one side has whole numbers and the other far smaller fractions."""
    if not all(c.distinct >= VARIED and c.packed_quantiles for c in (counts, shares)):
        return False
    smaller = np.abs(counts.quantiles) >= RATE * np.abs(shares.quantiles)
    return bool(counts.step == 1 > shares.step and smaller.all())
