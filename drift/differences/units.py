"""Tell a change of unit, which is one ratio on every row, from growth and revision."""

import numpy as np
from numpy.typing import NDArray

from drift.differences.column_pair import FEWEST_NUMBERS, FEWEST_VALUES, ColumnPair
from drift.profiles.categories import is_category
from drift.snapshot import Floats

SIZEABLE = 1.25
"""A smaller ratio is a rebasing or a raise, unless it is exactly one of `SLIGHT`."""
FITTING_SHARE = 0.8
"""The share of rows that must fit a factor. The rest may have been revised as well."""
TOLERANCE = 0.01
"""How far rows may stray from a ratio that is no known conversion, beyond their rounding."""
FEWEST_ROWS = 10
"""Fewer paired rows say less than the quantiles of all rows do."""
FINE = 20
"""A number is precise enough to test a factor if it is at least this many rounding steps."""
LEAST_POWER = 2
"""From this power of ten, a factor shows even if the values were also revised."""

_REFRESHED = 1 / 3
"""By how much of itself a refreshed value may move."""
_NUDGED = 0.15
"""By how much of itself a quantile may move when rows are added."""
_SEASONAL = 0.08
_STANDARD_ERRORS = 3
"""A series' quantiles may stray by `_SEASONAL` of a conversion, plus this many standard errors."""
_EXACT = 1e-3
"""The relative error that is allowed in a known factor, since publishers round them."""
_COMMON = np.array(
    [1.609344, 1 / 0.3048, 1 / 0.45359237, 2.54, 60, 3600, *10.0 ** np.arange(1, 13)]
)
_CONVERSIONS = np.concatenate([_COMMON, 1 / _COMMON])
"""Miles, feet, pounds, inches, minutes, hours and powers of ten, both ways."""
SLIGHT = (0.9144, 0.83612736, 0.90718474, 1.0160469, 1.1507794, 1.20095, 0.94635295)
"""Yards and square yards, short and long tons, nautical miles, imperial gallons, and quarts."""
_FOUR_DIGITS = 5e-4
"""This tolerance accepts a factor rounded to 1.151 or 0.914, but no raise of 15% or 20%."""


def unit_factor(pair: ColumnPair, same_population: bool, series: bool = False) -> float | None:
    """Return the factor of a change of unit, if any. `same_population` is false for new rows."""
    if pair.old.step == 1 and pair.new.is_serial:
        return None
    old, new = pair.numbers
    moving = (old != 0) | (new != 0)
    old, new = old[moving], new[moving]
    if factor := _temperature(old, new, pair) or _one_ratio(old, new, pair):
        return factor
    if series:
        quantiles = pair.old.inner_quantiles, pair.new.inner_quantiles
        factor = conversion_between(*quantiles, pair.old.filled, pair.new.filled)
        return factor or _one_ratio_of_quantiles(pair, False)
    rows_can_tell = len(old) >= FEWEST_ROWS and pair.old.name not in pair.alignment.on
    return None if rows_can_tell else _one_ratio_of_quantiles(pair, same_population)


def _temperature(old: Floats, new: Floats, pair: ColumnPair) -> float | None:
    """Detect Celsius to Fahrenheit or back, the one common conversion that moves the zero."""
    if len(np.unique(old)) < FEWEST_NUMBERS:
        return None
    scales = {1.8: old + 32 / 1.8, 0.5555556: old - 32}
    return next((f for f, moved in scales.items() if _fits(moved, new, f, 0, pair)), None)


def _one_ratio(old: Floats, new: Floats, pair: ColumnPair) -> float | None:
    """Return the one ratio that the aligned rows changed by, if there is one."""
    if not (factor := _typical_ratio(old, new)):
        return _slight_conversion(old, new, pair)
    known, precise = _nearest_conversion(factor), _is_precise(new, pair)
    varied = len(np.unique(old)) >= FEWEST_NUMBERS
    if (varied or precise.sum() >= FEWEST_VALUES) and _fits(old, new, known, 0, pair):
        return known
    if len(np.unique(old[precise])) >= FEWEST_NUMBERS and _fits(old, new, factor, TOLERANCE, pair):
        return float(f"{factor:.4g}")
    return _power_of_ten(old, new, factor) if varied else None


