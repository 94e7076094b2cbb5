"""Tell a change of unit, which is one sizeable ratio on every row, from growth and revision."""

import numpy as np
from numpy.typing import NDArray

from drift.differences.column_pair import ColumnPair
from drift.profiles.categories import is_category
from drift.snapshot import Floats

SIZEABLE = 1.25
TOLERANCE = 0.01
FITTING_SHARE = 0.8

_COMMON = np.array(
    [1.609344, 1 / 0.3048, 1 / 0.45359237, 2.54, 60, 3600, *10.0 ** np.arange(1, 13)]
)
_CONVERSIONS = np.concatenate([_COMMON, 1 / _COMMON])
"""Miles, feet, pounds, inches, minutes, hours and powers of ten, both ways."""


def unit_factor(pair: ColumnPair, same_population: bool) -> float | None:
    """What the values were multiplied by. `same_population` is false once the rows are new ones."""
    if pair.old.step == 1 and pair.new.is_serial:
        return None
    old, new = pair.numbers
    moving = (old != 0) | (new != 0)
    old, new = old[moving], new[moving]
    if factor := _temperature(old, new, pair) or _one_ratio(old, new, pair):
        return factor
    rows_can_tell = len(old) >= 8 and pair.old.name not in pair.alignment.on
    return None if rows_can_tell else _one_ratio_of_quantiles(pair, same_population)


def _temperature(old: Floats, new: Floats, pair: ColumnPair) -> float | None:
    """Celsius and Fahrenheit are the one common pair of units with different zeros."""
    if len(np.unique(old)) < 5:
        return None
    scales = {1.8: old + 32 / 1.8, 0.5555556: old - 32}
    return next((f for f, moved in scales.items() if _fits(moved, new, f, 0, pair)), None)


def _one_ratio(old: Floats, new: Floats, pair: ColumnPair) -> float | None:
    """Any factor will do on aligned rows, given enough of them."""
    if not (factor := _typical_ratio(old, new)):
        return None
    known = _nearest_conversion(factor)
    values = len(np.unique(old))
    enough_for_known = values >= 3 or len(old) >= 10
    fine = _is_fine(new, pair)
    if enough_for_known and (values >= 4 or fine.any()) and _fits(old, new, known, 0, pair):
        return known
    if len(np.unique(old[fine])) >= 5 and _fits(old, new, factor, TOLERANCE, pair):
        return float(f"{factor:.4g}")
    return _power_of_ten(old, new, factor) if values >= 5 else None


def _one_ratio_of_quantiles(pair: ColumnPair, same_population: bool) -> float | None:
    """Growth can stretch a distribution evenly too, so a factor must be exact or a known one."""
    old, new = pair.old.quantiles, pair.new.quantiles
    if not (len(old) and len(new) and (factor := _typical_ratio(old, new))):
        return None
    filled, values = min(pair.old.filled, pair.new.filled), len(np.unique(old))
    known = _nearest_conversion(factor)
    fine = _is_fine(new, pair)
    as_many = pair.old.filled == pair.new.filled
    if fine.any() and filled >= (5 if values >= 3 else 20):
        # Added rows nudge every quantile, but tend to leave the least or the greatest value.
        exact = np.abs(new - old * known) <= 1e-4 * np.abs(new) + pair.new.step / 2
        end_kept = (exact & fine)[[0, -1]].any()
        # New rows bring new numbers, unless the column draws on a fixed few, as speed limits do.
        comparable = same_population or is_category(pair.old.distinct, pair.old.filled)
        if comparable and _fits(old, new, known, 0.15 if same_population and end_kept else 0, pair):
            return known
        if same_population and as_many and np.allclose(old * factor, new, 1e-4, pair.new.step):
            return float(f"{factor:.4g}")
    return _power_of_ten(old, new, factor) if filled >= 10 and values >= 3 else None


def _is_fine(new: Floats, pair: ColumnPair) -> NDArray[np.bool_]:
    """Rounded to a handful of steps, a small number fits many factors. These are the others."""
    return np.abs(new) >= 20 * pair.new.step


def _typical_ratio(old: Floats, new: Floats) -> float | None:
    """Of the larger numbers, which rounding disturbs least; None unless it is sizeable."""
    if len(np.unique(old)) < 2:
        return None
    larger = (np.abs(old) >= np.median(np.abs(old))) & (old != 0)
    ratio = float(np.median(new[larger] / old[larger]))
    return None if ratio == 0 or 1 / SIZEABLE <= ratio <= SIZEABLE else ratio


def _nearest_conversion(factor: float) -> float:
    return float(f"{_CONVERSIONS[np.argmin(np.abs(np.log(_CONVERSIONS / abs(factor))))]:.7g}")


def _fits(old: Floats, new: Floats, factor: float, tolerance: float, pair: ColumnPair) -> bool:
    """Whether most rows, and most values however common, were scaled rather than offset."""
    scaled = old * factor
    rounding = pair.new.step / 2
    was_rounded = np.minimum(abs(factor) * pair.old.step / 2, tolerance * np.abs(scaled))
    fitting = np.abs(new - scaled) <= (tolerance + 1e-3) * np.abs(scaled) + rounding + was_rounded
    values = len(np.unique(old[fitting])) / len(np.unique(old))
    fine = fitting[_is_fine(new, pair)]
    if values < 2 / 3 or any(rows.sum() < FITTING_SHARE * len(rows) for rows in (fitting, fine)):
        return False
    spread, expected = np.ptp(new[fitting]), np.ptp(scaled[fitting])
    return bool(spread > 0 and abs(spread - expected) <= 0.2 * expected + 2 * rounding)


def _power_of_ten(old: Floats, new: Floats, factor: float) -> float | None:
    """A factor of 100 or more stands out even where the values were refreshed as well."""
    power = round(np.log10(abs(factor)))
    if abs(power) < 2 or not 1 / SIZEABLE <= factor / 10**power <= SIZEABLE:
        return None
    near = np.abs(new - old * factor) <= np.abs(old * factor) / 3
    if near.mean() < FITTING_SHARE or np.ptp(new[near]) < np.ptp(old[near] * factor) / 2:
        return None
    return float(10**power)
