"""What differs between two snapshots."""

from drift.changes import Diff
from drift.snapshot import SchemaSnapshot


def diff_snapshots(before: SchemaSnapshot, after: SchemaSnapshot) -> Diff:
    old, new = before.by_name, after.by_name
    return Diff(
        added=tuple(name for name in new if name not in old),
        removed=tuple(name for name in old if name not in new),
    )
