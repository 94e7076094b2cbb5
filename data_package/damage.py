"""Why a person should look at a refresh before it is published: drift's diff, held to a stricter
yardstick, and the keys and groups of rows that only the whole tables can show to be gone."""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.row_changes import row_changes
from drift.diff import diff_snapshots
from drift.differences.examples import month
from drift.profiles.categories import ROWS_PER_LABEL
from drift.profiles.chunks import is_number
from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.yardstick import Yardstick
from table_io.plurals import counted
from table_io.table import Table
from table_io.types import NUMERIC_TYPES

HOLD = Yardstick(lost=0.1, surged=0.2, taken_over=0.25, moved=0.2, fold=1.8, together=6, fewest=3)
"""An ordinary refresh drops or changes a few rows in a hundred, and these are well beyond that."""
REPLACED = 0.4
"""The share of keys that may give way to new ones, as they do in a rolling window."""
SAMPLE_DEPTH = 4
"""About 1,300 rows are compared one by one, which gives a share to two or three in a hundred."""
MOST_GROUPS = 100
"""A column of more values names things, which come and go, rather than groups of rows."""
_GROUPS_SHOWN = 3
_NUMBERS = set(NUMERIC_TYPES)
_GROUPED = {"string", "bool", "int16", "int32", "int64", "date", "timestamp"}


def damage_between(before: Mapping[str, Dataset], after: Mapping[str, Dataset]) -> tuple[str, ...]:
    """One line for each sign of damage. A dataset or column that came or went was meant to."""
    return tuple(
        f"{name}: {reason}"
        for name, new in after.items()
        if name in before and before[name].values_digest != new.values_digest
        for reason in _reasons(before[name], new)
    )


def _reasons(old: Dataset, new: Dataset) -> Iterator[str]:
    shared = [name for name in new.rows.column_names if name in old.rows.column_names]
    diff = diff_snapshots(_snapshot(old, shared), _snapshot(new, shared), HOLD)
    if rows := (diff.volume.detail if diff.volume else _keys_lost(old, new)):
        yield rows
    shifts = {shift.column: shift for shift in diff.value_shifts}
    was, now = ({column.name: column for column in side.columns} for side in (old, new))
    for name in shared:
        if was[name].type != now[name].type and not {was[name].type, now[name].type} <= _NUMBERS:
            continue
        # A new CRS or new labels are in the description, where someone has written them.
        relabelled = (was[name].values or {}).keys() != (now[name].values or {}).keys()
        if shift := shifts.get(name):
            if shift.kind != "crs" and not (shift.kind == "recoded" and relabelled):
                yield f"{name}: {shift.detail}"
        elif was[name].type in _GROUPED and not (rows or relabelled):
            yield from (f"{name}: {gone}" for gone in _groups_lost(old.rows[name], new.rows[name]))


def _snapshot(dataset: Dataset, columns: list[str]) -> SchemaSnapshot:
    geometry = {name: crs for name, crs in dataset.table.geometry.items() if name in columns}
    table = Table.of(dataset.rows.select(columns), geometry)
    return take_snapshot(table, dataset.description.key, Provenance(), SAMPLE_DEPTH)


def _keys_lost(old: Dataset, new: Dataset) -> str | None:
    """Rows that went while others came, so that their number hides it."""
    key = new.description.key
    if not key or key != old.description.key or any(old.types[k] != new.types[k] for k in key):
        return None
    gone, rows = row_changes(old, new).removed, len(old.rows)
    if gone.count < REPLACED * rows or not HOLD.is_many(gone.count, rows):
        return None
    return (
        f"{gone.count:,} of its {counted(rows, 'row')} are gone, going by {', '.join(key)}"
        f" (such as {gone.examples[0]}); it now has {len(new.rows):,}"
    )


def _groups_lost(old: pa.ChunkedArray, new: pa.ChunkedArray) -> Iterator[str]:
    """A label or a month with no rows left, as when a partition or a rare category is lost."""
    is_dated = pa.types.is_timestamp(old.type) or pa.types.is_date(old.type)
    if not is_dated and pc.count_distinct(old).as_py() > MOST_GROUPS:
        return
    was, now = (_sizes(_months(side) if is_dated else side) for side in (old, new))
    gone = sorted(group for group in was.keys() - now.keys() if was[group] >= ROWS_PER_LABEL)
    if is_dated or now.keys() - was.keys():
        # The earliest groups leave a rolling window, and a new stamp leaves none of the old.
        first = min(was.keys() & now.keys(), default=None)
        gone = [group for group in gone if first is not None and group > first]
    if not gone or (is_number(old.type) and not _rows_went_with(gone, was, now)):
        return
    said = [
        f"{month(group) if is_dated else repr(group)} had {was[group]:,} rows"
        for group in gone[:_GROUPS_SHOWN]
    ]
    more = f" (and so on for {len(gone) - len(said):,} more)" * (len(gone) > len(said))
    yield f"{', '.join(said)}{more}, now none"


def _rows_went_with(gone: list[Any], was: dict[Any, int], now: dict[Any, int]) -> bool:
    """A number can be a year or a region. If it is a count or a score, its rows got another."""
    stayed = was.keys() & now.keys()
    moved = sum(abs(now[group] - was[group]) for group in stayed)
    return bool(stayed) and moved < sum(was[group] for group in gone) / 2


def _months(moments: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.add(pc.multiply(pc.year(moments), 12), pc.month(moments))


def _sizes(values: pa.ChunkedArray) -> dict[Any, int]:
    counts = pc.value_counts(values.drop_null()).to_pylist()
    return {each["values"]: each["counts"] for each in counts}
