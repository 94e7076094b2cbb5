"""Recognise one table under two identities, by its rows and its columns."""

from collections import Counter
from itertools import islice

from descriptions import name_words, normalized_name
from drift.differences.alignment import Counterparts, align
from drift.profiles.row_sample import ROWS_BY_KEY, combine
from drift.profiling import ROW_HASHES
from drift.snapshot import ColumnProfile, SchemaSnapshot
from table_io import MONTHS

SHARED_ROWS = 0.7
"""Of the rows of both tables. An ordinary refresh keeps more."""
_LASTING_ROWS = 0.5
"""Of the smaller table's rows, where some columns have to be left out of the comparison."""
_STEADY_COLUMNS = 0.8
"""With fewer, next month's file would match on its labels alone."""
_SHARED_VALUES = 0.5
_TELLING_VALUES = 16


def have_same_rows(one: SchemaSnapshot, other: SchemaSnapshot) -> bool:
    """Whether most rows of the two tables are in both, whatever their headers and row numbers."""
    both = set(one.row_hashes) & set(other.row_hashes)
    # The smallest hashes of the two together are a fair sample of all their rows.
    sample = sorted({*one.row_hashes, *other.row_hashes})[:ROW_HASHES]
    return bool(both) and len(both.intersection(sample)) >= SHARED_ROWS * len(sample)


def have_stable_rows(old: SchemaSnapshot, new: SchemaSnapshot) -> bool:
    """Whether their rows can be paired, and then agree in most columns."""
    return align(old, new, match_columns(old, new)).is_steady


def match_columns(old: SchemaSnapshot, new: SchemaSnapshot) -> Counterparts:
    """The columns that have one name, however it is spelled, or else much the same values."""
    unpaired = {normalized_name(column.name): column for column in new.columns}
    pairs, renamed = [], []
    for column in old.columns:
        if namesake := unpaired.pop(normalized_name(column.name), None):
            pairs.append((column, namesake))
        else:
            renamed.append(column)
    column_of = {v: name for name, c in unpaired.items() if not c.is_serial for v in c.value_counts}
    for column in renamed:
        values = smallest_hashes(column)
        for name, votes in Counter(filter(None, map(column_of.get, values))).most_common(1):
            if votes >= _SHARED_VALUES * len(values) and name in unpaired:
                pairs.append((column, unpaired.pop(name)))
    return pairs


def rows_are_retained(pairs: Counterparts, width: int) -> bool:
    """Whether the smaller table's rows are in the other, but for a few of `width` columns.

    So a table may have grown, gained or lost a column, or had each row's date of update renewed.
    """
    content = [(old, new) for old, new in pairs if not old.is_serial]
    steady = [
        (old, new) for old, new in content if _last(*({*c.cells.tolist()} for c in (old, new)))
    ]
    if len(steady) < max(_STEADY_COLUMNS * (width - len(pairs) + len(content)), 2):
        return False
    sides = zip(*steady, strict=True)
    return _last(*({*combine([c.cells[:ROWS_BY_KEY] for c in side]).tolist()} for side in sides))


def smallest_hashes(column: ColumnProfile) -> list[int]:
    """Its smallest hashes, which another version of the column would have among its own."""
    return list(islice(column.value_counts, _TELLING_VALUES))


def numbered_words(name: str) -> list[str]:
    """Split a name into words, with each month as its number and no leading zeros."""
    return [str(MONTHS.get(word, word)).lstrip("0") or "0" for word in name_words(name)]


def _last(old: set[int], new: set[int]) -> bool:
    return len(old & new) >= max(_LASTING_ROWS * min(len(old), len(new)), 1)
