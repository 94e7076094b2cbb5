"""`PairedRows`: the rows of two versions side by side, from which the signs of damage are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from drift.changes import ShiftKind
from drift.differences.alignment import Alignment, Counterparts
from drift.differences.examples import month, number
from drift.profiles.traits import UNKNOWN, Traits
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, Floats, Positions, SchemaSnapshot
from ridescore_core import counted
from table_io import Hashes, count_distinct, hash_texts, shorten

Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]
ValueKind = Literal["number", "date", "shape", "text"]

MONTH = 30.4375
"""The days in a month, which is all that a snapshot keeps of a date."""
_SERIAL_SPAN = 1.2
"""Row numbers span this many times their count, as some rows get deleted."""
_GROWN = 1.8
_MOST_CHANGED = 20
_FEWEST_CHANGED = 3
"""A swap or a derived column changes two columns at once, so daily figures are at least three."""


class Cells(NamedTuple):
    """One version of a column."""

    hashes: Hashes
    """0 for a null."""
    numbers: Floats
    """A number, or a date's days. NaN for anything else."""
    traits: Traits
    centres: Points = np.empty(0, np.complex128)
    """The middle of each shape, as x + iy. Other columns have none."""

    def take(self, rows: Positions) -> "Cells":
        """Return the cells of these rows, with a null for row -1. An empty array is all nulls."""

        def taken(values: NDArray[Any], null: float) -> NDArray[Any]:
            padded = np.append(values, np.array([null], values.dtype))
            return padded[rows if len(values) else np.full(len(rows), -1)]

        centres = taken(self.centres, np.nan) if len(self.centres) else self.centres
        numbers = taken(self.numbers, np.nan)
        return Cells(taken(self.hashes, 0), numbers, taken(self.traits, 0), centres)


@dataclass(frozen=True)
class PairedColumn:
    name: str
    kind: ValueKind
    old: Cells
    new: Cells
    step: float
    """What the new numbers or days are rounded to, or the distance that a shape may be off."""
    label: Callable[[int, bool], str]
    """Returns a row's old value in words, or with True its new one."""
    has_traits: bool
    is_prose: bool
    """Whether most values are words without digits, which no id, code or stamp is."""

    @cached_property
    def _distinct(self) -> tuple[Hashes, Positions]:
        return np.unique(np.append(self.old.hashes, self.new.hashes), return_inverse=True)

    @property
    def values(self) -> Hashes:
        """The distinct hashes of both versions."""
        return self._distinct[0]

    @property
    def codes(self) -> list[Positions]:
        """The place in `values` of each row's old cell, and of its new one."""
        return np.split(self._distinct[1], 2)


