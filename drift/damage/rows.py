"""`PairedRows`: the rows of two versions side by side, from which the signs of damage are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
from table_io import Hashes, hash_texts, shorten

Mask = NDArray[np.bool_]
ValueKind = Literal["number", "date", "text"]


class Cells(NamedTuple):
    """One version of a column."""

    hashes: Hashes
    """0 for a null."""
    numbers: Floats
    """A number, or a date's day or month. NaN for anything else."""
    traits: Traits

    def take(self, rows: Positions) -> "Cells":
        """Return the cells of these rows, with a null for row -1. An empty array is all nulls."""

        def taken(values: NDArray[Any], null: float) -> NDArray[Any]:
            padded = np.append(values, np.array([null], values.dtype))
            return padded[rows if len(values) else np.full(len(rows), -1)]

        return Cells(taken(self.hashes, 0), taken(self.numbers, np.nan), taken(self.traits, 0))


@dataclass(frozen=True)
class PairedColumn:
    name: str
    kind: ValueKind
    old: Cells
    new: Cells
    step: float
    """What the new numbers are rounded to."""
    label: Callable[[int], str]
    """Returns a row's old value in words, or its new one if the row was added."""
    has_traits: bool = True


@dataclass(frozen=True)
class PairedRows:
    """All rows of two versions, or a sample of them. A row that both have appears once."""

    columns: Sequence[PairedColumn]
    in_old: Mask
    in_new: Mask
    weights: Floats
    """How many of the table's rows each of these stands for."""

    @property
    def kept(self) -> Mask:
        return self.in_old & self.in_new

    @property
    def added(self) -> Mask:
        return ~self.in_old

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


def _cells(column: ColumnProfile) -> Cells:
    missing = len(column.cells) - len(column.traits)
    traits = np.pad(column.traits, (0, missing), constant_values=UNKNOWN)
    return Cells(column.cells, column.numbers, traits)


def _sampled(
    was: ColumnProfile, now: ColumnProfile, old_rows: Positions, new_rows: Positions
) -> PairedColumn:
    old, new = _cells(was).take(old_rows), _cells(now).take(new_rows)
    kind: ValueKind = "date" if is_date(was.form) else "number" if is_numeric(was.form) else "text"

    def label(row: int) -> str:
        column, cells = (was, old) if old_rows[row] >= 0 else (now, new)
        if kind != "text" and np.isfinite(cells.numbers[row]):
            return (month if kind == "date" else number)(cells.numbers[row])
        labels = list(column.labels)  # Sampled cells are hashed in lower case.
        hashes = shorten(hash_texts([text.strip().lower() for text in labels]))
        named = dict(zip(hashes, map(repr, labels), strict=True))
        return named.get(cells.hashes[row], "one value")

    # Early snapshots kept no traits, and a date that is read as text has those of a text.
    alike = (was.type == "string") == (now.type == "string") == (kind != "date")
    has_traits = bool(was.packed_traits and now.packed_traits and alike)
    return PairedColumn(now.name, kind, old, new, now.step, label, has_traits)
