"""Pair up the sampled rows of two snapshots, where the same rows can be found in both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest

import numpy as np

from drift.profiles.row_sample import combine
from drift.profiles.value_formats import is_numeric
from drift.snapshot import ColumnProfile, Floats, Positions, SchemaSnapshot
from table_io import Hashes, count_distinct

FEWEST_ROWS = 3
BEYOND_CHANCE = 2.5
"""This many more rows must agree than would if they were paired wrongly, to show anything."""
_MIN_CHANGED_COLUMNS = 3
"""`most_columns_changed` needs this many, as a swap or a derived column changes two at once."""
_COMPARED_COLUMNS = 32
_SINGLE_JOINS = 8
"""These limit how many of the most varied columns verify a join, and are tried as one."""
_STEADY = 0.8
"""A column that kept this share of its values must agree on rows that were rightly paired."""
_FOUND_BY_KEY = 0.25
"""An uncorroborated join must find this share of the rows on a key, and twice it otherwise."""
_MOSTLY_UNIQUE = 0.7
_BETTER_JOIN = 1.2
_FEWEST_COLUMNS, _TIMES_CHANCE = 3, 10

Counterparts = Sequence[tuple[ColumnProfile, ColumnProfile]]


@dataclass(frozen=True)
class Alignment:
    """Pairs sampled row `before[i]` with `after[i]`. It is empty if no rows could be paired."""

    before: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    after: Positions = field(default_factory=lambda: np.empty(0, np.intp))
    on: frozenset[str] = frozenset()
    """The columns of either snapshot that the rows were joined on."""
    corroborated: bool = False
    """Whether the paired rows agree in columns that they were not joined on."""
    most_columns_changed: bool = False
    """Whether most other columns changed on the paired rows, as daily figures do."""

    @property
    def is_steady(self) -> bool:
        """Whether the rows are the same and mostly unchanged, so that a change stands out."""
        return self.corroborated and not self.most_columns_changed


def value_overlap(old: ColumnProfile, new: ColumnProfile) -> float:
    """Return the share of rows that two columns could have in common, by their value counts."""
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
    compared = nlargest(_COMPARED_COLUMNS, usable, key=lambda pair: min(c.distinct for c in pair))
    steady = np.array(
        [old.distinct > 1 and value_overlap(old, new) > _STEADY for old, new in compared]
    )
    best, most = Alignment(), 0.0
    for olds, news, is_key in _joins(before, after, compared):
        rows = _join(combine([c.cells for c in olds]), combine([c.cells for c in news]))
        on = frozenset(column.name for column in olds + news)
        if len(rows[0]) < FEWEST_ROWS or without in on:
            continue
        others = np.array([old.name not in on for old, _ in compared], bool)
        excess, possible = _agreeing_rows(compared, *rows)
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
            informative = others & (possible >= BEYOND_CHANCE)
            changed = np.count_nonzero(informative & (excess < possible / 2))
            most_columns_changed = changed >= max(_MIN_CHANGED_COLUMNS, informative.sum() / 2)
            best, most = Alignment(*rows, on, corroborated, bool(most_columns_changed)), support
    return best


def _joins(
    before: SchemaSnapshot, after: SchemaSnapshot, compared: Counterparts
) -> Iterator[tuple[list[ColumnProfile], list[ColumnProfile], bool]]:
    """Yield the columns to join on, for each side, and whether they are a snapshot's key."""
    old, new = before.by_name, after.by_name
    keys = [(before.key, after.key), (before.key, before.key), (after.key, after.key)]
    for old_key, new_key in dict.fromkeys(keys):
        if old_key and new_key and old.keys() >= set(old_key) and new.keys() >= set(new_key):
            yield [old[name] for name in old_key], [new[name] for name in new_key], True
    for old_column, new_column in compared[:_SINGLE_JOINS]:
        if _tells_rows_apart(old_column, before) and _tells_rows_apart(new_column, after):
            yield [old_column], [new_column], False
    if len(compared) > 1:
        yield [pair[0] for pair in compared], [pair[1] for pair in compared], False


def _tells_rows_apart(column: ColumnProfile, snapshot: SchemaSnapshot) -> bool:
    """Whether a value that is unique among sampled rows is likely to be unique in the table."""
    return snapshot.rows == len(column.cells) or column.distinct >= _MOSTLY_UNIQUE * column.filled


def _join(before: Hashes, after: Hashes) -> tuple[Positions, Positions]:
    """Return the positions of the rows whose hash occurs exactly once on each side."""
    sides = []
    for hashes in (before, after):
        _, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
        sides.append(rows[counts == 1])
    _, i, j = np.intersect1d(before[sides[0]], after[sides[1]], True, return_indices=True)
    return sides[0][i], sides[1][j]


def _beyond_chance(joined: int, olds: list[ColumnProfile], news: list[ColumnProfile]) -> bool:
    """Whether a join on every column found far more rows than either side has duplicates."""
    sides = (combine([column.cells for column in columns]) for columns in (olds, news))
    duplicates = sum(len(rows) - count_distinct(rows) for rows in sides)
    return len(olds) >= _FEWEST_COLUMNS and joined >= _TIMES_CHANCE * (duplicates + 1)


def _agreeing_rows(
    compared: Counterparts, before: Positions, after: Positions
) -> tuple[Floats, Floats]:
    """Return, for each column, how many more rows agree than by chance, and how many could."""
    old = np.array([column.cells[before] for column, _ in compared]).reshape(-1, len(before))
    new = np.array([column.cells[after] for _, column in compared]).reshape(-1, len(after))
    agreeing = (old == new).sum(axis=1)
    by_chance = np.mean([(old == np.roll(new, n, axis=1)).sum(axis=1) for n in (1, 2)], axis=0)
    return np.maximum(agreeing - by_chance, 0), len(before) - by_chance
