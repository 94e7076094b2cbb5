"""Detect that a table lost or duplicated its rows."""

import math
from collections.abc import Sequence

from drift.changes import VolumeChange
from drift.differences.column_pair import VARIED
from drift.profiles.row_sample import NEARLY_UNIQUE
from drift.snapshot import ColumnProfile, SchemaSnapshot
from drift.thresholds import Thresholds, has_fallen
from ridescore_core import counted

NEW_ROWS_MARGIN = 4 / 3
"""A file of all new rows may cover part of a period, so it must lose this many times more."""
MOSTLY_DISTINCT = 0.8
"""With a smaller share of distinct rows, duplicates cannot be told from rows alike by chance."""


def volume_change(
    before: SchemaSnapshot, after: SchemaSnapshot, same_rows: bool, thresholds: Thresholds
) -> VolumeChange | None:
    """Detect lost or duplicated rows. `same_rows` says that the later rows are in the earlier."""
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
        # Rows alike by chance grow with the square of the count, even from none before.
        grown = (max(before.rows - was, 0) + 1) * (after.rows / before.rows) ** 2
        least = max(
            thresholds.lost_share / 2 * after.rows, _alike_by_chance(columns, after.rows), grown
        )
        if copies >= least and thresholds.is_many(copies, now) and distinct >= MOSTLY_DISTINCT:
            detail = f"{became}, of which about {after.rows - now:,} repeat another row"
            return VolumeChange("duplicated", before.rows, after.rows, detail)
    return None


def _alike_by_chance(columns: Sequence[ColumnProfile], rows: int) -> float:
    """Return an upper estimate of the rows that would be alike if drawn from the old values."""
    if any(column.distinct >= max(NEARLY_UNIQUE * column.filled, VARIED) for column in columns):
        return 0
    return rows**2 / math.prod(max(column.distinct, 1) for column in columns)
