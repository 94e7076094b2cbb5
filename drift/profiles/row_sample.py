"""Sample rows by their content, so that snapshots taken at different times have the same ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from drift.profiles.chunks import Encoded, as_floats, is_number, take_truncated
from drift.snapshot import Floats, Positions
from table_io import Hashes, mix, search_key, shapes_of

ROWS_BY_KEY = 192
ROWS_BY_VALUE = 128
NEARLY_UNIQUE = 0.95
_ROWS_COUNTED = 4096
"""Up to this many different rows are counted exactly, and more to about one in a hundred."""
_KEY_GAIN = 1.2
"""A column joins a composite key only if it tells this many times as many rows apart."""


def combine(columns: Sequence[Hashes]) -> Hashes:
    """Return one hash for each row of several columns, whatever their order."""
    total = columns[0].copy()
    for cells in columns[1:]:
        total += cells
    return mix(total)


def sampling_key(chunk: Sequence[Encoded]) -> list[int]:
    """The columns that best tell rows apart: text and dates before numbers, left to right.

    Numbers come last because they are what gets revised, rescaled or reassigned.
    """
    enough = NEARLY_UNIQUE * len(chunk[0].cells)
    order = sorted(range(len(chunk)), key=lambda i: _unsteadiness(chunk[i]))
    for i in order:
        if _unsteadiness(chunk[i]) == 0 and len(chunk[i].values) >= enough:
            return [i]
    key = search_key(
        order, lambda some: combine([chunk[i].cells for i in some]), NEARLY_UNIQUE, _KEY_GAIN
    )
    return key or [0]


def _unsteadiness(column: Encoded) -> int:
    if is_number(column.values.type):
        numbers = as_floats(column.values)
        return 1 if np.array_equal(numbers, np.round(numbers)) else 2
    return 3 if pa.types.is_large_binary(column.values.type) else 0


class RowSample:
    """Keeps the rows with the smallest key hashes, then those with the smallest value hashes.

    The second set needs no key, so it still coincides where two snapshots took different keys or
    the key was rewritten. A table that fits is kept whole.
    """

    def __init__(self, key: Sequence[int], shapes: Sequence[int], depth: int) -> None:
        """`shapes` are the geometry columns. `depth` times as many rows are kept as usual."""
        self._key, self._depth = key, depth
        self.boxes: dict[int, Floats] = {i: np.empty((0, 4)) for i in shapes}
        self._ranks = np.empty((3, 0), np.uint64)
        self.columns: list[pa.Array] = []

    def add(self, chunk: Sequence[Encoded], row_hashes: Hashes) -> None:
        # Less one, a null's 0 wraps round to the largest hash.
        smallest = chunk[0].cells - np.uint64(1)
        for column in chunk[1:]:
            np.minimum(smallest, column.cells - np.uint64(1), out=smallest)
        ranks = np.stack([combine([chunk[i].cells for i in self._key]), smallest, row_hashes])
        chosen = _choose(ranks, self._depth)
        columns = [take_truncated(column.array, chosen) for column in chunk]
        ranks = ranks[:, chosen]
        for i, kept in self.boxes.items():
            self.boxes[i] = np.vstack([kept, boxes_of(chunk[i].array.take(chosen))])
        if self.columns:
            ranks = np.hstack([self._ranks, ranks])
            chosen = _choose(ranks, self._depth)
            both = zip(self.columns, columns, strict=True)
            columns, ranks = [pa.concat_arrays(b).take(chosen) for b in both], ranks[:, chosen]
            self.boxes = {i: kept[chosen] for i, kept in self.boxes.items()}
        self.columns, self._ranks = columns, ranks


class DistinctRows:
    """Estimates the number of distinct rows from how often those with the smallest hashes occur."""

    def __init__(self) -> None:
        self._smallest = np.empty(0, np.uint64)
        self._counts: NDArray[Any] = np.empty(0)

    def add(self, rows: Hashes) -> None:
        if len(self._smallest) == _ROWS_COUNTED:
            rows = rows[rows <= self._smallest[-1]]
        hashes, place = np.unique(np.concatenate([self._smallest, rows]), return_inverse=True)
        counts = np.bincount(place, np.concatenate([self._counts, np.ones(len(rows))]))
        self._smallest, self._counts = hashes[:_ROWS_COUNTED], counts[:_ROWS_COUNTED]

    def among(self, rows: int) -> int:
        return round(rows / self._counts.mean()) if rows else 0


def boxes_of(wkb: pa.Array) -> Floats:
    """Return each shape's bounding box, or NaN where there is no shape."""
    import shapely  # Slow to import, and most tables have no geometry.

    if not pa.types.is_large_binary(wkb.type):
        return np.full((len(wkb), 4), np.nan)
    bounds: Floats = shapely.bounds(shapes_of(wkb))
    return np.where(np.isfinite(bounds), bounds, np.nan)


def _choose(ranks: Hashes, depth: int) -> Positions:
    by_key, by_value, by_row = ranks
    room = depth * (ROWS_BY_KEY + ROWS_BY_VALUE)
    wanted = [
        _one_each(by_key, by_row, depth * ROWS_BY_KEY),
        _one_each(by_value, by_key, depth * ROWS_BY_VALUE),
    ]
    # Room that is left goes to further rows, which is what keeps a small table whole.
    spare = np.argpartition(by_row, room)[:room] if len(by_row) > room else np.arange(len(by_row))
    queue = np.concatenate([*wanted, spare[np.argsort(by_row[spare])]])
    first_seen = np.sort(np.unique(queue, return_index=True)[1])
    chosen: Positions = queue[first_seen[:room]]
    return chosen


def _one_each(rank: Hashes, tie_break: Hashes, count: int) -> Positions:
    """Return one row for each of the `count` smallest ranks."""
    rows = np.flatnonzero(rank <= smallest_distinct(rank, count).max(initial=0))
    rows = rows[np.lexsort((tie_break[rows], rank[rows]))]
    return rows[np.unique(rank[rows], return_index=True)[1]]


def smallest_distinct(hashes: Hashes, count: int) -> Hashes:
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])[:count]
