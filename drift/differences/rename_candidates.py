"""Choose the removed and added columns to compare, so that a wide table's diff stays linear."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from heapq import nlargest

from descriptions import normalized_name
from drift.differences.alignment import Alignment
from drift.differences.column_pair import ColumnPair
from drift.snapshot import ColumnProfile, Positions

EVERY_PAIR_UP_TO = 2500
_CANDIDATES = 3
_BUCKET = 8
_ROWS_A_BAND = 16


def candidate_pairs(
    removed: Sequence[ColumnProfile], added: Sequence[ColumnProfile], alignment: Alignment
) -> list[ColumnPair]:
    """Return every pair if there are few, or else those most alike in name, values and cells."""
    if len(removed) * len(added) <= EVERY_PAIR_UP_TO:
        return [ColumnPair(old, new, alignment) for old in removed for new in added]
    buckets: defaultdict[Hashable, list[int]] = defaultdict(list)
    for i, new in enumerate(added):
        for trait in _traits(new, alignment.after):
            buckets[trait].append(i)
    pairs = []
    for old in removed:
        shared: defaultdict[int, float] = defaultdict(float)
        for bucket in (buckets[trait] for trait in _traits(old, alignment.before)):
            for i in bucket[:_BUCKET]:
                shared[i] += 1 / len(bucket)  # The rarer a trait, the more it says.
        likeliest = nlargest(_CANDIDATES, shared, key=shared.__getitem__)
        pairs += [ColumnPair(old, added[i], alignment) for i in likeliest]
    return pairs


def _traits(column: ColumnProfile, rows: Positions) -> Iterator[Hashable]:
    yield normalized_name(column.name)
    yield column.packed_values, column.packed_counts
    yield from list(column.value_counts)[:4]
    cells = column.cells[rows]
    for start in range(0, len(cells), _ROWS_A_BAND):
        yield start, cells[start : start + _ROWS_A_BAND].tobytes()
