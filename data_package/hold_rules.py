"""The rules that hold a package because its data looks damaged beside the last version.

They are drift's diff with stricter thresholds, and three tests that need the whole tables: lost
keys, lost groups of rows, and rare values that moved to other rows.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.row_diff import RowDiff
from data_package.summaries import summarize
from descriptions import Column
from drift import (
    ROWS_PER_LABEL,
    Provenance,
    SchemaSnapshot,
    Thresholds,
    diff_snapshots,
    month,
    take_snapshot,
)
from ridescore_core import counted
from table_io import NUMERIC_TYPES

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
LARGE_ROWS = 500_000
"""From this size on, profiling every column would take longer than all the rest of publishing."""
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
_DATED = {"date", "timestamp"}
_GROUPED = {"string", "bool", "int16", "int32", "int64"}
_SHIFTS = {
    "unit": "its values seem to be in another unit",
    "rescaled": "its values were rescaled",
    "level": "its values moved to another level",
    "sign": "its values changed sign",
    "recoded": "its values were recoded",
    "swapped": "its values were swapped",
    "shuffled": "its values are on other rows",
    "emptied": "many of its values are missing",
    "flooded": "one value fills many more rows",
    "moved": "its shapes moved",
}
"""Each kind of shift that drift finds, in words that quote no value."""


class Sign(NamedTuple):
    """A sign of damage."""

    reason: str
    """Names and counts alone, which may be published and sent."""
    detail: str
    """The same with the values that show it, for the person who decides."""


def signs_of_damage(diffs: Mapping[str, RowDiff]) -> list[Sign]:
    """Return each reason to hold a package. An added or removed dataset or column is none."""
    return [
        Sign(f"{name}: {sign.reason}", f"{name}: {sign.detail}")
        for name, diff in diffs.items()
        if not diff.has_same_values
        for sign in _signs(diff)
    ]


def _signs(diff: RowDiff) -> Iterator[Sign]:
    old, new = diff.old, diff.new
    was, now = ({column.name: column for column in side.columns} for side in (old, new))
    shared = [name for name in now if name in was]
    profiled = _worth_profiling(diff, shared)
    with ThreadPoolExecutor() as pool:
        before, after = pool.map(lambda side: _snapshot(side, profiled), (old, new))
    drift = diff_snapshots(before, after, HOLD_THRESHOLDS)
    volume = drift.volume if profiled == shared else None
    if rows := (volume.detail if volume else _keys_lost(diff)):
        yield Sign(rows, rows)
    shifts, moved = {shift.column: shift for shift in drift.value_shifts}, _shuffled(diff, before)
    first, grouped = next(old.rows.batches(), old.rows.schema.empty_table()), []
    for name in shared:
        if was[name].type != now[name].type and not {was[name].type, now[name].type} <= _NUMBERS:
            continue
        # A new CRS or new labels are in the description, where someone has written them.
        relabelled = (was[name].values or {}).keys() != (now[name].values or {}).keys()
        is_few = was[name].type in _GROUPED and len(first[name].drop_null().unique()) <= MAX_GROUPS
        has_groups = is_few or was[name].type in _DATED
        changed = counted(diff.row_changes.changed_by_column.get(name, 0), "row")
        if shift := shifts.get(name):
            if shift.kind != "crs" and not (shift.kind == "recoded" and relabelled):
                reason = f"{name}: {_SHIFTS.get(shift.kind, 'its values shifted')}"
                reason += f" ({changed} changed)" * bool(diff.key)
                yield Sign(reason, f"{name}: {shift.detail}")
        elif name in moved:
            reason = f"{name}: it holds the same values as before, on other rows: {changed} changed"
            yield Sign(reason, reason)
        elif has_groups and not (rows or relabelled):
            grouped.append(name)
    had, has = _group_sizes(old, grouped), _group_sizes(new, grouped)
    for name in grouped:
        is_few = was[name].type in _DATED or len(had.get(name, ())) <= MAX_GROUPS
        if is_few and name in had and name in has:
            yield from _groups_lost(was[name], had[name], has[name])


def _worth_profiling(diff: RowDiff, columns: list[str]) -> list[str]:
    """Return the columns, without those of a large table in which next to nothing changed."""
    rows, counts = diff.old.row_count, diff.row_changes
    turnover = counts.added.count + counts.removed.count
    if rows < LARGE_ROWS or turnover >= HOLD_THRESHOLDS.lost_share / 2 * rows:
        return columns
    unchanged = set(diff.compared) - counts.changed_by_column.keys() - set(diff.key)
    return [name for name in columns if name not in unchanged]


def _snapshot(dataset: Dataset, columns: list[str]) -> SchemaSnapshot:
    table = dataset.rows.projected(columns)
    return take_snapshot(table, dataset.description.key, Provenance(), SAMPLE_DEPTH)


def _keys_lost(diff: RowDiff) -> str | None:
    """Report keys that were replaced by new ones, which the row count does not show."""
    gone, rows = diff.row_changes.removed.count, diff.old.row_count
    if not (diff.key and gone >= MAX_REPLACED_KEYS * rows and HOLD_THRESHOLDS.is_many(gone, rows)):
        return None
    return (
        f"{gone:,} of its {counted(rows, 'row')} are gone, going by {', '.join(diff.key)};"
        f" it now has {diff.new.row_count:,}"
    )


def _shuffled(diff: RowDiff, before: SchemaSnapshot) -> list[str]:
    """Return the shuffled flags and sparse columns, of which drift's sample sees too few values."""
    changed, profiles = diff.row_changes.changed_by_column, before.by_name
    # A value that moves changes two rows. In a sparse column, one value fills much of any sample.
    candidates = [
        name
        for name, count in changed.items()
        if count >= 2 * HOLD_THRESHOLDS.min_rows
        and 2 * max(Counter(cells := profiles[name].cells.tolist()).values()) >= len(cells)
    ]
    if not candidates:
        return []
    cells_sql = ", ".join(
        f"CASE WHEN {diff.differs(name)} AND {side}_{diff.aliases[name]} IS NOT NULL"
        f" THEN {{n: {n}, value: hash({side}_{diff.aliases[name]}), sign: {sign}}} END"
        for n, name in enumerate(candidates)
        for side, sign in (("old", -1), ("new", 1))
    )
    matched, found = diff.old.row_count - diff.row_changes.removed.count, []
    with diff.database() as database:
        balanced = database.sql(f"""
            SELECT n FROM (
                SELECT cell.n, abs(sum(cell.sign)) AS net, sqrt(count(*)) AS by_chance
                FROM (SELECT unnest([{cells_sql}]) AS cell FROM diff WHERE change = 'changed')
                WHERE cell IS NOT NULL GROUP BY cell.n, cell.value
            ) GROUP BY n HAVING sum(net) <= {MAX_COUNT_CHANGE} * sum(by_chance)""")
        for name in (candidates[n] for (n,) in balanced.fetchall()):
            alias = diff.aliases[name]
            [(usual,)] = database.sql(f"""
                SELECT max(n) FROM (SELECT sum(sign) AS n FROM (
                    SELECT {alias}, 1 AS sign FROM old
                    UNION ALL SELECT old_{alias}, -1 FROM diff WHERE change = 'removed'
                ) GROUP BY {alias})""").fetchall()
            rare = matched - usual
            if rare <= MAX_RARE_SHARE * matched and changed[name] >= 2 * MIN_MOVED_SHARE * rare:
                found.append(name)
    return found


