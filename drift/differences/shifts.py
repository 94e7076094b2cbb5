"""What can change in a column that is still there: its type, or what its values stand for."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from drift.changes import TypeChange, ValueShift
from drift.differences.column_pair import ColumnPair
from drift.differences.recodes import recoding
from drift.differences.units import unit_factor
from drift.profiles.forms import NUMBER, PADDED_DIGITS, is_date
from drift.snapshot import ColumnProfile

UNIFORM = 0.95
STILL_USUAL = 0.75
_MOST_MOVED = 20


def type_change(pair: ColumnPair, exact_types: bool) -> TypeChange | None:
    """Without exact types, the values' forms decide: a reader's guess at a type is not drift."""
    old, new = pair.old, pair.new
    if not (old.filled and new.filled):
        return None
    if exact_types and old.type != new.type:
        return TypeChange(new.name, old.type, new.type)
    if not (old.forms and new.forms):
        return None
    if _form_given_up(old, new, pair) or _form_given_up(new, old, pair):
        return TypeChange(new.name, " and ".join(old.forms), " and ".join(new.forms))
    if {old.day_first, new.day_first} == {True, False}:
        orders = (f"{c.form}, {'day' if c.day_first else 'month'} first" for c in (old, new))
        return TypeChange(new.name, *orders)
    return None


def _form_given_up(uniform: ColumnProfile, other: ColumnProfile, pair: ColumnPair) -> bool:
    """Nearly all of one column has a form that much of the other lacks."""
    form = uniform.form
    share = other.forms.get(form, 0)
    if uniform.forms[form] < UNIFORM or share >= STILL_USUAL:
        return False
    digits_still = {form, other.form} == {NUMBER, PADDED_DIGITS}
    if is_date(form) or (share <= 1 - UNIFORM and not digits_still):
        return True
    # Codes such as 07 and 12, or 5 and 5A, come in any mixture, so the same rows must have changed.
    old, new = pair.cells
    return bool(np.count_nonzero(old != new) > (1 - STILL_USUAL) / 2 * len(old))


def value_shift(
    pair: ColumnPair, rows: tuple[int, int], same_population: bool
) -> ValueShift | None:
    """`rows` is the size of the earlier table and of the later."""
    old, new = pair.old, pair.new
    if evidence := _emptied(old, new, *rows):
        return ValueShift(new.name, "emptied", evidence)
    if old.type == new.type == "geometry" and old.crs != new.crs:
        crs = f"the CRS went from {old.crs or 'unknown'} to {new.crs or 'unknown'}"
        return ValueShift(new.name, "crs", crs)
    if factor := unit_factor(pair, same_population):
        return ValueShift(
            new.name, "unit", f"values were scaled by a factor of {factor:.7g}", factor
        )
    if _counts_and_shares(old, new) or _counts_and_shares(new, old):
        medians = f"a median of {np.median(old.quantiles):.4g} to {np.median(new.quantiles):.4g}"
        return ValueShift(new.name, "rescaled", f"between counts and fractions, from {medians}")
    if evidence := recoding(pair):
        return ValueShift(new.name, "recoded", evidence)
    return None


def swaps(pairs: Sequence[ColumnPair]) -> dict[str, ValueShift]:
    """Columns that traded their values. One way only is a lag, as `today` becomes `yesterday`."""
    moved = [p for p in pairs if p.agreement is not None and p.agreement < 0.5][:_MOST_MOVED]

    def went_to(one: ColumnPair, other: ColumnPair) -> bool:
        return (ColumnPair(one.old, other.new, one.alignment).agreement or 0) >= 0.8

    return {
        a.new.name: ValueShift(a.new.name, "swapped", f"it traded values with {b.new.name!r}")
        for a, b in permutations(moved, 2)
        if a.old.distinct >= 3 and went_to(a, b) and went_to(b, a)
    }


def _emptied(
    old: ColumnProfile, new: ColumnProfile, rows_before: int, rows_after: int
) -> str | None:
    """A sparse column can be empty by chance, so enough values must have been due."""
    held, holds = old.filled, new.filled
    if not new.forms:  # Nothing is left but placeholders such as `-`.
        held -= sum(old.value_counts.get(value, 0) for value in new.value_counts)
        held, holds = held if old.forms else 0, 0
    share = held / max(rows_before, 1)
    due = share * (rows_after or rows_before)
    if holds <= 0.02 * due and due >= (3 if share > 0.9 else 10):
        return f"{held:,} of {rows_before:,} rows held a value, now {holds:,} of {rows_after:,}"
    # A count that is often 0 can be so on every row by chance.
    all_zero = new.distinct == 1 and np.count_nonzero(new.numbers == 0) >= 10
    zeros = np.count_nonzero(old.numbers == 0)
    seldom_zero = old.distinct >= 10 and zeros < (1 - UNIFORM) * len(old.numbers)
    return "all its numbers are now 0" if all_zero and seldom_zero else None


def _counts_and_shares(counts: ColumnProfile, shares: ColumnProfile) -> bool:
    """Whole numbers on one side and far smaller fractions on the other: no growth does that."""
    if not all(c.distinct >= 10 and c.packed_quantiles for c in (counts, shares)):
        return False
    smaller = np.abs(counts.quantiles) >= 10 * np.abs(shares.quantiles)
    return bool(counts.step == 1 > shares.step and smaller.all())
