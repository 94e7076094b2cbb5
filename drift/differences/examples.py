"""Format example values for a diff's messages, from the little that a snapshot keeps."""

import numpy as np

from drift.differences.column_pair import ColumnPair
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, Floats


def number(value: float) -> str:
    """Format a number to six digits. One of four digits may be a year, and is not grouped."""
    return format(float(f"{value:.6g}"), ",.15g" if abs(value) >= 10_000 else "g")


def month(months: float) -> str:
    """Format a count of months since year 0 as `YYYY-MM`."""
    year, within = divmod(int(months) - 1, 12)
    return f"{year:04}-{within + 1:02}"


def value_named(column: ColumnProfile, hash_: int) -> str:
    if labels := [label for label, label_hash in column.labels.items() if label_hash == hash_]:
        return repr(labels[0])
    found = column.numbers[column.cells == hash_] if column.packed_numbers else np.empty(0)
    if len(found) and np.isfinite(found[0]):
        return f"one date in {month(found[0])}" if is_date(column.form) else number(found[0])
    return "one number" if is_numeric(column.form) else "one value"


def typical_change(pair: ColumnPair) -> str:
    """Describe the row with the median change, or else the change of the median."""
    for old, new in (pair.nonzero_numbers, pair.numbers):
        if len(changed := np.flatnonzero((old != new) & (old != 0))):
            row = changed[np.argsort(new[changed] / old[changed])[len(changed) // 2]]
            return f"{number(old[row])} became {number(new[row])}"
    return f"the median {_median(pair.old.quantiles)} became {_median(pair.new.quantiles)}"


def _median(quantiles: Floats) -> str:
    return number(float(np.median(quantiles))) if len(quantiles) else "0"