def _group_sizes(dataset: Dataset, columns: list[str]) -> dict[str, dict[Any, int]]:
    """Count the rows of each value, or of each month. A column with very many is left out."""
    groups = dataset.rows.projected(columns).converted(
        lambda _, values: _months(values) if pa.types.is_temporal(values.type) else values
    )
    summaries = summarize(groups.schema, groups.batches() if columns else ())
    return {
        name: dict(zip(*counts.to_pydict().values(), strict=True))
        for name, summary in summaries.items()
        if (counts := summary.counts) is not None
    }


def _groups_lost(column: Column, was: dict[Any, int], now: dict[Any, int]) -> Iterator[Sign]:
    """Report categories or months that have no rows left, as when a partition is lost."""
    is_dated = column.type in _DATED
    gone = sorted(group for group in was.keys() - now.keys() if was[group] >= ROWS_PER_LABEL)
    if is_dated or now.keys() - was.keys():
        # The earliest groups leave a rolling window, and a new stamp leaves none of the old.
        first = min(was.keys() & now.keys(), default=None)
        gone = [group for group in gone if first is not None and group > first]
    if not gone or (column.type in _NUMBERS and not _rows_went_with(gone, was, now)):
        return
    listed = [
        f"{month(group) if is_dated else repr(group)} had {was[group]:,} rows"
        for group in gone[:_GROUPS_SHOWN]
    ]
    more = f" (and so on for {len(gone) - len(listed):,} more)" * (len(gone) > len(listed))
    groups, rows = (
        counted(len(gone), "month" if is_dated else "value"),
        sum(map(was.__getitem__, gone)),
    )
    yield Sign(
        f"{column.name}: {groups} had {rows:,} rows, now none",
        f"{column.name}: {', '.join(listed)}{more}, now none",
    )


def _rows_went_with(gone: list[Any], was: dict[Any, int], now: dict[Any, int]) -> bool:
    """Return whether the rows of the lost numbers are gone, and did not just take other values.

    A number can name a group, such as a year or a region, or can be a count or a score.
    """
    stayed = was.keys() & now.keys()
    moved = sum(abs(now[group] - was[group]) for group in stayed)
    return bool(stayed) and moved < sum(was[group] for group in gone) / 2


def _months(dates: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.add(pc.multiply(pc.year(dates), 12), pc.month(dates))
