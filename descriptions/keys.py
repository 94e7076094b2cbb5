"""Suggest the key of a new description, which must be unique and never null in the whole table.

Drift's `sampling_key` answers another question: which columns best pair up the rows of two
snapshots. It accepts repeats and nulls, and ignores names, since columns get renamed.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa

from descriptions.column_stats import ColumnStats
from table_io import NUMERIC_TYPES, Table, duplicate_keys

_KEY_TYPES = ("string", "int16", "int32", "int64", "decimal", "date", "time", "timestamp")
_MAX_KEY_COLUMNS = 4
_MAX_TEXT_BYTES = 120
_FIRST_ROWS = 10_000

# `id` must stand as a word, or in capitals, so that `valid` and `grid` are not taken for one.
_IDENTIFIER = re.compile(
    r"(?i:(^|[\W_])(id|key|code|uuid|guid|identifier)$|^id[\W_]|(geo|global|osm)id$)"
    r"|[a-z](Id|Key|Code)$|(ID|KEY)$"
)
# Numbers that an export hands out afresh: unique, but no row keeps its own.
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
    # A number that happens never to repeat is more likely a measure than a part of the key.
    leading = [
        c.name
        for c in short[:_MAX_KEY_COLUMNS]
        if c.type not in NUMERIC_TYPES or not _is_unique(table, [c.name])
    ]
    return (
        _minimal_key(table, leading)
        or single(c.name for c in short if c.type == "string")
        or single(c.name for c in short[:1] if c.name == table.schema.names[0])
    )


def _minimal_key(table: Table, names: list[str]) -> list[str]:
    """Return as few of the first columns as are unique together, preferring earlier ones."""
    key = names[:_MAX_KEY_COLUMNS]
    if not key or not _is_unique(table, key):
        return []
    for name in key[::-1]:
        rest = [other for other in key if other != name]
        if rest and _is_unique(table, rest):
            key = rest
    return key


def _is_unique(table: Table, names: Sequence[str]) -> bool:
    """Test the first rows before the rest, since most candidates already repeat there."""
    first = next(table.batches(names), None)
    return first is None or not any(
        duplicate_keys(rows, names).num_rows
        for rows in (Table.of(pa.table(first[:_FIRST_ROWS])), table)
    )
