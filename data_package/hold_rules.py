"""The rules that hold a package because its data looks damaged beside the versions before it.

They are drift's signs, with stricter thresholds, and with the rows of the exact diff.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from data_package.dataset import Dataset
from data_package.paired_rows import paired_rows
from data_package.row_diff import RowDiff
from drift import (
    Counts,
    Damage,
    Diff,
    PairedRows,
    Provenance,
    SchemaSnapshot,
    Thresholds,
    damage_in_rows,
    diff_columns,
    slow_losses,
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
    rule_share=0.1,
    group_share=0.01,
    lost_group_share=0,
    slow_share=0.2,
)
"""An ordinary refresh drops or changes a few rows in a hundred, and these are well beyond that."""
MAX_REPLACED_KEYS = 0.4
"""The share of keys that may give way to new ones, as they do in a rolling window."""
SAMPLE_DEPTH = 4
"""Whole columns are judged on about 1,300 rows, which gives a share to two in a hundred."""
LARGE_ROWS = 500_000
"""From this size on, profiling every column would take longer than all the rest of publishing."""
MAX_RARE_SHARE = 1 / 3
"""The share of rows that may lack a sparse column's usual value. An even flag may flip anyway."""
MAX_COUNT_CHANGE = 0.5
"""In a shuffle, the counts of values change by less than this share of what chance would give."""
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


def signs_of_damage(
    diffs: Mapping[str, RowDiff], past: Mapping[str, Sequence[Counts]] | None = None
) -> list[Sign]:
    """Return each reason to hold a package. An added or removed dataset or column is none.

    `past` has each dataset's counts in the versions since one was last accepted, oldest first.
    """
    return [
        Sign(f"{where}: {found.reason}", f"{where}: {found.detail}")
        for name, diff in diffs.items()
        if not diff.has_same_values
        for found in _damage(diff, (past or {}).get(name) or [diff.old.counts])
        for where in [f"{name}: {found.column}" if found.column else name]
    ]


def _damage(diff: RowDiff, past: Sequence[Counts]) -> list[Damage]:
    """Return at most one sign for the table, and one for each column."""
    is_replaced = diff.new.description.refresh == "replace"
    thresholds = replace(HOLD_THRESHOLDS, series=is_replaced)
    skipped = _not_worth_profiling(diff)
    with ThreadPoolExecutor() as pool:
        before, after = pool.map(lambda side: _snapshot(side, skipped), (diff.old, diff.new))
    drift = diff_columns(before, after, thresholds)
    old_names = _old_names(diff, drift)
    was, now = ({c.name: (c.values or {}).keys() for c in d.columns} for d in (diff.old, diff.new))
    # New labels are in the description, where someone has written them.
    relabelled = {name for name, old in old_names.items() if was[old] - now[name]}
    past = [
        Counts(each.rows, {n: each.filled.get(old, 0) for n, old in old_names.items()})
        for each in past
    ]
    found = [*_volume(diff, drift, skipped, is_replaced), *_shifts(diff, drift, relabelled)]
    if old_names:
        rows = paired_rows(diff, old_names, by_key=not is_replaced)
        is_explained = any(not each.column for each in found)
        found += [
            each
            for each in (*_shuffled(diff, rows), *damage_in_rows(rows, thresholds, relabelled))
            if not (is_explained and each.kind in ("lost", "duplicated"))
            if not (each.column in relabelled and each.kind == "recoded")
        ]
    found += slow_losses(diff.new.counts, replace(thresholds, past=tuple(past)))
    first: dict[str, Damage] = {}
    for each in found:
        first.setdefault(each.column, each)
    return list(first.values())


def _not_worth_profiling(diff: RowDiff) -> set[str]:
    """Return the columns of a large table in which next to nothing changed."""
    rows, counts = diff.old.row_count, diff.row_changes
    turnover = counts.added.count + counts.removed.count
    if rows < LARGE_ROWS or turnover >= HOLD_THRESHOLDS.lost_share / 2 * rows:
        return set()
    return set(diff.compared) - counts.changed_by_column.keys() - set(diff.key)


