"""Notice that a table lost its rows, or repeats them."""

from drift.changes import VolumeChange
from drift.snapshot import SchemaSnapshot
from drift.yardstick import Yardstick, has_fallen
from table_io.plurals import counted

NEW_ROWS_MARGIN = 4 / 3
"""A file of new rows may be of a period that is half over, so it must be that much shorter."""
MOSTLY_DISTINCT = 0.8
"""A table with more copies among its rows has too few columns to tell a duplicate from a twin."""


def volume_change(
    before: SchemaSnapshot, after: SchemaSnapshot, same_rows: bool, yardstick: Yardstick
) -> VolumeChange | None:
    """`same_rows` says that the later table's rows were found in the earlier."""
    if not before.rows or before.provenance.is_truncated or after.provenance.is_truncated:
        return None
    became = f"{counted(before.rows, 'row')} became {after.rows:,}"
    share = yardstick.lost * (1 if same_rows else NEW_ROWS_MARGIN)
    fell = has_fallen(before.rows, after.rows, share, [counts.rows for counts in yardstick.past])
    if not after.rows or (fell and yardstick.is_many(before.rows - after.rows, before.rows)):
        return VolumeChange("lost", before.rows, after.rows, became)
    # A snapshot that did not count its distinct rows is taken to have had those of the later one.
    for was, now in zip(
        before.distinct_rows or after.distinct_rows, after.distinct_rows, strict=False
    ):
        distinct = min(was / before.rows, 1)
        copies = distinct * after.rows - now
        are_many = copies >= yardstick.lost / 2 * after.rows and yardstick.is_many(copies, now)
        if are_many and distinct >= MOSTLY_DISTINCT:
            detail = f"{became}, of which about {after.rows - now:,} repeat another row"
            return VolumeChange("duplicated", before.rows, after.rows, detail)
    return None
