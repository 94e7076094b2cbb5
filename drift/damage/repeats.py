"""Detect added rows that repeat others, as after a load that ran twice or a join that fans out."""

import numpy as np

from drift.damage.groups import Grouping, filled_group
from drift.damage.rows import Damage, Mask, PairedRows
from drift.differences.volume import MOSTLY_DISTINCT
from drift.thresholds import Thresholds
from table_io import Hashes, count_distinct, mix

_UNSEEN = 5
"""Old rows that show no repeats may still have a chance of this many."""


def repeated_rows(
    rows: PairedRows, groupings: list[Grouping], thresholds: Thresholds
) -> Damage | None:
    """Detect copies of whole rows, or else of all their columns but one."""
    if np.count_nonzero(rows.added) < thresholds.min_rows:
        return None
    before, after = (rows.weights[side].sum() for side in (rows.in_old, rows.in_new))
    least = thresholds.lost_share / 2 * after
    cells = [
        [mix(side.hashes + np.uint64(n)) for side in (column.old, column.new)]
        for n, column in enumerate(rows.columns)
    ]
    old, new = (np.sum(side, axis=0) for side in zip(*cells, strict=True))

    def copies(was: Hashes, now: Hashes) -> tuple[Mask, float]:
        """Return the rows that repeat an earlier one, and how many more they are than before."""
        alike = 1 - count_distinct(was[rows.in_old]) / rows.in_old.sum()
        repeats = rows.in_new.copy()
        repeats[np.flatnonzero(repeats)[np.unique(now[repeats], return_index=True)[1]]] = False
        surplus = rows.weights[repeats].sum() - alike * after
        is_all_growth = surplus >= min(MOSTLY_DISTINCT * (after - before), after / 2)
        # Rows that are alike by chance grow with the square of the count.
        by_chance = (alike * before + (1 if is_all_growth else _UNSEEN)) * (after / before) ** 2
        is_many = surplus >= by_chance and repeats.sum() >= thresholds.min_rows
        return repeats, surplus if is_many and 1 - alike >= MOSTLY_DISTINCT else 0

    repeats, surplus = copies(old, new)
    if surplus:
        twice = rows.in_new & np.isin(new, new[repeats])
        group = filled_group(twice, rows.in_new, groupings, thresholds)
        if group and (repeats & group.rows).sum() >= MOSTLY_DISTINCT * repeats.sum():
            count, words = rows.counted(repeats & group.rows), "repeat another row"
            reason, detail = (f"{count} {each} {words}" for each in (group.unnamed, group.named))
            return Damage("", "duplicated", reason, detail)
    if surplus >= least:
        words = f"{rows.counted(repeats)} repeat another row"
        return Damage("", "duplicated", words, words)
    for column, (was, now) in (
        zip(rows.columns, cells, strict=True) if after >= before + least else ()
    ):
        repeats, surplus = copies(old - was, new - now)
        if surplus >= least:
            words = f"{rows.counted(repeats)} repeat another row in all but this column"
            return Damage(column.name, "duplicated", words, words)
    return None