@dataclass(frozen=True)
class PairedRows:
    """All rows of two versions, or a sample of them. A row that both have appears once."""

    columns: Sequence[PairedColumn]
    in_old: Mask
    in_new: Mask
    weights: Floats
    """How many of the table's rows each of these stands for."""

    @cached_property
    def kept(self) -> Mask:
        return self.in_old & self.in_new

    @property
    def added(self) -> Mask:
        return ~self.in_old

    def changed(self, column: PairedColumn) -> Mask:
        changed: Mask = self.kept & (column.old.hashes != column.new.hashes)
        return changed

    def is_serial(self, column: PairedColumn) -> bool:
        """Whether the new numbers look like row numbers or ranks, which are often reassigned."""
        numbers = column.new.numbers[known := np.isfinite(column.new.numbers)]
        if (
            column.step != 1
            or len(numbers) < 2
            or count_distinct(column.new.hashes[known]) < len(numbers)
        ):
            return False
        return bool(np.ptp(numbers) < _SERIAL_SPAN * self.weights.max() * len(numbers))

    @cached_property
    def most_changed(self) -> list[PairedColumn]:
        """The columns that changed the most, and few enough for a wide table to stay linear."""
        return nlargest(_MOST_CHANGED, self.columns, lambda c: np.count_nonzero(self.changed(c)))

    @cached_property
    def is_replaced(self) -> bool:
        """Whether most rows of each version are not in the other."""
        kept = self.weights[self.kept].sum()
        return all(2 * kept < self.weights[side].sum() for side in (self.in_old, self.in_new))

    @cached_property
    def is_steady(self) -> bool:
        """Whether most columns stayed as they were on the kept rows, which daily figures do not."""
        kept = self.weights[self.kept].sum()
        changed = sum(2 * self.weights[self.changed(each)].sum() > kept for each in self.columns)
        return bool(changed < max(_FEWEST_CHANGED, len(self.columns) / 3))

    @cached_property
    def have_grown(self) -> bool:
        """Whether most figures changed, and several by nearly double, as in an epidemic."""
        ratios = (c.new.numbers / c.old.numbers for c in self.most_changed)
        middles = (np.median(known) for each in ratios if len(known := each[each > 0]))
        jumped = sum(max(middle, 1 / middle) >= _GROWN for middle in middles)
        return not self.is_steady and bool(jumped >= 2)

    def counted(self, rows: Mask) -> str:
        """Return how many rows of the table these stand for, in words."""
        weights = self.weights[rows]
        return "about " * bool((weights > 1).any()) + counted(round(weights.sum()), "row")

    @classmethod
    def of_snapshots(
        cls, before: SchemaSnapshot, after: SchemaSnapshot, kept: Counterparts, pairs: Alignment
    ) -> Self:
        sizes = [len(column.cells) for column in kept[0]]
        old, new = side_by_side(pairs.before, pairs.after, *sizes)
        weights = np.where(old >= 0, before.rows / sizes[0], after.rows / sizes[1])
        return cls([_sampled(*both, old, new) for both in kept], old >= 0, new >= 0, weights)


class Damage(NamedTuple):
    """A sign of damage in one column."""

    column: str
    kind: ShiftKind | Literal["lost", "duplicated"]
    reason: str
    """Names and counts alone, which may be published and sent."""
    detail: str
    """The same with the group's label and the values that show it."""
    factor: float | None = None


def side_by_side(
    before: Positions, after: Positions, old_rows: int, new_rows: int
) -> tuple[Positions, Positions]:
    """Return each row's position in both versions, or -1, given the positions of the pairs."""
    partners, added = np.full(old_rows, -1), np.delete(np.arange(new_rows), after)
    partners[before] = after
    return np.append(np.arange(old_rows), np.full(len(added), -1)), np.append(partners, added)


def commonest(values: NDArray[Any]) -> Any:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argmax(counts)]


def _cells(column: ColumnProfile) -> Cells:
    missing = len(column.cells) - len(column.traits)
    traits = np.pad(column.traits, (0, missing), constant_values=UNKNOWN)
    return Cells(column.cells, column.numbers * (MONTH if is_date(column.form) else 1), traits)


def _sampled(
    was: ColumnProfile, now: ColumnProfile, old_rows: Positions, new_rows: Positions
) -> PairedColumn:
    old, new = _cells(was).take(old_rows), _cells(now).take(new_rows)
    has_numbers = was.packed_numbers or is_numeric(was.form)
    kind: ValueKind = "date" if is_date(was.form) else "number" if has_numbers else "text"

    def label(row: int, is_new: bool) -> str:
        column, cells = (now, new) if is_new else (was, old)
        if kind != "text" and np.isfinite(value := cells.numbers[row]):
            return month(value / MONTH) if kind == "date" else number(value)
        labels = list(column.labels)  # Sampled cells are hashed in lower case.
        hashes = shorten(hash_texts([text.strip().lower() for text in labels]))
        named = dict(zip(hashes, map(repr, labels), strict=True))
        return named.get(cells.hashes[row], "one value")

    # Early snapshots kept no traits, and a date that is read as text has those of a text.
    alike = (was.type == "string") == (now.type == "string") == (kind != "date")
    has_traits = bool(was.packed_traits and now.packed_traits and alike)
    step = MONTH if kind == "date" else now.step
    return PairedColumn(now.name, kind, old, new, step, label, has_traits, was.is_prose)
