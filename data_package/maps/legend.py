"""The classes by which a map is coloured, and the class of each row."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.cell_text import plain_values, readable_text
from data_package.dataset import unwrapped
from data_package.joined import JoinedColumn
from descriptions import Column
from table_io import NUMERIC_TYPES

COLOURS = ("#7f1005", "#d97600", "#5a5a62", "#3690ee", "#0c1a78")
"""The colours from low to high, each with a contrast of at least 3:1 on white.

They run from red to blue, which people with red-green colour blindness can tell apart.
"""
OTHER = "#939393"
MAX_CLASS_SHARE = 0.9
"""Equal intervals are not used if they put this share of the rows in one class."""
_CATEGORY_ORDER = (4, 1, 3, 0, 2)
"""Categories have no order, so the first of them get the colours that differ most."""


@dataclass(frozen=True)
class LegendClass:
    label: str
    colour: str
    meaning: str | None = None


@dataclass(frozen=True)
class Legend:
    classes: tuple[LegendClass, ...]
    class_of_row: np.ndarray

    @property
    def counts(self) -> list[int]:
        counts: list[int] = np.bincount(self.class_of_row, minlength=len(self.classes)).tolist()
        return counts


def legend_of(colour: JoinedColumn) -> Legend:
    """Class a column's values: numbers by interval, and other values by category."""
    column, values = colour.column, colour.values
    is_number = column.type in NUMERIC_TYPES
    numbers = values.cast(pa.float64(), safe=False).to_numpy() if is_number else np.array([])
    breaks = None if column.values else _breaks(column, numbers[np.isfinite(numbers)])
    if breaks is None:
        classes, class_of_row = _categories(column, plain_values(values), is_number)
    else:
        labels = _class_labels(breaks.tolist(), column.type.startswith("int"))
        classes = list(map(LegendClass, labels, _ramp(len(labels))))
        class_of_row = np.where(np.isnan(numbers), len(labels), np.digitize(numbers, breaks[1:-1]))
    if left := int((class_of_row == len(classes)).sum()):
        missing = values.null_count
        label = "missing" if missing == left else "other or missing" if missing else "other"
        classes.append(LegendClass(label, OTHER))
    return Legend(tuple(classes), class_of_row)


def meanings(column: Column) -> dict[str, str]:
    """Return the meaning of each declared value, keyed by the text that a row shows for it."""
    pairs = zip(column.permitted or (), (column.values or {}).values(), strict=True)
    return {readable_text(value): unwrapped(meaning) or "" for value, meaning in pairs}


def _breaks(column: Column, numbers: np.ndarray) -> np.ndarray | None:
    """Return the boundaries of the classes, or None if each number can have its own colour.

    The declared range comes first, since it gives every version the same colours.
    """
    distinct = np.unique(numbers)
    is_few = len(distinct) <= len(COLOURS)
    low, high = column.bounds or (None, None)
    if low is not None and high is not None and not (is_few and high - low <= len(COLOURS)):
        even = np.linspace(low, high, len(COLOURS) + 1)
        fullest = np.bincount(np.digitize(numbers, even[1:-1]), minlength=1).max()
        if fullest < MAX_CLASS_SHARE * len(numbers):
            return np.array([min(low, distinct[0]), *even[1:-1], max(high, distinct[-1])])
    if is_few:
        return None
    quantiles = _quantiles(numbers)
    return quantiles if len(quantiles) > len(COLOURS) else _quantiles(distinct)


def _class_labels(breaks: list[float], are_whole: bool) -> list[str]:
    if are_whole:
        lows = [math.ceil(step) for step in breaks[:-1]]
        highs = [*(low - 1 for low in lows[1:]), math.floor(breaks[-1])]
        return [f"{a} to {b}" if a < b else str(a) for a, b in zip(lows, highs, strict=True)]
    ends = list(map(readable_text, breaks))
    return [*(f"{a} to under {b}" for a, b in pairwise(ends[:-1])), " to ".join(ends[-2:])]


def _quantiles(numbers: np.ndarray) -> np.ndarray:
    """Return quantile boundaries, with the inner ones rounded as far as keeps them distinct."""
    exact = np.unique(np.quantile(numbers, np.linspace(0, 1, len(COLOURS) + 1), method="nearest"))
    for digits in range(2, 7):
        breaks = np.array([exact[0], *(float(f"{e:.{digits}g}") for e in exact[1:-1]), exact[-1]])
        if (np.diff(breaks) > 0).all():
            return breaks
    return exact


def _categories(
    column: Column, values: pa.ChunkedArray, is_ordered: bool
) -> tuple[list[LegendClass], np.ndarray]:
    """Return a class for each declared value, or for the commonest if there are too few colours."""
    if column.permitted and len(column.permitted) <= len(COLOURS):
        chosen = pa.array(column.permitted).cast(values.type)
    else:
        counts = pa.Table.from_struct_array(pc.value_counts(values.drop_null()))
        ranked = counts.sort_by([("counts", "descending"), ("values", "ascending")])
        chosen = ranked["values"][: len(COLOURS)].combine_chunks().sort()
    colours = _ramp(len(chosen)) if is_ordered else [COLOURS[n] for n in _CATEGORY_ORDER]
    labels, meaning = map(readable_text, chosen.to_pylist()), meanings(column)
    classes = [LegendClass(a, b, meaning.get(a)) for a, b in zip(labels, colours, strict=False)]
    return classes, pc.index_in(values, chosen).fill_null(len(chosen)).to_numpy()


def _ramp(count: int) -> list[str]:
    return [COLOURS[round(at)] for at in np.linspace(0, len(COLOURS) - 1, count)]
