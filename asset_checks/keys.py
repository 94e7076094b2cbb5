"""Find repeated keys exactly, without holding them.

A first pass keeps an 8-byte hash of each key. Only if hashes repeat does a second compare the keys
behind them, so a collision costs a little time and never gives a finding.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asset_checks.disagreements import MAX_EXAMPLES, Disagreement, example
from asset_checks.values import ROW, complete_rows, is_comparable
from table_io.hashes import Hashes, hash_values, mix
from table_io.plurals import counted
from table_io.table import Table

_BUCKETS = 1 << 24


def key_disagreements(key: Sequence[str], table: Table) -> Iterator[Disagreement]:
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
    yield Disagreement("key", names, rows, examples, message)


def _repeated(batches: list[Hashes]) -> Hashes:
    hashes = np.concatenate([np.empty(0, np.uint64), *batches])
    batches.clear()
    hashes.sort()
    return np.compress(hashes[1:] == hashes[:-1], hashes[1:])


def _hashes(rows: pa.RecordBatch) -> Hashes:
    hashes = np.zeros(rows.num_rows, np.uint64)
    for values in rows.columns[1:]:
        if values.type in (pa.bool_(), pa.date32()):
            values = values.cast(pa.int32())
        elif not (pa.types.is_primitive(values.type) or pa.types.is_decimal(values.type)):
            values = values.cast(pa.large_binary())
        hashes = mix(hashes + hash_values(values))
    return hashes
