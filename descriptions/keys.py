"""Suggest the key of a new description, which must be unique and never null in the whole table."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from descriptions.column_stats import ColumnStats
from table_io import (
    NUMERIC_TYPES,
    Hashes,
    Table,
    count_distinct,
    key_hashes,
    search_key,
)

_KEY_TYPES = ("string", "int16", "int32", "int64", "decimal", "date", "time", "timestamp")
_MAX_KEY_COLUMNS = 4
_LEADING_COLUMNS = 6
"""Tables put their key first, with at most a few of its attributes in between."""
_FEW_VALUES = 20
_MAX_TEXT_BYTES = 120
_FIRST_ROWS = 10_000

# `id` must stand as a word, or in capitals, so that `valid` and `grid` are not taken for one.
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|key|code|uuid|guid|identifier)$|^id[\W_]|(geo|global|osm)id$)"
    r"|[a-z](Id|Key|Code)$|(ID|KEY)$"
)
# Row numbers are unique, but each export numbers the rows anew.
_SERIAL = re.compile(r"(?i)(object_?id(_\d+)?|(ogc_)?fid|oid|row_?(id|num\w*)|index|__index\w+|)")


def infer_key(table: Table, columns: Mapping[str, ColumnStats]) -> list[str]:
    """Return a unique identifier, or else the fewest leading columns that are unique, or none."""
    usable = [c for c in columns.values() if c.type in _KEY_TYPES and c.filled and not c.nulls]
    serials = [c.name for c in usable if _SERIAL.fullmatch(c.name)]
    others = [c for c in usable if c.name not in serials]
    identifiers = [c.name for c in others if _IDENTIFIER.search(c.name)]

    def single(names: Iterable[str]) -> list[str]:
        return next(([name] for name in names if _is_unique(table, [name])), [])

    if key := single(identifiers) or _minimal_key(table, identifiers) or single(serials):
        return key
    short = [c for c in others if c.longest <= _MAX_TEXT_BYTES]

    def is_measure(position: int, column: ColumnStats) -> bool:
        """Take a number for a measure if it never repeats, or comes late and has many values."""
        if column.type not in NUMERIC_TYPES or column.name in identifiers:
            return False
        has_few_values = 0 < len(column.values or ()) <= _FEW_VALUES
        is_late = position >= _MAX_KEY_COLUMNS
        return (is_late and not has_few_values) or _is_unique(table, [column.name])

    leading = [c.name for n, c in enumerate(short[:_LEADING_COLUMNS]) if not is_measure(n, c)]
    return (
        _minimal_key(table, leading)
        or single(c.name for c in short if c.type == "string")
        or single(c.name for c in short[:1] if c.name == table.schema.names[0])
    )


def unique_identifiers(table: Table, columns: Iterable[ColumnStats]) -> list[str]:
    """Return the text columns that are named like identifiers, and could each be the key."""
    full = (c.name for c in columns if c.type == "string" and c.filled and not c.nulls)
    return [name for name in full if _IDENTIFIER.search(name) and _is_unique(table, [name])]


def _minimal_key(table: Table, names: list[str]) -> list[str]:
    """Return a few of the first columns that are unique together, and of which none is spare."""
    names = names[:_LEADING_COLUMNS]
    if not names or not _is_unique(table, names):
        return []
    key = search_key(names, partial(_row_hashes, table))
    # The more values a column has, the more likely it is to tell rows apart only by chance.
    for name in sorted(key, key=lambda name: count_distinct(_row_hashes(table, [name])))[::-1]:
        rest = [other for other in key if other != name]
        if rest and _is_unique(table, rest):
            key = rest
    return key if len(key) <= _MAX_KEY_COLUMNS else []


def _is_unique(table: Table, names: Sequence[str]) -> bool:
    """Test the first rows before the rest, since most candidates already repeat there."""

    def are_distinct(hashes: Hashes) -> bool:
        return count_distinct(hashes) == len(hashes)

    first = next(table.batches(names), None)
    return first is None or (
        are_distinct(key_hashes(first[:_FIRST_ROWS])) and are_distinct(_row_hashes(table, names))
    )


def _row_hashes(table: Table, names: Sequence[str]) -> Hashes:
    return np.concatenate([key_hashes(batch) for batch in table.batches(names)])
