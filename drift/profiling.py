"""Take a snapshot of a table in one pass."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain

import numpy as np

from drift.profiles.chunks import Encoded, encoded_chunks, is_number
from drift.profiles.columns import ColumnTally
from drift.profiles.row_sample import (
    NEARLY_UNIQUE,
    RowSample,
    combine,
    count_distinct,
    infer_key,
    smallest_distinct,
)
from drift.snapshot import Provenance, SchemaSnapshot
from table_io.hashes import hash_texts, mix
from table_io.table import Table

ROW_HASHES = 32


def take_snapshot(table: Table, key: Sequence[str], provenance: Provenance) -> SchemaSnapshot:
    """`key` is the declared key, in any letter case. If it is empty or absent, one is inferred."""
    names = table.schema.names
    shape = [
        (f.name, table.type_of(f.name) or str(f.type), table.geometry.get(f.name))
        for f in table.schema
    ]
    if not names:
        return SchemaSnapshot(0, (), (), table.exact_types, _digest(shape, 0), (), provenance)

    chunks = encoded_chunks(table)
    first = next(chunks)
    declared = _positions(key, names)
    key_columns = declared or infer_key(first)
    content_columns = _without_serials(first)
    chunks = chain([first], chunks)
    del first

    tallies = [ColumnTally(*column) for column in shape]
    sample = RowSample(key_columns)
    weights = hash_texts(names) | np.uint64(1)
    rows, total, smallest = 0, 0, np.empty(0, np.uint64)
    for chunk in chunks:
        named = np.zeros(len(chunk[0].cells), np.uint64)
        for tally, column, weight in zip(tallies, chunk, weights, strict=True):
            tally.add(column)
            named += column.cells * weight
        content = combine([chunk[i].cells for i in content_columns])
        sample.add(chunk, content)
        smallest = smallest_distinct(np.concatenate([smallest, content]), ROW_HASHES)
        rows += len(named)
        total += int(mix(named).sum())

    hidden = key_columns if declared or len(key_columns) == 1 else []
    return SchemaSnapshot(
        rows=rows,
        columns=tuple(t.profile(sample.columns[i], i in hidden) for i, t in enumerate(tallies)),
        key=tuple(names[i] for i in key_columns),
        exact_types=table.exact_types,
        digest=_digest(shape, total % 2**64),
        row_hashes=tuple(f"{row:016x}" for row in smallest.tolist()),
        provenance=provenance,
    )


def _positions(key: Sequence[str], names: list[str]) -> list[int]:
    """Where the key's columns are; none unless all are there."""
    folded = {name.casefold(): i for i, name in enumerate(names)}
    found = [names.index(part) if part in names else folded.get(part.casefold()) for part in key]
    return [] if None in found else [i for i in found if i is not None]


def _without_serials(chunk: Sequence[Encoded]) -> list[int]:
    """The columns that are a row's content: row numbers get reassigned, so they are left out."""
    rest = [i for i, column in enumerate(chunk) if not _is_serial(column)]
    if 0 < len(rest) < len(chunk):
        content = combine([chunk[i].cells for i in rest])
        if count_distinct(content) >= NEARLY_UNIQUE * len(content):
            return rest
    return list(range(len(chunk)))


def _is_serial(column: Encoded) -> bool:
    rows = len(column.cells)
    if not is_number(column.values.type) or not 1 < rows == len(column.values):
        return False
    gaps = np.diff(np.sort(column.values.to_numpy()))
    return bool(np.mean(gaps == 1) > 0.5)


def _digest(shape: Sequence[tuple[str, str, str | None]], values: int) -> str:
    return hashlib.sha256(json.dumps([sorted(shape), values]).encode()).hexdigest()
