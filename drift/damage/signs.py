"""Gather the signs of damage that paired rows show, and those that a table's past counts show."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

import numpy as np

from drift.damage.arrivals import arrivals_of
from drift.damage.common_rules import common_rule
from drift.damage.groups import groupings_of
from drift.damage.lost_groups import lost_groups
from drift.damage.new_rows import unlike_rows
from drift.damage.repeats import repeated_rows
from drift.damage.rows import Damage, PairedRows
from drift.damage.spikes import spike
from drift.differences.null_spikes import ORDINARY
from drift.snapshot import Counts
from drift.thresholds import Thresholds


@np.errstate(all="ignore")  # Ratios and logarithms of zeros and nulls are NaN, which fits no rule.
def damage_in_rows(
    rows: PairedRows,
    thresholds: Thresholds,
    relabelled: Collection[str],
    guessed: Collection[str] = (),
) -> list[Damage]:
    """Return the signs. In a `relabelled` column, a label may give way to another.

    A `guessed` column may be another one than the old, so its values may differ in any loose way.
    """
    if not (rows.in_old.any() and rows.in_new.any()):
        return []
    groupings = groupings_of(rows)
    arrivals = arrivals_of(rows, groupings, thresholds.min_rows)
    found = [repeated_rows(rows, groupings, thresholds)]
    for column in rows.columns:
        is_relabelled, is_guessed = column.name in relabelled, column.name in guessed
        judged = [] if is_guessed and not rows.is_replaced else arrivals
        loosely = thresholds.loose_signs and not (is_guessed or rows.is_replaced)
        found.append(
            common_rule(column, rows, groupings, thresholds, is_relabelled, loosely)
            or (spike(column, rows, thresholds) if thresholds.loose_signs else None)
            or unlike_rows(column, rows, judged, thresholds)
        )
    return [*filter(None, found), *lost_groups(groupings, thresholds, {*relabelled, *guessed})]


def slow_losses(now: Counts, thresholds: Thresholds, once: bool = False) -> Iterator[Damage]:
    """Yield the rows, or else each column's values, if they are far below their best past count.

    With `once`, a count that was as far down before is left out: it swings, or was reported.
    """
    past = [counts for counts in thresholds.past if counts.rows]
    if not (past and now.rows):
        return

    def peak(counts: Sequence[float], last: float) -> int | None:
        floors = [(1 - thresholds.slow_share) * best for best in accumulate(counts, max)]
        was_down = any(0 < floor >= count for count, floor in zip(counts, floors, strict=True))
        is_down = last <= floors[-1] and last < counts[-1] and not (once and was_down)
        return len(counts) - 1 - int(np.argmax(counts[::-1])) if is_down else None

    def since(n: int) -> str:
        return f" over {len(past) - n} versions" * (len(past) - n > 1)

    n = peak([counts.rows for counts in past], now.rows)
    if n is not None and thresholds.is_many(past[n].rows - now.rows, past[n].rows):
        words = f"{past[n].rows:,} rows became {now.rows:,}{since(n)}"
        yield Damage("", "lost", words, words)
    for name, filled in now.filled.items():
        shares = [counts.filled.get(name, 0) / counts.rows for counts in past]
        if (n := peak(shares, filled / now.rows)) is None:
            continue
        fall, rows = shares[n] - filled / now.rows, min(past[n].rows, now.rows)
        if fall >= ORDINARY + 1 / np.sqrt(rows) and thresholds.is_many(fall * rows, rows):
            had = f"{past[n].filled[name]:,} of {past[n].rows:,} rows held a value"
            words = f"{had}, now {filled:,} of {now.rows:,}{since(n)}"
            yield Damage(name, "emptied", words, words)