def _snapshot(dataset: Dataset, skipped: set[str]) -> SchemaSnapshot:
    table = dataset.rows.projected([c.name for c in dataset.columns if c.name not in skipped])
    return take_snapshot(table, dataset.description.key, Provenance(), SAMPLE_DEPTH)


def _old_names(diff: RowDiff, drift: Diff) -> dict[str, str]:
    """Return each column's earlier name.

    Damage hides a rename, so a new column that nothing matches continues the one in its place.
    """
    was, now = ([column.name for column in side.columns] for side in (diff.old, diff.new))
    names = {name: name for name in now if name in was and name not in diff.row_numbers}
    names |= {each.after: each.before for each in drift.rename_hints}
    names |= {each.after: each.before for each in drift.renamed_candidates}
    removed = [name for name in was if name not in now and name not in names.values()]
    added = [name for name in now if name not in was and name not in names]
    if len(removed) == len(added):
        return names | dict(zip(added, removed, strict=True))
    return names | {
        n: old for n, old in zip(now, was, strict=False) if n in added and old in removed
    }


def _volume(diff: RowDiff, drift: Diff, skipped: set[str], is_replaced: bool) -> Iterator[Damage]:
    """Yield lost or repeated rows, or else replaced keys, which the row count does not show."""
    gone, rows = diff.row_changes.removed.count, diff.old.row_count
    is_many = gone >= MAX_REPLACED_KEYS * rows and HOLD_THRESHOLDS.is_many(gone, rows)
    if drift.volume and not skipped:
        yield Damage("", drift.volume.kind, drift.volume.detail, drift.volume.detail)
    elif diff.key and not is_replaced and is_many:
        words = (
            f"{gone:,} of its {counted(rows, 'row')} are gone, going by {', '.join(diff.key)};"
            f" it now has {diff.new.row_count:,}"
        )
        advice = " (if every version has new rows, describe it with `refresh: replace`)"
        yield Damage("", "lost", words, words + advice * (gone == rows))


def _shifts(diff: RowDiff, drift: Diff, relabelled: set[str]) -> Iterator[Damage]:
    """Yield the shifts of whole columns, apart from those that the description announces."""
    for shift in drift.value_shifts:
        name = shift.column
        types = {diff.old.types.get(name, diff.new.types[name]), diff.new.types[name]}
        is_retyped = len(types) > 1 and not types <= set(NUMERIC_TYPES)
        is_announced = shift.kind == "recoded" and (is_retyped or name in relabelled)
        if shift.kind != "crs" and not is_announced:
            changed = diff.row_changes.changed_by_column.get(name)
            count = f"{counted(changed, 'row')} changed" if changed else None
            reason = f"{_SHIFTS[shift.kind]} ({count or f'of {diff.new.row_count:,} rows'})"
            yield Damage(name, shift.kind, reason, shift.detail)


def _shuffled(diff: RowDiff, rows: PairedRows) -> Iterator[Damage]:
    """Yield the shuffled flags and sparse columns, of which a snapshot sees too few values."""
    weights = rows.weights[rows.kept]
    for column in rows.columns if diff.key else ():
        old, new = column.old.hashes[rows.kept], column.new.hashes[rows.kept]
        changed = old != new
        # A value that moves changes two rows.
        count = diff.row_changes.changed_by_column.get(column.name, 0)
        if min(count, changed.sum()) < 2 * HOLD_THRESHOLDS.min_rows:
            continue
        rare = weights.sum() - np.bincount(np.unique(old, return_inverse=True)[1], weights).max()
        values, places = np.unique([old[changed], new[changed]], return_inverse=True)
        lost, gained = (np.bincount(each, minlength=len(values)) for each in places.reshape(2, -1))
        net, by_chance = np.abs(gained - lost)[values != 0], np.sqrt(gained + lost)[values != 0]
        # The counts in a sample differ by chance, even where the table's do not.
        allowed = MAX_COUNT_CHANGE + 2 * (changed.sum() < count)
        is_sparse = rare <= min(MAX_RARE_SHARE * weights.sum(), count)
        if is_sparse and net.sum() <= allowed * by_chance.sum():
            words = f"it holds the same values as before, on other rows: {counted(count, 'row')}"
            yield Damage(column.name, "shuffled", f"{words} changed", f"{words} changed")
