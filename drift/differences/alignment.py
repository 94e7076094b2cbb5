"""Pair up the sampled rows of two snapshots, where the same rows can be found in both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest

import numpy as np

from drift.profiles.row_sample import combine, count_distinct
from drift.profiles.value_formats import is_numeric
from drift.snapshot import ColumnProfile, Floats, Positions, SchemaSnapshot
from table_io import Hashes

FEWEST_ROWS = 3
BEYOND_CHANCE = 2.5
"""This many more rows must agree than would if they were paired wrongly, to show anything."""
_RESTLESS_COLUMNS = 3
"""Two columns change together when they are swapped, or one is worked out from the other."""
_WITNESSES = 32
_SINGLE_JOINS = 8
"""Only so many of the most varied columns bear witness, or are joined on, in any table."""
_STEADY = 0.8
"""A column that kept this share of its values must agree on rows that were rightly paired."""
_FOUND_BY_KEY = 0.25
"""With no witness for it, a join on a key must find this share of the rows, and others twice it."""
_MOSTLY_UNIQUE = 0.7
_BETTER_JOIN = 1.2
_FEWEST_COLUMNS, _TIMES_CHANCE = 3, 10

Counterparts = Sequence[tuple[ColumnProfile, ColumnProfile]]


@dataclass(frozen=True)
class Alignment:
    """Sampled row `before[i]` became sampled row `after[i]`. Empty where rows cannot be told."""

    before: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    after: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    on: frozenset[str] = frozenset()
    """The columns of either snapshot that the rows were joined on."""
    corroborated: bool = False
    """Whether the paired rows agree in more than it took to pair them."""
    restless: bool = False
    """Whether most of their other columns changed, as figures of the day do, or were rewritten."""

    @property
    def is_steady(self) -> bool:
        """The rows are the same ones, so that a column which changed on them stands out."""
        return self.corroborated and not self.restless


def value_overlap(old: ColumnProfile, new: ColumnProfile) -> float:
    """The share of rows that two columns could have in common, going by their values' counts."""
    counts = old.value_counts, new.value_counts
    partial = (
        max(c) for c, column in zip(counts, (old, new), strict=True) if not column.is_complete
    )
    limit = min(partial, default=2**32)
    totals = [sum(n for value, n in c.items() if value <= limit) for c in counts]
    shared = counts[0].keys() & counts[1].keys()
    return sum(min(counts[0][v] / totals[0], counts[1][v] / totals[1]) for v in shared)


def align(
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    counterparts: Counterparts,
    without: str | None = None,
) -> Alignment:
    """Try the keys and the most varied columns, and take the join on which most cells agree.

    That is why a reassigned serial is never joined on, even where it was taken for the key.
    """
    usable = (pair for pair in counterparts if pair[0].name != without)
    witnesses = nlargest(_WITNESSES, usable, key=lambda pair: min(c.distinct for c in pair))
    steady = np.array(
        [old.distinct > 1 and value_overlap(old, new) > _STEADY for old, new in witnesses]
    )
    best, most = Alignment(), 0.0
    for olds, news, is_key in _joins(before, after, witnesses):
        rows = _join(combine([c.cells for c in olds]), combine([c.cells for c in news]))
        on = frozenset(column.name for column in olds + news)
        if len(rows[0]) < FEWEST_ROWS or without in on:
            continue
        others = np.array([old.name not in on for old, _ in witnesses], bool)
        excess, possible = _agreeing_rows(witnesses, *rows)
        corroborated = bool((excess >= np.maximum(possible / 2, BEYOND_CHANCE))[others].any())
        if not others.any():
            corroborated = _beyond_chance(len(rows[0]), olds, news)
        if not corroborated:
            # Unrelated rows share numbers by chance, so a join on numbers has more to show.
            sampled = min(len(olds[0].cells), len(news[0].cells))
            plentiful = len(rows[0]) >= (_FOUND_BY_KEY if is_key else 2 * _FOUND_BY_KEY) * sampled
            contradicted = any(is_numeric(c.form) for c in olds) and steady[others].any()
            if contradicted or not plentiful:
                continue
        support = len(rows[0]) + excess.sum()
        # Keys come first and keep a near tie, as a join on values misses the rows that changed.
        if support > _BETTER_JOIN * most:
            telling = others & (possible >= BEYOND_CHANCE)
            changed = np.count_nonzero(telling & (excess < possible / 2))
            restless = changed >= max(_RESTLESS_COLUMNS, telling.sum() / 2)
            best, most = Alignment(*rows, on, corroborated, bool(restless)), support
    return best


def _joins(
    before: SchemaSnapshot, after: SchemaSnapshot, witnesses: Counterparts
) -> Iterator[tuple[list[ColumnProfile], list[ColumnProfile], bool]]:
    """Columns to join on, on either side, and whether they were taken for a key."""
    old, new = before.by_name, after.by_name
    keys = [(before.key, after.key), (before.key, before.key), (after.key, after.key)]
    for old_key, new_key in dict.fromkeys(keys):
        if old_key and new_key and old.keys() >= set(old_key) and new.keys() >= set(new_key):
            yield [old[name] for name in old_key], [new[name] for name in new_key], True
    for old_column, new_column in witnesses[:_SINGLE_JOINS]:
        if _tells_rows_apart(old_column, before) and _tells_rows_apart(new_column, after):
            yield [old_column], [new_column], False
    if len(witnesses) > 1:
        yield [pair[0] for pair in witnesses], [pair[1] for pair in witnesses], False


def _tells_rows_apart(column: ColumnProfile, snapshot: SchemaSnapshot) -> bool:
    """A value that occurs once in a sample may stand on many rows of the table."""
    return snapshot.rows == len(column.cells) or column.distinct >= _MOSTLY_UNIQUE * column.filled


def _join(before: Hashes, after: Hashes) -> tuple[Positions, Positions]:
    """The rows whose hash occurs once on each side."""
    sides = []
    for hashes in (before, after):
        _, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
        sides.append(rows[counts == 1])
    _, i, j = np.intersect1d(before[sides[0]], after[sides[1]], True, return_indices=True)
    return sides[0][i], sides[1][j]


def _beyond_chance(joined: int, olds: list[ColumnProfile], news: list[ColumnProfile]) -> bool:
    """A join on every column leaves no witness. Twins within a sample show what chance can do."""
    sides = (combine([column.cells for column in columns]) for columns in (olds, news))
    twins = sum(len(rows) - count_distinct(rows) for rows in sides)
    return len(olds) >= _FEWEST_COLUMNS and joined >= _TIMES_CHANCE * (twins + 1)


def _agreeing_rows(
    witnesses: Counterparts, before: Positions, after: Positions
) -> tuple[Floats, Floats]:
    """For each witness, how many more rows agree than if paired wrongly, and how many could."""
    old = np.array([column.cells[before] for column, _ in witnesses]).reshape(-1, len(before))
    new = np.array([column.cells[after] for _, column in witnesses]).reshape(-1, len(after))
    agreeing = (old == new).sum(axis=1)
    by_chance = np.mean([(old == np.roll(new, n, axis=1)).sum(axis=1) for n in (1, 2)], axis=0)
    return np.maximum(agreeing - by_chance, 0), len(before) - by_chance
