"""Draw the same rows from two versions of a table, within a fixed number of cells.

A table that fits is taken whole. Where an exact diff is at hand, the rows that differ are drawn
more densely than the rest, so that a change to a few rows in a million is still seen.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import default_rng

from drift.damage.cells import StoredColumn, hashes_of, stored_column
from drift.profiles.chunks import bounded_chunks, simplified
from drift.snapshot import Floats
from table_io import Hashes, Table, mix

MAX_CELLS = 1_000_000
MAX_ROWS, MIN_ROWS = 100_000, 2_000
"""Each version gives about this many cells and rows, unless that would leave too few rows."""
_OVERRUN = 4
"""Rows with one key are drawn together, so a sample stops at this many times its room."""

Draw = Callable[[pa.RecordBatch], Floats]
"""Returns the number of rows that each row stands for, or 0 if it is not drawn."""


class Sample(NamedTuple):
    columns: dict[str, StoredColumn]
    weights: Floats


def room_for(columns: int) -> int:
    """Return the number of rows that a sample of so many columns may have."""
    return int(np.clip(MAX_CELLS // columns, MIN_ROWS, MAX_ROWS))


def draw_by(columns: Sequence[str], size: int, room: int, differing: Table | None) -> Draw:
    """Return a draw of `room` rows in `size` that goes by these columns, or else by chance."""
    if size <= room:
        return lambda batch: np.ones(len(batch))
    weight = size / room
    if not columns:
        return lambda batch: np.where(default_rng(0).random(len(batch)) * weight < 1, weight, 0)

    def ranks(batch: pa.RecordBatch) -> Floats:
        cells = [hashes_of(simplified(pa.chunked_array([batch[name]]))) for name in columns]
        return row_hashes(cells) / 2**64

    dense, dense_weight = np.empty(0), 1.0
    if differing and set(columns) <= set(differing.schema.names):
        dense = np.unique(np.concatenate([dense, *map(ranks, differing.batches(columns))]))
    if len(dense):
        weight, dense_weight = 2 * weight, float(np.clip(2 * len(dense) / room, 1, 2 * weight))
        dense = dense[dense * dense_weight < 1]

    def draw(batch: pa.RecordBatch) -> Floats:
        rank = ranks(batch)
        is_dense = pc.is_in(rank, pa.array(dense)).to_numpy(zero_copy_only=False)
        return np.where(is_dense, dense_weight, weight * (rank * weight < 1))

    return draw


def sample_of(table: Table, shapes: Collection[str], draw: Draw, room: int) -> Sample:
    """Read the table once, and return the rows that are drawn."""
    weights = [np.empty(0)]

    def drawn(_: object) -> Iterator[pa.RecordBatch]:
        left = _OVERRUN * room
        for batch in table.batches():
            each = draw(batch)
            rows = np.flatnonzero(each)[:left]
            weights.append(each[rows])
            left -= len(rows)
            yield batch if len(rows) == len(batch) else batch.take(rows)

    names = table.schema.names
    chunks = [
        [stored_column(simplified(chunk[name]), name in shapes) for name in names]
        for chunk in bounded_chunks(table.with_parts([drawn]))
    ]
    columns = map(StoredColumn.joined, zip(*chunks, strict=True))
    return Sample(dict(zip(names, columns, strict=True)), np.concatenate(weights))


def row_hashes(columns: Sequence[Hashes]) -> Hashes:
    """Return one hash for each row of one or more columns."""
    total = np.zeros(len(columns[0]), np.uint64)
    for cells in columns:
        total = mix(total + cells)
    return total
