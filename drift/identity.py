"""Recognise one table under two identities, by its rows and its columns."""

from collections import Counter
from itertools import islice

from descriptions import name_words, normalized_name
from drift.differences.alignment import Counterparts, align
from drift.profiles.estimates import MONTHS
from drift.profiles.row_sample import ROWS_BY_KEY, combine
from drift.profiling import ROW_HASHES
from drift.snapshot import ColumnProfile, SchemaSnapshot

SHARED_ROWS = 0.7
"""The share of all rows that two versions of a table have in common. A refresh keeps more."""
_RETAINED_ROWS = 0.5
"""The share of the smaller table's rows that must remain, when some columns are left out."""
_STABLE_COLUMNS = 0.8
"""The share of columns that must be stable, or next month's file would match on its labels."""
_SHARED_VALUES = 0.5
_HASHES_COMPARED = 16


def have_same_rows(one: SchemaSnapshot, other: SchemaSnapshot) -> bool:
    """Whether most rows of the two tables are in both, whatever their headers and row numbers."""
    both = set(one.row_hashes) & set(other.row_hashes)
    # The smallest hashes of the two together are a fair sample of all their rows.
    sample = sorted({*one.row_hashes, *other.row_hashes})[:ROW_HASHES]
    return bool(both) and len(both.intersection(sample)) >= SHARED_ROWS * len(sample)


def differ_only_in_width(old: SchemaSnapshot, new: SchemaSnapshot, pairs: Counterparts) -> bool:
    """Whether one table is the other without some columns, even if its key is among those."""
    narrower, wider = sorted([len(old.columns), len(new.columns)])
    return (
        len(pairs) == narrower < wider
        and any(one.distinct > 1 and not one.is_serial for one, _ in pairs)
        and all(one.value_counts == other.value_counts for one, other in pairs)
    )


def have_stable_rows(old: SchemaSnapshot, new: SchemaSnapshot) -> bool:
    """Whether their rows can be paired, and then agree in most columns."""
    return align(old, new, match_columns(old, new)).is_steady


def match_columns(old: SchemaSnapshot, new: SchemaSnapshot) -> Counterparts:
    """Pair the columns by their normalized names, and the rest by the values that they share."""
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

    The table may have grown, gained or lost a column, or renewed each row's date of update.
    """
    content = [(old, new) for old, new in pairs if not old.is_serial]
    stable = [
        (old, new)
        for old, new in content
        if _mostly_retained(*({*c.cells.tolist()} for c in (old, new)))
    ]
    if len(stable) < max(_STABLE_COLUMNS * (width - len(pairs) + len(content)), 2):
        return False
    sides = zip(*stable, strict=True)
    return _mostly_retained(
        *({*combine([c.cells[:ROWS_BY_KEY] for c in side]).tolist()} for side in sides)
    )


def smallest_hashes(column: ColumnProfile) -> list[int]:
    """Return the column's smallest value hashes, which another version of it would share."""
    return list(islice(column.value_counts, _HASHES_COMPARED))


def numbered_words(name: str) -> list[str]:
    """Split a name into words, with each month as its number and no leading zeros."""
    return [str(MONTHS.get(word, word)).lstrip("0") or "0" for word in name_words(name)]


def _mostly_retained(old: set[int], new: set[int]) -> bool:
    return len(old & new) >= max(_RETAINED_ROWS * min(len(old), len(new)), 1)
