"""Why a person should look at a refresh before it is published: drift's diff, held to a stricter
yardstick, and the keys and groups of rows that only the whole tables can show to be gone."""

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.row_changes import row_changes
from drift.diff import diff_snapshots
from drift.differences.examples import month
from drift.profiles.categories import MOST_LABELS, ROWS_PER_LABEL
from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.yardstick import Yardstick
from table_io.plurals import counted
from table_io.table import Table

HOLD = Yardstick(lost=0.1, surged=0.2, taken_over=0.25, moved=0.2, together=6, fewest=3)
"""An ordinary refresh drops or changes a few rows in a hundred, and these are well beyond that."""
REPLACED = 0.3
"""The share of keys that may give way to new ones, as they do in a rolling window."""
SAMPLE_DEPTH = 8
"""About 2,500 rows are compared one by one, which gives a share to one or two in a hundred."""
_GROUPS_SHOWN = 3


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
        if was[name].type != now[name].type and "string" in (was[name].type, now[name].type):
            continue
        # A new CRS or new labels are in the description, where someone has written them.
        relabelled = (was[name].values or {}).keys() != (now[name].values or {}).keys()
        if shift := shifts.get(name):
            if shift.kind != "crs" and not (shift.kind == "recoded" and relabelled):
                yield f"{name}: {shift.detail}"
        elif not (rows or relabelled) and (gone := _groups_lost(old.rows[name], new.rows[name])):
            yield f"{name}: {gone}"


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


def _groups_lost(old: pa.ChunkedArray, new: pa.ChunkedArray) -> str | None:
    """A label or a month with no rows left, as when a partition or a rare category is lost."""
    if pa.types.is_timestamp(old.type) or pa.types.is_date(old.type):
        was, now = _months(old), _months(new)
        # The earliest months leave a rolling window, and a stamp leaves its month behind.
        was = {group: rows for group, rows in was.items() if group > min(now, default="")}
    elif pa.types.is_floating(old.type) or pc.count_distinct(old).as_py() > MOST_LABELS:
        return None
    else:
        was, now = _sizes(old), _sizes(new)
        if now.keys() - was.keys():
            was = {}
    gone = [group for group, rows in was.items() if group not in now and rows >= ROWS_PER_LABEL]
    said = [f"{group!r} had {counted(was[group], 'row')}" for group in sorted(gone)[:_GROUPS_SHOWN]]
    more = f" (and {len(gone) - len(said):,} more)" * (len(gone) > len(said))
    return f"{', '.join(said)}{more}, now none" if gone else None


def _months(moments: pa.ChunkedArray) -> dict[str, int]:
    months = pc.add(pc.multiply(pc.year(moments), 12), pc.month(moments))
    return {month(int(number)): rows for number, rows in _sizes(months).items()}


def _sizes(values: pa.ChunkedArray) -> dict[str, int]:
    counts = pc.value_counts(values.drop_null()).to_pylist()
    return {str(each["values"]): each["counts"] for each in counts}
