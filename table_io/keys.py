"""Search for a key, and find duplicate keys exactly without holding every key in memory.

A first pass keeps an 8-byte hash of each key. Only if hashes repeat does a second compare the keys
behind them, so a collision costs a little time and never gives a wrong result.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import comparable, decimal_text, without_minus_zero
from table_io.hashes import Hashes, hash_values, mix
from table_io.table import Table

ROW = "row"

_BUCKETS = 1 << 24
_Column = TypeVar("_Column")


def search_key(
    candidates: Sequence[_Column],
    row_hashes: Callable[[list[_Column]], Hashes],
    unique_share: float = 1,
    min_gain: float = 1,
) -> list[_Column]:
    """Add candidates to a key in their order, until it tells `unique_share` of the rows apart.

    A candidate is passed over unless it multiplies the number of distinct keys by `min_gain`.
    The result may fall short of that share, where the candidates run out.
    """
    key: list[_Column] = []
    distinct = 1
    for candidate in candidates:
        hashes = row_hashes([*key, candidate])
        with_candidate = count_distinct(hashes)
        if with_candidate >= unique_share * len(hashes):
            return [*key, candidate]
        if with_candidate > distinct and with_candidate >= min_gain * distinct:
            key, distinct = [*key, candidate], with_candidate
    return key


def count_distinct(hashes: Hashes) -> int:
    return int(np.count_nonzero(np.diff(np.sort(hashes)))) + bool(len(hashes))


def complete_rows(table: Table, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Yield the rows that have a value in each column: `ROW`, then the columns named "0", "1"..."""
    start = 0
    for batch in table.batches(list(dict.fromkeys(columns))):
        arrays = {str(n): without_minus_zero(comparable(batch[c])) for n, c in enumerate(columns)}
        rows = pa.record_batch({ROW: np.arange(start, start + batch.num_rows)} | arrays).drop_null()
        start += batch.num_rows
        if rows.num_rows:
            yield rows


def key_hashes(keys: pa.RecordBatch) -> Hashes:
    """Return a hash for each row that has a value in every column."""
    keys = pa.RecordBatch.from_arrays([*map(comparable, keys.columns)], keys.schema.names)
    keys = keys.drop_null()
    hashes = np.zeros(keys.num_rows, np.uint64)
    for values in keys.columns if keys.num_rows else ():
        if values.type in (pa.bool_(), pa.date32()):
            values = values.cast(pa.int32())
        elif pa.types.is_decimal(values.type):
            values = decimal_text(values)
        elif not pa.types.is_primitive(values.type):
            values = values.cast(pa.large_binary())
        hashes = mix(hashes + hash_values(values))
    return hashes


def duplicate_keys(
    table: Table, key: Sequence[str], hashes: list[Hashes] | None = None
) -> pa.Table:
    """Return a row for each repeated key: its values by position, its `count` and `last` row.

    A caller that has read the table already passes every batch's `key_hashes`, which saves the
    first pass. That list is emptied, to free its memory.
    """
    if hashes is None:
        hashes = [key_hashes(rows.drop_columns(ROW)) for rows in complete_rows(table, key)]
    repeated = _repeated(hashes)
    if not len(repeated):
        return pa.table(dict.fromkeys(("count", "last"), pa.array([], pa.int64())))
    is_suspect = np.zeros(_BUCKETS, bool)
    is_suspect[repeated % _BUCKETS] = True
    candidates = pa.Table.from_batches(
        rows.filter(is_suspect[key_hashes(rows.drop_columns(ROW)) % _BUCKETS])
        for rows in complete_rows(table, key)
    )
    parts = candidates.column_names[1:]
    groups = candidates.group_by(parts).aggregate([(ROW, "count"), (ROW, "max")])
    groups = groups.rename_columns([*parts, "count", "last"])
    return groups.filter(pc.greater(groups["count"], 1))


def _repeated(batches: list[Hashes]) -> Hashes:
    pa.default_memory_pool().release_unused()  # Arrow keeps what decoding freed, and this needs it.
    hashes = np.empty(end := sum(map(len, batches)), np.uint64)
    while batches:  # one at a time, so that they are never held twice
        batch = batches.pop()
        hashes[end - len(batch) : end] = batch
        end -= len(batch)
    hashes.sort()
    return np.compress(hashes[1:] == hashes[:-1], hashes[1:])
