"""Recognise one table under two identities, by its rows."""

from drift.diff import diff_snapshots
from drift.profiles.row_sample import ROWS_BY_KEY, combine
from drift.profiling import ROW_HASHES
from drift.snapshot import SchemaSnapshot

SHARED_ROWS = 0.7


def hold_same_rows(one: SchemaSnapshot, other: SchemaSnapshot) -> bool:
    """Whether most rows of the two tables are in both, whatever their headers and row numbers."""
    both = set(one.row_hashes) & set(other.row_hashes)
    # The smallest hashes of the two together are a fair sample of all their rows.
    sample = sorted({*one.row_hashes, *other.row_hashes})[:ROW_HASHES]
    return bool(both) and len(both.intersection(sample)) >= SHARED_ROWS * len(sample)


def differ_only_in_width(one: SchemaSnapshot, other: SchemaSnapshot) -> bool:
    """Whether the wider table is the narrower one's rows, with fewer columns added than it had.

    Every column of the narrower must agree, or next month's file would match on its labels.
    """
    narrow, wide = sorted((one, other), key=lambda snapshot: len(snapshot.columns))
    if not len(narrow.columns) < len(wide.columns) < 2 * len(narrow.columns):
        return False
    diff, columns = diff_snapshots(narrow, wide), wide.by_name
    renamed = {rename.before: rename.after for rename in diff.renamed_candidates}
    content = [column for column in narrow.columns if not column.is_serial]
    if diff.removed or not (content and narrow.rows):
        return False
    mine, theirs = (
        set(combine([column.cells[:ROWS_BY_KEY] for column in side]).tolist())
        for side in (content, [columns[renamed.get(c.name, c.name)] for c in content])
    )
    return len(mine & theirs) >= SHARED_ROWS * len(mine | theirs)
