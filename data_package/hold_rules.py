"""The rules that hold a package because its data looks damaged beside the last version.

They are drift's diff with stricter thresholds, and three tests that need the whole tables: lost
keys, lost groups of rows, and rare values that moved to other rows.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.row_diff import RowDiff
from drift import (
    ROWS_PER_LABEL,
    Provenance,
    SchemaSnapshot,
    Thresholds,
    diff_snapshots,
    is_number,
    month,
    take_snapshot,
)
from ridescore_core import counted
from table_io import NUMERIC_TYPES, Table

HOLD_THRESHOLDS = Thresholds(
    lost_share=0.1,
    spike_share=0.2,
    common_value_share=0.25,
    moved_share=0.2,
    jump_factor=1.8,
    joint_jumps=6,
    min_rows=3,
)
"""An ordinary refresh drops or changes a few rows in a hundred, and these are well beyond that."""
MAX_REPLACED_KEYS = 0.4
"""The share of keys that may give way to new ones, as they do in a rolling window."""
SAMPLE_DEPTH = 4
"""About 1,300 rows are compared one by one, which gives a share to two or three in a hundred."""
MAX_GROUPS = 100
"""A column with more distinct values than this is taken for identifiers, not for categories."""
MAX_RARE_SHARE = 1 / 3
"""The share of rows that may lack a sparse column's usual value. An even flag may flip anyway."""
MIN_MOVED_SHARE = 0.5
"""The share of the rare values that must have moved. A shuffle moves two thirds or more."""
MAX_COUNT_CHANGE = 0.5
"""In a shuffle, the counts of values change by less than this share of what chance would give."""
_GROUPS_SHOWN = 3
_NUMBERS = set(NUMERIC_TYPES)
_GROUPED = {"string", "bool", "int16", "int32", "int64", "date", "timestamp"}


def hold_reasons(diffs: Mapping[str, RowDiff]) -> tuple[str, ...]:
    """Return a line for each sign of damage. An added or removed dataset or column is none."""
    return tuple(
        f"{name}: {reason}"
        for name, diff in diffs.items()
        if not diff.has_same_values
        for reason in _reasons(diff)
    )


def _reasons(diff: RowDiff) -> Iterator[str]:
    old, new = diff.old, diff.new
    shared = [name for name in new.rows.column_names if name in old.rows.column_names]
    drift = diff_snapshots(_snapshot(old, shared), _snapshot(new, shared), HOLD_THRESHOLDS)
    if rows := (drift.volume.detail if drift.volume else _keys_lost(diff)):
        yield rows
    shifts = {shift.column: shift for shift in drift.value_shifts}
    was, now = ({column.name: column for column in side.columns} for side in (old, new))
    for name in shared:
        if was[name].type != now[name].type and not {was[name].type, now[name].type} <= _NUMBERS:
            continue
        # A new CRS or new labels are in the description, where someone has written them.
        relabelled = (was[name].values or {}).keys() != (now[name].values or {}).keys()
        if shift := shifts.get(name):
            if shift.kind != "crs" and not (shift.kind == "recoded" and relabelled):
                yield f"{name}: {shift.detail}"
        elif moved := _rare_values_moved(diff, name):
            yield f"{name}: {moved}"
        elif was[name].type in _GROUPED and not (rows or relabelled):
            yield from (f"{name}: {gone}" for gone in _groups_lost(old.rows[name], new.rows[name]))


def _snapshot(dataset: Dataset, columns: list[str]) -> SchemaSnapshot:
    geometry = {name: crs for name, crs in dataset.table.geometry.items() if name in columns}
    table = Table.of(dataset.rows.select(columns), geometry)
    return take_snapshot(table, dataset.description.key, Provenance(), SAMPLE_DEPTH)


def _keys_lost(diff: RowDiff) -> str | None:
    """Report keys that were replaced by new ones, which the row count does not show."""
    gone, rows = len(diff.pairing.removed), len(diff.old.rows)
    if not (diff.key and gone >= MAX_REPLACED_KEYS * rows and HOLD_THRESHOLDS.is_many(gone, rows)):
        return None
    return (
        f"{gone:,} of its {counted(rows, 'row')} are gone, going by {', '.join(diff.key)}"
        f" (such as {diff.row_changes().removed.examples[0]});"
        f" it now has {len(diff.new.rows):,}"
    )


def _rare_values_moved(diff: RowDiff, column: str) -> str | None:
    """Report a shuffled flag or sparse column, of which drift's sample sees too few values."""
    if column not in diff.differences:
        return None
    differs, (old, new) = diff.differences[column], diff.paired(column)
    changed, rare = differs.sum(), len(old) - pc.max(pc.value_counts(old).field("counts")).as_py()
    # A value that moves changes two rows.
    min_changed = 2 * max(HOLD_THRESHOLDS.min_rows, MIN_MOVED_SHARE * rare)
    if rare > MAX_RARE_SHARE * len(old) or changed < min_changed:
        return None
    left, came = (_value_counts(side.filter(differs)) for side in (old, new))
    by_chance = sum(math.sqrt(count) for count in (left + came).values())
    if (left - came).total() + (came - left).total() > MAX_COUNT_CHANGE * by_chance:
        return None
    return f"it holds the same values as before, on other rows: {changed:,} rows changed"


def _groups_lost(old: pa.ChunkedArray, new: pa.ChunkedArray) -> Iterator[str]:
    """Report categories or months that have no rows left, as when a partition is lost."""
    is_dated = pa.types.is_timestamp(old.type) or pa.types.is_date(old.type)
    if not is_dated and pc.count_distinct(old).as_py() > MAX_GROUPS:
        return
    was, now = (_value_counts(_months(side) if is_dated else side) for side in (old, new))
    gone = sorted(group for group in was.keys() - now.keys() if was[group] >= ROWS_PER_LABEL)
    if is_dated or now.keys() - was.keys():
        # The earliest groups leave a rolling window, and a new stamp leaves none of the old.
        first = min(was.keys() & now.keys(), default=None)
        gone = [group for group in gone if first is not None and group > first]
    if not gone or (is_number(old.type) and not _rows_went_with(gone, was, now)):
        return
    listed = [
        f"{month(group) if is_dated else repr(group)} had {was[group]:,} rows"
        for group in gone[:_GROUPS_SHOWN]
    ]
    more = f" (and so on for {len(gone) - len(listed):,} more)" * (len(gone) > len(listed))
    yield f"{', '.join(listed)}{more}, now none"


def _rows_went_with(gone: list[Any], was: dict[Any, int], now: dict[Any, int]) -> bool:
    """Return whether the rows of the lost numbers are gone, and did not just take other values.

    A number can name a group, such as a year or a region, or can be a count or a score.
    """
    stayed = was.keys() & now.keys()
    moved = sum(abs(now[group] - was[group]) for group in stayed)
    return bool(stayed) and moved < sum(was[group] for group in gone) / 2


def _months(dates: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.add(pc.multiply(pc.year(dates), 12), pc.month(dates))


def _value_counts(values: pa.ChunkedArray) -> Counter[Any]:
    counts = pc.value_counts(values.drop_null()).to_pylist()
    return Counter({each["values"]: each["counts"] for each in counts})
