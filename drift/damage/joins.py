"""Find each row of one version in the other, even where damage changed its key."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drift.damage.cells import ColumnVersions, hashes_of
from drift.damage.rows import commonest
from drift.snapshot import Positions
from table_io import Hashes, count_distinct, mix

FEWEST_MATCHES = 3
_PLENTY = 0.2
"""The share of rows that must match apart from one column, for that column to have changed."""
_CLEARLY = 0.8
"""Moved dates must leave less than this share of the differences that unmoved ones leave."""
_DAY = 86_400


class Joins:
    """Pairs rows in several joins, each on the rows that those before it left over."""

    def __init__(self, columns: Mapping[str, ColumnVersions], *sizes: int) -> None:
        self._columns, self._sizes = columns, sizes
        self._left = [np.arange(size) for size in sizes]
        self.pairs = [np.empty(0, np.intp), np.empty(0, np.intp)]
        self._cells = {
            name: [mix(cells.hashes + np.uint64(n)) for cells in (column.old, column.new)]
            for n, (name, column) in enumerate(columns.items())
            # A stamp that is the same on every row would keep all rows from being equal.
            if count_distinct(column.old.hashes) > 1
        }
        self._whole = self._hashes(list(self._cells))

    def join_all(self, key: list[str], is_declared: bool) -> None:
        """Pair equal rows, then rows with one key, then rows that differ in one column alone."""
        key = [name for name in key if name in self._cells]
        self._join_moved_dates(key or list(self._cells))
        self._join(self._whole)
        for name in key:
            plenty = _PLENTY * max(self._sizes[0], 2 * len(self._left[0]))
            self._join_without(name, plenty, repeats=False)
        self._join(keys := self._hashes(key) if key else self._whole)
        for name in key if is_declared else self._cells:
            self._join_without(name, _PLENTY * self._unpaired, repeats=name not in key)
        for name in key or self._cells:
            for texts in self._as_if_spoiled(name):
                sides = zip(keys, self._cells[name], texts, strict=True)
                hashes = [row - cells + hashes_of(text) for row, cells, text in sides]
                self._join(hashes, max(_PLENTY * self._unpaired, FEWEST_MATCHES))

    @property
    def _unpaired(self) -> int:
        return min(map(len, self._left))

    def _as_if_spoiled(self, name: str) -> Iterator[list[pa.Array]]:
        """Yield both versions of a text without leading zeros, without accents, and cut short."""
        texts = self._columns[name].values
        if self._unpaired >= FEWEST_MATCHES and pa.types.is_large_string(texts[0].type):
            texts = [each.cast(pa.large_string()) for each in texts]  # It may be retyped.
            yield [pc.ascii_ltrim(each, "0") for each in texts]
            yield [pc.replace_substring_regex(each, r"[^\x00-\x7f]|\?", "") for each in texts]
            if self._unpaired:
                length = commonest(pc.utf8_length(texts[1].take(self._left[1]).fill_null("")))
                yield [pc.utf8_slice_codeunits(texts[0], 0, int(length)), texts[1]]

    def _join_moved_dates(self, key: list[str]) -> None:
        """Join on the key with its dates moved by one time, if the rows then clearly agree more."""
        dates = [name for name in key if self._columns[name].kind == "date"]
        if not (dates and self._unpaired):
            return
        times = [
            [np.nan_to_num(np.round(cells.numbers * _DAY)) for cells in (column.old, column.new)]
            for column in map(self._columns.__getitem__, dates)
        ]
        others = [name for name in self._cells if self._columns[name].kind != "date"]

        def moved(seconds: float) -> list[Hashes]:
            hashes = self._hashes([name for name in key if name not in dates])
            for old, new in times:
                sides = zip(hashes, (old + seconds, new + 0.0), strict=True)
                hashes = [mix(rest + each.view(np.uint64)) for rest, each in sides]
            return hashes

        def agreeing(seconds: float) -> list[int]:
            """Return the number of rows that are found, and that then agree in each column."""
            old, new = self._matches(moved(seconds))
            sides = (self._cells[name] for name in others if name not in key)
            return [len(old), *(int(np.sum(was[old] == now[new])) for was, now in sides)]

        def differences(seconds: float) -> int:
            return sum(self._unpaired - count for count in agreeing(seconds))

        if (unmoved := differences(0)) <= _PLENTY * self._unpaired:
            return
        # The move may be a day, that of rows which need no date to be found, or the least of all.
        (old, new), found = times[0], self._matches(self._hashes(others), repeats=False)
        known = np.unique(old)
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, new)]
        moves = new[found[1]] - old[found[0]], new - nearest
        best = min(
            [*(commonest(each) for each in moves if len(each)), _DAY, -_DAY], key=differences
        )
        # With no column that agrees, these are other periods and not the same rows.
        found_rows, *agreed = agreeing(best)
        is_same = max(agreed, default=found_rows) >= self._unpaired / 2
        if is_same and differences(best) < min(_CLEARLY * unmoved, unmoved - self._unpaired / 2):
            self._join(moved(best))

    def _hashes(self, names: Sequence[str]) -> list[Hashes]:
        return [
            sum((self._cells[name][side] for name in names), np.zeros(size, np.uint64))
            for side, size in enumerate(self._sizes)
        ]

    def _join_without(self, name: str, fewest: float, repeats: bool) -> None:
        if len(self._cells) > 1 and self._unpaired >= max(fewest, 1):
            sides = zip(self._whole, self._cells[name], strict=True)
            self._join([row - cells for row, cells in sides], fewest, repeats)

    def _join(self, hashes: list[Hashes], fewest: float = 0, repeats: bool = True) -> None:
        found = self._matches(hashes, repeats)
        for side, rows in enumerate(found if len(found[0]) >= fewest else ()):
            self.pairs[side] = np.append(self.pairs[side], rows)
            self._left[side] = np.setdiff1d(self._left[side], rows, assume_unique=True)

    def _matches(self, hashes: list[Hashes], repeats: bool = True) -> list[Positions]:
        """Return the positions on each side of the left-over rows that have equal hashes."""
        sides = [_numbered(*side, repeats) for side in zip(hashes, self._left, strict=True)]
        _, *found = np.intersect1d(sides[0][0], sides[1][0], True, return_indices=True)
        return [rows[places] for (_, rows), places in zip(sides, found, strict=True)]


def _numbered(hashes: Hashes, rows: Positions, repeats: bool) -> tuple[Hashes, Positions]:
    """Return these rows' distinct hashes, and the rows. Repeats are numbered, or else left out."""
    rows = rows[np.argsort(hashes[rows], kind="stable")]
    ordered = hashes[rows]
    first, end = (np.searchsorted(ordered, ordered, side) for side in ("left", "right"))
    numbered = ordered + (np.arange(len(rows)) - first).astype(np.uint64)
    return (numbered, rows) if repeats else (numbered[end - first == 1], rows[end - first == 1])
