"""Notice that a table lost its rows, or repeats them."""

import math
from collections.abc import Sequence

from drift.changes import VolumeChange
from drift.differences.column_pair import VARIED
from drift.profiles.row_sample import NEARLY_UNIQUE
from drift.snapshot import ColumnProfile, SchemaSnapshot
from drift.thresholds import Thresholds, has_fallen
from ridescore_core import counted

NEW_ROWS_MARGIN = 4 / 3
"""A file of new rows may be of a period that is half over, so it must be that much shorter."""
MOSTLY_DISTINCT = 0.8
"""A table with more copies among its rows has too few columns to tell a duplicate from a twin."""


def volume_change(
    before: SchemaSnapshot, after: SchemaSnapshot, same_rows: bool, thresholds: Thresholds
) -> VolumeChange | None:
    """`same_rows` says that the later table's rows were found in the earlier."""
    if not before.rows or before.provenance.is_truncated or after.provenance.is_truncated:
        return None
    became = f"{counted(before.rows, 'row')} became {after.rows:,}"
    share = thresholds.lost_share * (1 if same_rows else NEW_ROWS_MARGIN)
    fell = has_fallen(before.rows, after.rows, share, [counts.rows for counts in thresholds.past])
    if not after.rows or (fell and thresholds.is_many(before.rows - after.rows, before.rows)):
        return VolumeChange("lost", before.rows, after.rows, became)
    # A snapshot that did not count its distinct rows is taken to have had those of the later one.
    counts = zip(before.distinct_rows or after.distinct_rows, after.distinct_rows, strict=False)
    content = [c for c in before.columns if not c.is_serial and before.key != (c.name,)]
    for (was, now), columns in zip(counts, (before.columns, content), strict=False):
        distinct = min(was / before.rows, 1)
        copies = distinct * after.rows - now
        # Twins grow with the square of the rows, and there may just have been none before.
        grown = (max(before.rows - was, 0) + 1) * (after.rows / before.rows) ** 2
        least = max(
            thresholds.lost_share / 2 * after.rows, _twins_by_chance(columns, after.rows), grown
        )
        if copies >= least and thresholds.is_many(copies, now) and distinct >= MOSTLY_DISTINCT:
            detail = f"{became}, of which about {after.rows - now:,} repeat another row"
            return VolumeChange("duplicated", before.rows, after.rows, detail)
    return None


def _twins_by_chance(columns: Sequence[ColumnProfile], rows: int) -> float:
    """Generously, how many rows would be alike if each drew its values from those of the past."""
    if any(column.distinct >= max(NEARLY_UNIQUE * column.filled, VARIED) for column in columns):
        return 0
    return rows**2 / math.prod(max(column.distinct, 1) for column in columns)
