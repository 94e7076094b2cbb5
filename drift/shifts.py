"""What can change in a column that is still there: its type, or what its values stand for."""

import numpy as np

from drift.changes import TypeChange, ValueShift
from drift.pairs import Pair
from drift.recoding import recoding
from drift.snapshot import ColumnProfile
from drift.units import unit_factor

UNIFORM = 0.95
STILL_USUAL = 0.75


def type_change(old: ColumnProfile, new: ColumnProfile, exact_types: bool) -> TypeChange | None:
    """Without exact types, the values' forms decide: a reader's guess at a type is not drift."""
    if not (old.filled and new.filled):
        return None
    if exact_types and old.type != new.type:
        return TypeChange(new.name, old.type, new.type)
    if not (old.forms and new.forms):
        return None
    if _gave_up_its_form(old, new) or _gave_up_its_form(new, old):
        return TypeChange(new.name, " and ".join(old.forms), " and ".join(new.forms))
    if {old.day_first, new.day_first} == {True, False}:
        orders = (f"{c.form}, {'day' if c.day_first else 'month'} first" for c in (old, new))
        return TypeChange(new.name, *orders)
    return None


def _gave_up_its_form(uniform: ColumnProfile, other: ColumnProfile) -> bool:
    """Nearly all of one column has a form that much of the other lacks."""
    form = uniform.form
    share = other.forms.get(form, 0)
    # Codes such as 07 and 12, or 5 and 5A, come in any mixture when there are only a few.
    conclusive = share == 0 or min(uniform.filled, other.filled) >= 10
    return uniform.forms[form] >= UNIFORM and share < STILL_USUAL and conclusive


def value_shift(pair: Pair, rows: tuple[int, int], same_population: bool) -> ValueShift | None:
    """`rows` is the size of the earlier table and of the later."""
    old, new = pair.old, pair.new
    if _emptied(old, new, *rows):
        counts = (
            f"{old.filled:,} of {rows[0]:,} rows held a value, now {new.filled:,} of {rows[1]:,}"
        )
        return ValueShift(new.name, "emptied", counts)
    if old.type == new.type == "geometry" and old.crs != new.crs:
        crs = f"the CRS went from {old.crs or 'unknown'} to {new.crs or 'unknown'}"
        return ValueShift(new.name, "crs", crs)
    if factor := unit_factor(pair, same_population):
        return ValueShift(new.name, "unit", f"values were multiplied by {factor:.7g}", factor)
    if _counts_and_shares(old, new) or _counts_and_shares(new, old):
        medians = f"a median of {np.median(old.quantiles):.4g} to {np.median(new.quantiles):.4g}"
        return ValueShift(new.name, "rescaled", f"between counts and fractions, from {medians}")
    if evidence := recoding(pair):
        return ValueShift(new.name, "recoded", evidence)
    return None


def _emptied(old: ColumnProfile, new: ColumnProfile, rows_before: int, rows_after: int) -> bool:
    """A sparse column can be empty by chance, so enough values must have been due."""
    share = old.filled / max(rows_before, 1)
    due = share * (rows_after or rows_before)
    return new.filled <= 0.02 * due and due >= (3 if share > 0.9 else 10)


def _counts_and_shares(counts: ColumnProfile, shares: ColumnProfile) -> bool:
    """Whole numbers on one side and far smaller fractions on the other, which growth never makes."""
    if not all(c.distinct >= 10 and c.packed_quantiles for c in (counts, shares)):
        return False
    smaller = np.abs(counts.quantiles) >= 10 * np.abs(shares.quantiles)
    return bool(counts.step == 1 > shares.step and smaller.all())
