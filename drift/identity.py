"""Recognise one table under two identities, by its rows."""

from drift.profiling import ROW_HASHES
from drift.snapshot import SchemaSnapshot

SHARED_ROWS = 0.7


def hold_same_rows(one: SchemaSnapshot, other: SchemaSnapshot) -> bool:
    """Whether most rows of the two tables are in both, whatever their headers and row numbers."""
    both = set(one.row_hashes) & set(other.row_hashes)
    # The smallest hashes of the two together are a fair sample of all their rows.
    sample = sorted({*one.row_hashes, *other.row_hashes})[:ROW_HASHES]
    return bool(both) and len(both.intersection(sample)) >= SHARED_ROWS * len(sample)
