"""Find repeated keys exactly, without holding them.

A first pass keeps an 8-byte hash of each key. Only if hashes repeat does a second compare the keys
behind them, so a collision costs a little time and never gives a finding.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from asset_checks.findings import MAX_EXAMPLES, Finding, example
from asset_checks.text import counted
from asset_checks.values import ROW, complete_rows, is_comparable
from descriptions.table import Table

_Hashes = NDArray[np.uint64]
_ODD = np.uint64(0xD6E8FEB86659FD93)
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], np.uint64)
_HASHED_BYTES = 512
_BUCKETS = 1 << 24


def key_findings(key: Sequence[str], table: Table) -> Iterator[Finding]:
    if not key or not all(is_comparable(table, name) for name in key):
        return  # the columns or types check says why
    repeated = _repeated([_hashes(rows) for rows in complete_rows(table, key)])
    if not len(repeated):
        return
    is_suspect = np.zeros(_BUCKETS, bool)
    is_suspect[repeated % _BUCKETS] = True
    candidates = pa.Table.from_batches(
        rows.filter(is_suspect[_hashes(rows) % _BUCKETS]) for rows in complete_rows(table, key)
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
    yield Finding("key", names, rows, examples, message)


def _repeated(batches: list[_Hashes]) -> _Hashes:
    hashes = np.concatenate([np.empty(0, np.uint64), *batches])
    batches.clear()
    hashes.sort()
    return np.compress(hashes[1:] == hashes[:-1], hashes[1:])


def _hashes(rows: pa.RecordBatch) -> _Hashes:
    hashes = np.zeros(rows.num_rows, np.uint64)
    for values in rows.columns[1:]:
        hashes = _scrambled(hashes + _hash_values(values))
    return hashes


def _hash_values(values: pa.Array) -> _Hashes:
    if pa.types.is_primitive(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        return np.asarray(numbers.view(f"u{numbers.itemsize}"), np.uint64)
    values = values.cast(pa.large_binary())
    _, offsets, data = values.buffers()
    ends = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    padded = b"".join([data[ends[0] : ends[-1]], bytes(_HASHED_BYTES + 8)])
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    starts, lengths = ends[:-1] - ends[0], np.diff(ends)
    hashes = lengths.astype(np.uint64)
    for at in range(0, min(lengths.max(), _HASHED_BYTES), 8):
        words = word_at[starts + at] & _FIRST_BYTES[np.clip(lengths - at, 0, 8)]
        # Past a value's end this adds zero, so its hash does not depend on its neighbours.
        hashes += _scrambled(words * np.uint64(2 * at + 1))
    return hashes


def _scrambled(words: _Hashes) -> _Hashes:
    words = (words ^ (words >> np.uint64(32))) * _ODD
    return words ^ (words >> np.uint64(32))
