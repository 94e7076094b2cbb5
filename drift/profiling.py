"""Take a snapshot of a table in one pass."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from drift.profiles.chunks import Encoded, encoded_chunks, is_number
from drift.profiles.columns import ColumnTally
from drift.profiles.row_sample import (
    NEARLY_UNIQUE,
    DistinctRows,
    RowSample,
    combine,
    count_distinct,
    infer_key,
    smallest_distinct,
)
from drift.snapshot import Provenance, SchemaSnapshot
from table_io.arrow_types import decoded_type
from table_io.hashes import hash_texts, mix
from table_io.table import Table

ROW_HASHES = 32

_Shape = tuple[str, str, str | None] | tuple[str, str, str | None, str]
"""A column's name, type and CRS, and its type in a database if it comes from one."""


def take_snapshot(
    table: Table, key: Sequence[str], provenance: Provenance, depth: int = 1
) -> SchemaSnapshot:
    """`key` is the declared key, in any letter case. If it is empty or absent, one is inferred.

    A snapshot that will not be stored can afford `depth` times as many sampled rows.
    """
    names = table.schema.names
    shape = [_shape_of(table, field) for field in table.schema]
    if not names:
        return SchemaSnapshot(0, (), (), table.exact_types, _digest(shape, 0), (), provenance)

    chunks = encoded_chunks(table)
    first = next(chunks)
    declared = _positions(key, names)
    key_columns = declared or infer_key(first)
    unnumbered = [i for i, column in enumerate(first) if not _is_serial(column)]
    unnumbered = unnumbered or list(range(len(names)))
    # Row numbers get reassigned, so they are a row's content only where nothing else is.
    content_columns = unnumbered if _tell_rows_apart(first, unnumbered) else range(len(names))
    chunks = chain([first], chunks)
    del first

    tallies = [ColumnTally(*column) for column in shape]
    sample = RowSample(key_columns, [names.index(name) for name in table.geometry], depth)
    whole_rows, unnumbered_rows = DistinctRows(), DistinctRows()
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
        whole_rows.add(mix(named))
        unnumbered_rows.add(combine([chunk[i].cells for i in unnumbered]))
        rows += len(named)
        total += int(mix(named).sum())

    hidden = key_columns if declared or len(key_columns) == 1 else []
    return SchemaSnapshot(
        rows=rows,
        columns=tuple(
            tally.profile(sample.columns[i], sample.boxes.get(i), i in hidden)
            for i, tally in enumerate(tallies)
        ),
        key=tuple(names[i] for i in key_columns),
        exact_types=table.exact_types,
        digest=_digest(shape, total % 2**64),
        row_hashes=tuple(f"{row:016x}" for row in smallest.tolist()),
        provenance=provenance,
        distinct_rows=(whole_rows.among(rows), unnumbered_rows.among(rows)),
    )


def _shape_of(table: Table, field: pa.Field) -> _Shape:
    """A type that the grammar would widen or lump goes by Arrow's name, as it does when stored."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    name = table.type_of(field.name)
    widened = is_number(kind) and decoded_type(kind) != kind
    exact = str(field.type) if widened or name in (None, "decimal", "time", "json") else str(name)
    shape = field.name, exact, table.geometry.get(field.name)
    declared = (field.metadata or {}).get(b"declared")
    return (*shape, declared.decode()) if declared else shape


def _positions(key: Sequence[str], names: list[str]) -> list[int]:
    """Where the key's columns are; none unless all are there."""
    folded = {name.casefold(): i for i, name in enumerate(names)}
    found = [names.index(part) if part in names else folded.get(part.casefold()) for part in key]
    return [] if None in found else [i for i in found if i is not None]


def _tell_rows_apart(chunk: Sequence[Encoded], columns: Sequence[int]) -> bool:
    content = combine([chunk[i].cells for i in columns])
    return count_distinct(content) >= NEARLY_UNIQUE * len(content)


def _is_serial(column: Encoded) -> bool:
    rows = len(column.cells)
    if not is_number(column.values.type) or not 1 < rows == len(column.values):
        return False
    gaps = np.diff(np.sort(column.values.to_numpy()))
    return bool(np.mean(gaps == 1) > 0.5)


def _digest(shape: Sequence[_Shape], values: int) -> str:
    return hashlib.sha256(json.dumps([sorted(shape), values]).encode()).hexdigest()
