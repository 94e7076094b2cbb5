"""Find repeated keys exactly, without holding them.

A first pass keeps an 8-byte hash of each key. Only if hashes repeat does a second compare the keys
behind them, so a collision costs a little time and never gives a finding.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.violations import MAX_EXAMPLES, Violation, example
from ridescore_core import counted
from table_io import Hashes, Table, comparable, hash_values, mix, without_minus_zero

ROW = "row"

_BUCKETS = 1 << 24


def is_comparable(table: Table, column: str) -> bool:
    """Whether the table has the column, and of a kind whose values can be told apart."""
    return column in table.schema.names and table.type_of(column) is not None


def complete_rows(table: Table, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The rows that have a value in each column: `ROW`, then the columns named by position."""
    start = 0
    for batch in table.batches(list(dict.fromkeys(columns))):
        arrays = {str(n): without_minus_zero(comparable(batch[c])) for n, c in enumerate(columns)}
        rows = pa.record_batch({ROW: np.arange(start, start + batch.num_rows)} | arrays).drop_null()
        start += batch.num_rows
        if rows.num_rows:
            yield rows


def key_hashes(keys: pa.RecordBatch) -> Hashes:
    """One for each row that has a value in every column."""
    keys = pa.RecordBatch.from_arrays([*map(comparable, keys.columns)], keys.schema.names)
    keys = keys.drop_null()
    hashes = np.zeros(keys.num_rows, np.uint64)
    for values in keys.columns if keys.num_rows else ():
        if values.type in (pa.bool_(), pa.date32()):
            values = values.cast(pa.int32())
        elif not (pa.types.is_primitive(values.type) or pa.types.is_decimal(values.type)):
            values = values.cast(pa.large_binary())
        hashes = mix(hashes + hash_values(values))
    return hashes


def key_violations(key: Sequence[str], table: Table, hashes: list[Hashes]) -> Iterator[Violation]:
    """`hashes` are the `key_hashes` of every batch. The list is emptied, to free its memory."""
    repeated = _repeated(hashes)
    if not len(repeated):
        return
    is_suspect = np.zeros(_BUCKETS, bool)
    is_suspect[repeated % _BUCKETS] = True
    candidates = pa.Table.from_batches(
        rows.filter(is_suspect[key_hashes(rows.drop_columns(ROW)) % _BUCKETS])
        for rows in complete_rows(table, key)
    )
    parts = candidates.column_names[1:]
    groups = candidates.group_by(parts).aggregate([(ROW, "count"), (ROW, "max")])
    repeats = groups.filter(pc.greater(groups[f"{ROW}_count"], 1))
    if not repeats.num_rows:
        return
    first = repeats.take(pc.bottom_k_unstable(repeats[f"{ROW}_max"], MAX_EXAMPLES))
    examples = []
    for i in range(first.num_rows):
        values = [first[part][i] for part in parts]
        row = first[f"{ROW}_max"][i].as_py()
        examples.append(example(row, dict(zip(key, values, strict=True)), values))
    rows, names = pc.sum(repeats[f"{ROW}_count"]).as_py(), ", ".join(key)
    message = f"{names}: {counted(rows, 'row')} share {counted(repeats.num_rows, 'duplicate key')}"
    yield Violation("key", names, rows, examples, message)


def _repeated(batches: list[Hashes]) -> Hashes:
    pa.default_memory_pool().release_unused()  # Arrow keeps what decoding freed, and this needs it.
    hashes = np.empty(end := sum(map(len, batches)), np.uint64)
    while batches:  # one at a time, so that they are never held twice
        batch = batches.pop()
        hashes[end - len(batch) : end] = batch
        end -= len(batch)
    hashes.sort()
    return np.compress(hashes[1:] == hashes[:-1], hashes[1:])
