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
        repeats = rows.in_new.copy()
        if count_distinct(now[repeats]) > repeats.sum() - thresholds.min_rows:
            return repeats, 0
        alike = 1 - count_distinct(was[rows.in_old]) / rows.in_old.sum()
        repeats[np.flatnonzero(repeats)[np.unique(now[repeats], return_index=True)[1]]] = False
        surplus = rows.weights[repeats].sum() - alike * after
        is_all_growth = surplus >= min(MOSTLY_DISTINCT * (after - before), after / 2)
        # Rows that are alike by chance grow with the square of the count.
        by_chance = (alike * before + (1 if is_all_growth else _UNSEEN)) * (after / before) ** 2
        # Far more copies than added rows come of a column that lost its values.
        is_copied = by_chance <= surplus <= 2 * rows.weights[rows.added].sum()
        return repeats, surplus if is_copied and 1 - alike >= MOSTLY_DISTINCT else 0

    # A new period or category may well have the figures of another.
    labels = {each.column.name for each in groupings}
    names = [column.name for column in rows.columns]
    for name, (was, now) in zip(["", *names], [(np.uint64(0),) * 2, *cells], strict=True):
        if name and after <= before:
            break
        repeats, surplus = copies(old - was, rest := new - now)
        places = ["", ""]
        if surplus and name not in labels:
            twice = rows.in_new & np.isin(rest, rest[repeats])
            group = filled_group(twice, rows.in_new, groupings, thresholds)
            if group and (repeats & group.rows).sum() >= MOSTLY_DISTINCT * repeats.sum():
                repeats, places = repeats & group.rows, [f" {group.unnamed}", f" {group.named}"]
        if places[0] or surplus >= least:
            words = "repeat another row" + " in all but this column" * bool(name)
            reason, detail = (f"{rows.counted(repeats)}{place} {words}" for place in places)
            return Damage(name, "duplicated", reason, detail)
    return None
