"""The reasons to hold a package because its data looks damaged beside the versions before it.

They are drift's signs of damage in paired rows, with stricter thresholds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from data_package.dataset import Dataset
from data_package.row_diff import RowDiff
from data_package.sql import query_batches
from drift import (
    Counts,
    Damage,
    Provenance,
    Thresholds,
    damage_in_rows,
    diff_snapshots,
    paired_rows,
    slow_losses,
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
    new_rows_factor=7,
    min_rows=3,
    rule_share=0.1,
    group_share=0.01,
    lost_group_share=0,
    slow_share=0.2,
    loose_signs=True,
)
"""An ordinary refresh drops or changes a few rows in a hundred, and these are well beyond that."""
MAX_FEWER_NEW_ROWS = 0.15
"""A version whose rows are all new may be this much smaller, as February is beside January."""
MAX_REPLACED_KEYS = 0.4
"""The share of keys that may give way to new ones, as they do in a rolling window."""
_COLUMNS_TO_ALIGN = 6
"""Without a key, this many of the kept columns find the rows on which a rename shows."""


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
    proven, guessed = _old_names(diff)
    old_names = proven | guessed
    past = [
        Counts(each.rows, {n: each.filled.get(old, 0) for n, old in old_names.items()})
        for each in past
    ]
    thresholds = replace(HOLD_THRESHOLDS, series=is_replaced, past=tuple(past))
    found: list[Damage] = []
    are_new = is_replaced
    if old_names:
        was, now = ({c.name: {*(c.values or ())} for c in d.columns} for d in (diff.old, diff.new))
        # New labels are in the description, where someone has written them.
        relabelled = {name for name, old in old_names.items() if was[old] - now[name]}
        relabelled |= {n for n, old in proven.items() if _kind(diff.old, old) != _kind(diff.new, n)}
        size, key = max(past[-1].rows, diff.new.counts.rows), diff.new.description.key
        tables = diff.old.rows, diff.new.rows
        rows = paired_rows(*tables, old_names, size, key, is_replaced, _differing(diff, size))
        found, are_new = damage_in_rows(rows, thresholds, relabelled, guessed), rows.is_replaced
    found[:0] = _lost_rows(diff, past[-1].rows, are_new)
    first: dict[str, Damage] = {}
    for each in (*found, *slow_losses(diff.new.counts, thresholds)):
        first.setdefault(each.column, each)
    return list(first.values())


def _kind(dataset: Dataset, column: str) -> str:
    return "number" if dataset.types[column] in NUMERIC_TYPES else dataset.types[column]


def _old_names(diff: RowDiff) -> tuple[dict[str, str], dict[str, str]]:
    """Return the earlier name of each column where that is sure, and where it is a guess.

    Damage hides a rename, so a new column that nothing matches continues the one in its place.
    """
    was, now = ([column.name for column in side.columns] for side in (diff.old, diff.new))
    proven = {name: name for name in now if name in was and name not in diff.row_numbers}
    removed, added = [n for n in was if n not in now], [n for n in now if n not in was]
    if not (removed and added):
        return proven, {}
    shared = diff.key or [*proven][:_COLUMNS_TO_ALIGN]
    before, after = (
        take_snapshot(side.rows.projected(shared + names), side.description.key, Provenance())
        for side, names in ((diff.old, removed), (diff.new, added))
    )
    matching = diff_snapshots(before, after)
    proven |= {each.after: each.before for each in matching.renamed_candidates}
    guessed = {each.after: each.before for each in matching.rename_hints}
    removed = [name for name in removed if name not in (proven | guessed).values()]
    added = [name for name in added if name not in proven | guessed]
    places = zip(*((added, removed) if len(added) == len(removed) else (now, was)), strict=False)
    return proven, guessed | {n: old for n, old in places if n in added and old in removed}


def _lost_rows(diff: RowDiff, before: int, are_new: bool) -> Iterator[Damage]:
    """Yield lost rows, or else replaced keys, which the row count does not show."""
    after = diff.new.counts.rows
    share = MAX_FEWER_NEW_ROWS if are_new else HOLD_THRESHOLDS.lost_share
    if _is_much(before - after, before, share) or (before and not after):
        words = f"{counted(before, 'row')} became {after:,}"
        yield Damage("", "lost", words, words)
    is_kept = diff.key and diff.new.description.refresh != "replace"
    gone = diff.row_changes.removed.count if is_kept else 0
    if _is_much(gone, before, MAX_REPLACED_KEYS):
        words = (
            f"{gone:,} of its {counted(before, 'row')} are gone, going by {', '.join(diff.key)};"
            f" it now has {after:,}"
        )
        advice = " (if every version has new rows, describe it with `refresh: replace`)"
        yield Damage("", "lost", words, words + advice * (gone == before))


def _is_much(rows: int, of: int, share: float) -> bool:
    return rows >= share * of and HOLD_THRESHOLDS.is_many(rows, of)


def _differing(diff: RowDiff, size: int) -> Table:
    """Return both versions of the rows that differ. It has no rows if they are no minority."""

    def rows(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        counts, names = diff.row_changes, columns or diff.compared
        if counts.changed.count + max(counts.added.count, counts.removed.count) > size / 2:
            return
        with diff.database() as database:
            for side, absent in ("old", "added"), ("new", "removed"):
                selected = ", ".join(f"{side}_{diff.aliases[name]}" for name in names)
                query = f"SELECT {selected} FROM diff WHERE change <> '{absent}'"
                chosen = getattr(diff, side).rows.projected(names)
                yield from query_batches(database, query, chosen.schema)

    return Table(diff.new.rows.projected(diff.compared).schema, [rows])