def _one_ratio_of_quantiles(pair: ColumnPair, same_population: bool) -> float | None:
    """Return the quantiles' ratio if it is exact or a known one, as growth stretches them too."""
    old, new = pair.old.quantiles, pair.new.quantiles
    filled = min(pair.old.filled, pair.new.filled)
    if not (len(old) and len(new) and filled >= FEWEST_NUMBERS):
        return None
    as_many = same_population and pair.old.filled == pair.new.filled
    if not (factor := _typical_ratio(old, new)):
        return _slight_conversion(old, new, pair) if as_many else None
    known, precise = _nearest_conversion(factor), _is_precise(new, pair)
    if precise.any():
        # Added rows nudge every quantile, but tend to leave the least or the greatest value.
        exact = np.isclose(new, old * known, _EXACT / 10, pair.new.step / 2)
        nudged = _NUDGED if same_population and (exact & precise)[[0, -1]].any() else 0
        # New rows bring new numbers, unless the column draws on a fixed few, as speed limits do.
        comparable = same_population or is_category(pair.old.distinct, pair.old.filled)
        if comparable and _fits(old, new, known, nudged, pair):
            return known
        if as_many and np.allclose(old * factor, new, _EXACT / 10, pair.new.step):
            return float(f"{factor:.4g}")
    return _power_of_ten(old, new, factor) if filled >= FEWEST_ROWS else None


def _slight_conversion(old: Floats, new: Floats, pair: ColumnPair) -> float | None:
    """Return one of `SLIGHT` if the numbers fit it to their last digit, as growth would not."""
    precise = _is_precise(new, pair)
    old, first = np.unique(old[precise], return_index=True)
    new = new[precise][first]
    for factor in (*SLIGHT, *(1 / each for each in SLIGHT)):
        fitting = np.abs(new - old * factor) <= pair.new.step / 2 + _FOUR_DIGITS * np.abs(new)
        if fitting.sum() >= max(FITTING_SHARE * len(old), FEWEST_ROWS):
            # Numbers that all moved by about one amount, as ages do, fit some factor too.
            moves = (new - old)[fitting]
            if np.ptp(moves) >= max(FEWEST_VALUES * pair.new.step, _NUDGED * np.abs(moves).max()):
                return float(f"{factor:.7g}")
    return None


def conversion_between(old: Floats, new: Floats, old_rows: int, new_rows: int) -> float | None:
    """Return the known conversion between the inner quantiles of different rows, if any."""
    if not (len(old) and len(new) and (old * new > 0).all()):
        return None
    if not (factor := _typical_ratio(old, new)):
        return None
    known, spread = _nearest_conversion(factor), np.log(np.abs(old)).std()
    size, strays = abs(np.log(known)), np.abs(np.log(new / old / known))
    by_chance = _STANDARD_ERRORS * spread * np.sqrt(1 / old_rows + 1 / new_rows)
    fits = np.median(strays) < min(_SEASONAL * size + by_chance, size / 4) and strays.max() < size
    # A running total or a price has little spread, and may well grow by any ratio.
    return known if fits and spread > _NUDGED and by_chance < size / 2 else None


def _is_precise(new: Floats, pair: ColumnPair) -> NDArray[np.bool_]:
    return np.abs(new) >= FINE * pair.new.step


def _typical_ratio(old: Floats, new: Floats) -> float | None:
    """Return the median ratio of the larger numbers, which round best, or None if it is near 1."""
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
    fitting = np.abs(new - scaled) <= (tolerance + _EXACT) * np.abs(scaled) + rounding + was_rounded
    values_astray = 1 - len(np.unique(old[fitting])) / len(np.unique(old))
    precise = fitting[_is_precise(new, pair)]
    rows_astray = any(rows.sum() < FITTING_SHARE * len(rows) for rows in (fitting, precise))
    if values_astray > _REFRESHED or rows_astray:
        return False
    spread, expected = np.ptp(new[fitting]), np.ptp(scaled[fitting])
    return bool(spread and abs(spread - expected) <= (1 - FITTING_SHARE) * expected + 2 * rounding)


def _power_of_ten(old: Floats, new: Floats, factor: float) -> float | None:
    power = round(np.log10(abs(factor)))
    if abs(power) < LEAST_POWER or not 1 / SIZEABLE <= factor / 10**power <= SIZEABLE:
        return None
    near = np.abs(new - old * factor) <= _REFRESHED * np.abs(old * factor)
    if near.mean() < FITTING_SHARE or np.ptp(new[near]) < np.ptp(old[near] * factor) / 2:
        return None
    return float(10**power)
