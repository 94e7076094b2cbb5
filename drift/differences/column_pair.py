"""`ColumnPair`, which measures how alike a column of each snapshot are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drift.differences.alignment import BEYOND_CHANCE, Alignment, value_overlap
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, Floats
from table_io import Hashes

FEWEST_VALUES = 3
"""Columns of fewer values all look alike."""
FEWEST_NUMBERS = 5
"""Fewer numbers move together, or stand in one ratio, by chance."""
VARIED = 10
"""A column of fewer values is a code or a rating, whose shares and range move by themselves."""

_SHUFFLES = 8
"""The number of wrong pairings of the rows from which chance agreement is estimated."""
_FOUND, _CREDIT = [0, 0.25, 1], [0, 0.6, 1]
"""The share of rows that a join found, and the agreement that this shows in its own columns."""
_FLOAT32_ERROR = 2e-7
_HALF_A_STEP = 0.501


@dataclass(frozen=True)
class ColumnPair:
    old: ColumnProfile
    new: ColumnProfile
    alignment: Alignment

    @cached_property
    def overlap(self) -> float:
        return value_overlap(self.old, self.new)

    @cached_property
    def cells(self) -> tuple[Hashes, Hashes]:
        """The two columns on the aligned rows."""
        return self.old.cells[self.alignment.before], self.new.cells[self.alignment.after]

    @cached_property
    def numbers(self) -> tuple[Floats, Floats]:
        """The two columns on the aligned rows where both hold a number."""
        if is_date(self.old.form) or is_date(self.new.form):
            return np.empty(0), np.empty(0)
        old, new = self.sampled_numbers
        both = np.isfinite(old + new)
        return old[both], new[both]

    @cached_property
    def nonzero_numbers(self) -> tuple[Floats, Floats]:
        old, new = self.numbers
        both = (old != 0) & (new != 0)
        return old[both], new[both]

    @cached_property
    def agreement(self) -> float | None:
        """How much more often aligned rows agree than shuffled ones: 1 if always, 0 if no more.

        None where the rows cannot tell: too few of them vary, or they were paired by this column.
        """
        rows = self.alignment
        if self.old.name in rows.on and not rows.corroborated:
            return None
        old, new = self.cells
        filled = np.flatnonzero(old | new)
        shifts = np.arange(min(len(filled), 1 + _SHUFFLES))
        if len(shifts) < 2:
            return None
        others = filled[(np.arange(len(filled)) + shifts[:, None]) % len(filled)]
        same = (old[filled] == new[others]) & (old[filled] != 0)
        if (tolerance := self._tolerance) is not None:
            a, b = self.sampled_numbers
            same |= np.abs(a[filled] - b[others]) <= tolerance + _FLOAT32_ERROR * np.abs(a[filled])
        agreeing, by_chance = same[0].sum(), same[1:].sum(axis=1).mean()
        if len(filled) - by_chance < BEYOND_CHANCE:
            return None
        agreement = float(max(agreeing - by_chance, 0) / (len(filled) - by_chance))
        if {self.old.name, self.new.name} <= rows.on:
            # Rows joined on these two agree by construction, so a quarter must have been found.
            found = len(old) / min(len(self.old.cells), len(self.new.cells))
            return agreement * float(np.interp(max(found, self.overlap), _FOUND, _CREDIT))
        return agreement

    @cached_property
    def correlation(self) -> float:
        """The Spearman correlation of the aligned numbers, or 0 if there are too few."""
        old, new = (np.unique(side, return_inverse=True)[1] for side in self.numbers)
        values = 1 + min(old.max(initial=0), new.max(initial=0))
        if values < FEWEST_VALUES or len(old) <= FEWEST_NUMBERS:
            return 0.0
        return float(np.corrcoef(old, new)[0, 1])

    @cached_property
    def movement(self) -> float:
        """The median relative change of the aligned numbers, or 1 if there are none."""
        old, new = self.numbers
        size = np.maximum(np.abs(old), np.abs(new))
        moves = np.abs(old - new)[size > 0] / size[size > 0]
        return float(np.median(moves)) if len(moves) else float(not len(old))

    @cached_property
    def sampled_numbers(self) -> tuple[Floats, Floats]:
        """The two columns on the aligned rows: numbers, dates' months, or NaN."""
        rows = self.alignment
        if not (self.old.packed_numbers and self.new.packed_numbers):
            return np.full(len(rows.before), np.nan), np.full(len(rows.after), np.nan)
        return self.old.numbers[rows.before], self.new.numbers[rows.after]

    @property
    def _tolerance(self) -> float | None:
        """How far apart two numbers may be and still agree. None if only hashes can be compared."""
        old, new = self.old, self.new
        if is_numeric(old.form) and is_numeric(new.form):
            return _HALF_A_STEP * max(old.step, new.step)
        rewritten = (old.type, old.form, old.day_first) != (new.type, new.form, new.day_first)
        as_varied = 1 / 2 < old.distinct / max(new.distinct, 1) < 2
        return 0.0 if is_date(old.form) and is_date(new.form) and rewritten and as_varied else None
