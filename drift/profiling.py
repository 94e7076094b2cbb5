"""Take a snapshot of a table in one pass."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain

import numpy as np

from drift.profiles.chunks import Encoded, as_floats, encoded_chunks, is_number
from drift.profiles.columns import ColumnTally
from drift.profiles.row_sample import (
    NEARLY_UNIQUE,
    DistinctRows,
    RowSample,
    combine,
    sampling_key,
    smallest_distinct,
)
from drift.profiles.value_formats import FORMATTED_NUMBER
from drift.snapshot import ColumnProfile, Provenance, SchemaSnapshot
from table_io import Table, count_distinct, hash_texts, mix

ROW_HASHES = 32


def take_snapshot(
    table: Table, key: Sequence[str], provenance: Provenance, depth: int = 1
) -> SchemaSnapshot:
    """Profile the table. `key` may be in any letter case, and is inferred if empty or not found.

    A snapshot that will not be stored can afford `depth` times as many sampled rows.
    """
    names = table.schema.names
    if not names:
        return SchemaSnapshot(0, (), (), table.exact_types, _digest((), 0), (), provenance)

    chunks = encoded_chunks(table)
    first = next(chunks)
    declared = [names.index(name) for name in resolved_key(key, names)]
    key_columns = declared or sampling_key(first)
    unnumbered = [i for i, column in enumerate(first) if not _is_serial(column)]
    unnumbered = unnumbered or list(range(len(names)))
    # Row numbers get reassigned, so they are a row's content only where nothing else is.
    content_columns = unnumbered if _tell_rows_apart(first, unnumbered) else range(len(names))
    chunks = chain([first], chunks)
    del first

    tallies = [ColumnTally(field, table) for field in table.schema]
    unnamed = [i for i in unnumbered if [i] != declared] or unnumbered
    sample = RowSample(key_columns, [names.index(name) for name in table.geometry], depth)
    whole_rows, unnamed_rows = DistinctRows(), DistinctRows()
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
        unnamed_rows.add(combine([chunk[i].cells for i in unnamed]))
        rows += len(named)
        total += int(mix(named).sum())

    hidden = key_columns if declared or len(key_columns) == 1 else []
    columns = tuple(
        tally.profile(sample.columns[i], sample.boxes.get(i), i in hidden)
        for i, tally in enumerate(tallies)
    )
    return SchemaSnapshot(
        rows=rows,
        columns=columns,
        key=tuple(names[i] for i in key_columns),
        exact_types=table.exact_types,
        digest=_digest(columns, total % 2**64),
        row_hashes=tuple(f"{row:016x}" for row in smallest.tolist()),
        provenance=provenance,
        distinct_rows=(whole_rows.among(rows), unnamed_rows.among(rows)),
    )


def inferred_key(table: Table) -> list[str]:
    """Return the columns that tell the table's first rows apart, or nothing if none do."""
    if not table.schema.names:
        return []
    first = next(encoded_chunks(table))
    key = sampling_key(first)
    return [table.schema.names[i] for i in key] if _tell_rows_apart(first, key) else []


def resolved_key(key: Sequence[str], names: list[str]) -> list[str]:
    """Return the key's columns in the table's own letter case, or nothing if any is absent."""
    folded = {name.casefold(): name for name in names}
    found = [part if part in names else folded.get(part.casefold(), part) for part in key]
    return found if set(found) <= set(names) else []


def _tell_rows_apart(chunk: Sequence[Encoded], columns: Sequence[int]) -> bool:
    content = combine([chunk[i].cells for i in columns])
    return count_distinct(content) >= NEARLY_UNIQUE * len(content)


def _is_serial(column: Encoded) -> bool:
    rows = len(column.cells)
    if not is_number(column.values.type) or not 1 < rows == len(column.values):
        return False
    gaps = np.diff(np.sort(as_floats(column.values)))
    return bool(np.mean(gaps == 1) > 0.5)


def _digest(columns: Sequence[ColumnProfile], values: int) -> str:
    shape = [[c.name, c.type, c.crs, *_notes(c)] for c in columns]
    return hashlib.sha256(json.dumps([sorted(shape), values]).encode()).hexdigest()


def _notes(column: ColumnProfile) -> list[str]:
    """Return what the reader reported of a column that its values do not show."""
    formatted = column.type != "string" and FORMATTED_NUMBER in column.forms
    return [note for note in (column.declared, formatted and FORMATTED_NUMBER) if note]
