"""Detect a category or a period that has next to no rows left, as when a partition is lost."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from drift.damage.groups import BY_CHANCE, FILLED, Grouping, is_successor, totals, without_numbers
from drift.damage.rows import Damage, Mask
from drift.profiles.categories import MOST_LABELS, ROWS_PER_LABEL
from drift.snapshot import Positions
from drift.thresholds import Thresholds
from ridescore_core import counted

MAX_GROUPS = 100
"""Of more categories than this, small ones come and go."""
_GROUPS_SHOWN = 3


def lost_groups(
    groupings: list[Grouping], thresholds: Thresholds, relabelled: Collection[str]
) -> Iterator[Damage]:
    """Yield the lost groups, but not the same rows again under another column's name.

    In a `relabelled` column, rows that only took another label are not lost.
    """
    dated = [g for g in groupings if g.is_dated and g.rows.kept.any() and g.rows.added.any()]
    early = np.any([each.old < each.new.min() for each in dated], axis=0)
    losses = (_lost(each, early, thresholds, each.column.name in relabelled) for each in groupings)
    named: Mask | bool = False
    for rows, damage in sorted(filter(None, losses), key=lambda loss: -loss[0].sum()):
        if (rows & named).sum() < rows.sum() / 2:
            named = rows | named
            yield damage


def _lost(
    grouping: Grouping, early: Mask, thresholds: Thresholds, relabelled: bool
) -> tuple[Mask, Damage] | None:
    """Return the lost rows and their sign. `early` rows lie before all the new version's dates."""
    rows, column = grouping.rows, grouping.column
    was, sizes = grouping.sizes(rows.in_old), grouping.sizes(rows.in_old, weighted=True)
    now = np.bincount(grouping.new, minlength=grouping.size + 1)[:-1]
    removed = rows.in_old & ~rows.in_new
    left = np.bincount(grouping.new, rows.weights, grouping.size + 1)[:-1].astype(float)
    growth = min(rows.weights[rows.in_new].sum() / rows.weights[rows.in_old].sum(), 1)
    is_emptied = left <= (1 - FILLED) * growth * sizes
    is_emptied &= grouping.sizes(removed, weighted=True) >= FILLED * sizes
    gone = (was > 0) & ((now == 0) | is_emptied)
    stayed, came = np.flatnonzero((was > 0) & ~gone), np.flatnonzero((was == 0) & (now > 0))
    if not (gone.any() and len(stayed)):  # A new stamp leaves none of the old.
        return None if relabelled else _all_relabelled(grouping, np.flatnonzero(gone), came)
    first, last = grouping.spans(gone, was + now > 0)
    seen, lost = totals(was, first, last), totals(sizes, first, last)
    is_lost = lost >= thresholds.lost_group_share * sizes.sum() * (not grouping.is_dated)
    is_lost &= seen >= max(thresholds.min_rows, ROWS_PER_LABEL)
    # A group must be too large to be missed by a thin sample, or by rows that are drawn anew.
    groups = np.count_nonzero(was)
    elsewhere = rows.in_old & ~np.append(gone, False)[grouping.old]
    turnover = rows.weights[removed & elsewhere].sum() / rows.weights[elsewhere].sum()
    chance = max(
        min(turnover, max(1 - growth, 1 / 2)),
        sizes[gone].sum() / sizes.sum() * grouping.is_dated / 2,
    )
    is_lost &= chance**seen * groups < BY_CHANCE * ROWS_PER_LABEL
    if rows.weights.max() > 1:
        is_lost &= lost >= 2 * ROWS_PER_LABEL * rows.weights.max()
    if not grouping.is_dated and groups > MAX_GROUPS:
        is_lost &= lost >= thresholds.group_share * sizes.sum()
    if column.kind != "text" or relabelled:
        went = rows.in_old & (column.new.hashes == 0) if column.kind == "text" else removed
        is_lost &= totals(grouping.sizes(went), first, last) > seen / 2
    if turnover >= 1 / 2 and (relabelled or len(came)):
        return None  # Among rows that are all new, the group may have another label.
    if column.kind == "number":
        # A count or a score names no group: its other values change their rows as well.
        is_lost &= turnover < 1 / 2 or np.abs(now - was)[stayed].sum() < was[gone].sum() / 2

    def rolled_off(code: int) -> bool:
        """Whether the group is among the earliest, which leave a rolling window."""
        label = grouping.label(code, code)
        is_date_part = not re.search(r"[^\W\d]", without_numbers(label))
        if is_date_part and not (grouping.group(code, code).rows & rows.in_old & ~early).any():
            return True
        if column.kind != "text":
            return code < stayed[0] and (grouping.is_dated or came.max(initial=0) > stayed[-1])
        others = [*stayed[:MAX_GROUPS], *came[:1]]
        return len(came) > 0 and all(is_successor(grouping.label(n, n), label) for n in others)

    found = [n for n in np.flatnonzero(is_lost) if not rolled_off(first[n])]
    if not found:
        return None
    found.sort(key=lambda n: -lost[n])
    members = [grouping.group(first[n], last[n]).rows & rows.in_old for n in found]
    listed = [
        f"{grouping.label(first[n], last[n])} had {rows.counted(each)}"
        for n, each in zip(found[:_GROUPS_SHOWN], members, strict=False)
    ]
    more = f" (and so on for {len(found) - len(listed):,} more)" * (len(found) > len(listed))
    what = counted(len(found), "period" if grouping.is_dated else "group")
    lost_rows, rest = np.any(members, axis=0), round(totals(left, first, last)[found].sum())
    outcome = f", now {rest:,}" if rest else ", now none"
    reason = f"{what} had {rows.counted(lost_rows)}{outcome}"
    return lost_rows, Damage(column.name, "lost", reason, f"{', '.join(listed)}{more}{outcome}")


def _all_relabelled(
    grouping: Grouping, gone: Positions, came: Positions
) -> tuple[Mask, Damage] | None:
    """Detect that the rows of a new version share no label with the old, and are no stamps."""
    if grouping.column.kind != "text" or not 2 <= min(len(gone), len(came)) <= MOST_LABELS:
        return None
    was, now = ([grouping.label(n, n) for n in codes] for codes in (gone, came))
    if {*map(without_numbers, was)} & {*map(without_numbers, now)}:
        return None
    rows = grouping.rows
    reason = f"{rows.counted(rows.in_new)} hold none of its {len(was)} labels"
    detail = f"{reason}, such as {was[0]}, but others, such as {now[0]}"
    return rows.in_old, Damage(grouping.column.name, "recoded", reason, detail)
