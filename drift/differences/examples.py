"""A value before and after, in words, from what little a snapshot keeps in the clear."""

import numpy as np

from drift.differences.column_pair import ColumnPair
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, Floats


def number(value: float) -> str:
    """To the digits that a snapshot keeps. Four digits may be a year, and are not grouped."""
    return format(float(f"{value:.6g}"), ",.15g" if abs(value) >= 10_000 else "g")


def month(months: float) -> str:
    year, within = divmod(int(months) - 1, 12)
    return f"{year:04}-{within + 1:02}"


def value_named(column: ColumnProfile, hash_: int) -> str:
    if labels := [label for label, its in column.labels.items() if its == hash_]:
        return repr(labels[0])
    found = column.numbers[column.cells == hash_] if column.packed_numbers else np.empty(0)
    if len(found) and np.isfinite(found[0]):
        return f"one date in {month(found[0])}" if is_date(column.form) else number(found[0])
    return "one number" if is_numeric(column.form) else "one value"


def typical_change(pair: ColumnPair) -> str:
    """Before and after on a row that changed by a middling ratio, or else the two medians."""
    for old, new in (pair.nonzero_numbers, pair.numbers):
        if len(changed := np.flatnonzero((old != new) & (old != 0))):
            row = changed[np.argsort(new[changed] / old[changed])[len(changed) // 2]]
            return f"{number(old[row])} became {number(new[row])}"
    return f"the median {_median(pair.old.quantiles)} became {_median(pair.new.quantiles)}"


def _median(quantiles: Floats) -> str:
    return number(float(np.median(quantiles))) if len(quantiles) else "0"
