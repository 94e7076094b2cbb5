"""Detect rows that changed by one common rule, all over a table or in one group."""

from collections.abc import Iterator

import numpy as np

from drift.damage.groups import Grouping, filled_group
from drift.damage.new_rows import RARE
from drift.damage.number_rules import are_close, date_rules, number_rules, shape_rules
from drift.damage.rows import Damage, Mask, PairedColumn, PairedRows, commonest
from drift.damage.rule import MOST, Rule
from drift.damage.text_rules import recoded, spoiled_text
from drift.differences.column_pair import FEWEST_NUMBERS, FEWEST_VALUES, VARIED
from drift.differences.null_spikes import WIPED_OUT
from drift.thresholds import Thresholds
from table_io import count_distinct

_SPARSE = 1 / 3
"""The share of rows that may lack a sparse column's usual value. An even flag may flip anyway."""
_COUNT_CHANGE = 0.5
"""In a shuffle, the counts of values change by less than this share of what chance would give."""


def common_rule(
    column: PairedColumn,
    rows: PairedRows,
    groupings: list[Grouping],
    thresholds: Thresholds,
    is_relabelled: bool,
    loosely: bool,
) -> Damage | None:
    if np.count_nonzero(rows.changed(column)) < thresholds.min_rows:
        return None
    others = [each for each in groupings if each.column is not column]
    for rule in _rules(column, rows, thresholds, is_relabelled):
        if np.count_nonzero(rule.rows) < thresholds.min_rows or (rule.is_loose and not loosely):
            continue
        share = rows.weights[rule.rows].sum() / rows.weights[rule.among].sum()
        hit, unnamed, named = rule.rows, "", ""
        is_enough = rule.share is not None and share >= rule.share
        group = filled_group(hit, rule.among, others, thresholds) if not rule.is_loose else None
        if group and not (is_enough and (hit & group.rows).sum() < MOST * hit.sum()):
            hit, unnamed, named = hit & group.rows, f" {group.unnamed}", f" {group.named}"
        elif not is_enough:
            continue
        reason = f"{rows.counted(hit)}{unnamed} {rule.words}"
        detail = f"{rows.counted(hit)}{named} {rule.words}{rule.values}"
        return Damage(column.name, rule.kind, reason, detail, rule.factor)
    return None


def _rules(
    column: PairedColumn, rows: PairedRows, thresholds: Thresholds, is_relabelled: bool
) -> Iterator[Rule]:
    old, new = column.old, column.new
    filled = rows.kept & (old.hashes != 0)
    yield from _swapped(column, rows, thresholds)
    yield from _shuffled(column, rows)
    yield Rule("emptied", filled & (new.hashes == 0), filled, None, "lost their value")
    if not (changed := rows.changed(column) & filled & (new.hashes != 0)).any():
        return
    hit = changed & (new.hashes == commonest(new.hashes[changed]))
    if column.kind != "date":
        yield from _flooded(column, rows, filled, hit, thresholds)
    # Numbers that became one and the same did not change their size, unless they were rounded.
    is_flood = count_distinct(old.hashes[hit]) >= FEWEST_NUMBERS
    is_rounding = column.kind == "number" and are_close(old.numbers[hit])
    moved = changed & ~hit if is_flood and not is_rounding else changed
    if column.kind == "shape":
        yield from shape_rules(column, thresholds)
    elif column.kind == "date":
        yield from date_rules(column, rows, moved, thresholds)
    else:
        yield from number_rules(column, rows, moved, thresholds)
        if column.has_traits:
            yield from spoiled_text(column, filled, changed, thresholds.rule_share)
        if not is_relabelled:
            yield from recoded(column, rows, filled, changed, thresholds)
    if column.has_traits and not is_relabelled:
        unread = changed & np.isfinite(old.numbers) & np.isnan(new.numbers)
        words = f"can no longer be read as {column.kind}s"
        yield Rule("recoded", unread, filled, thresholds.spike_share, words, is_loose=True)


def _flooded(
    column: PairedColumn, rows: PairedRows, filled: Mask, hit: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    """Yield the rows that took one value, unless it may be the next status or stamp."""
    row, old = int(np.argmax(hit)), column.old.hashes
    had = old == column.new.hashes[row]
    is_zero, replaced = column.new.numbers[row] == 0 and rows.is_steady, count_distinct(old[hit])
    is_status = had.any() and count_distinct(old[filled]) < VARIED
    if replaced >= 2 if is_zero else replaced >= FEWEST_NUMBERS and not is_status:
        # A value that next to no row held may be the start of a slow loss.
        is_new = replaced >= VARIED and rows.weights[had].sum() < RARE * rows.weights[hit].sum()
        share = thresholds.spike_share / 4 if is_new and thresholds.loose_signs else None
        words = "took one and the same value", f", {column.label(row, True)}"
        yield Rule("flooded", hit, filled & ~had, share, *words)


def _swapped(column: PairedColumn, rows: PairedRows, thresholds: Thresholds) -> Iterator[Rule]:
    """Yield a trade of values with another column. One way only is a lag, as in `yesterday`."""
    changed = rows.changed(column)
    for other in rows.most_changed:
        hit = changed & (column.new.hashes == other.old.hashes)
        hit &= column.old.hashes == other.new.hashes
        is_most = hit.sum() >= MOST * changed.sum()
        if is_most and count_distinct(column.old.hashes[hit]) >= FEWEST_VALUES:
            among = rows.kept & (column.old.hashes != other.old.hashes)
            words = f"traded values with {other.name!r}"
            yield Rule("swapped", hit, among, thresholds.moved_share, words)


def _shuffled(column: PairedColumn, rows: PairedRows) -> Iterator[Rule]:
    """Yield the same values on other rows, except for row numbers and ranks."""
    changed, (old, new) = rows.changed(column), column.codes
    lost, gained = (np.bincount(each[changed], minlength=len(column.values)) for each in (old, new))
    rare = rows.kept & (old != np.argmax(np.bincount(old[rows.kept], rows.weights[rows.kept])))
    is_sparse = rows.weights[rare].sum() <= _SPARSE * rows.weights[rows.kept].sum()
    values, weight = np.count_nonzero(lost + gained), rows.weights[changed].mean()
    # The counts in a sample differ by chance, even where the table's do not.
    allowed = _COUNT_CHANGE * (is_sparse or values > FEWEST_NUMBERS) + 2 * (weight > 1)
    is_same = np.abs(gained - lost).sum() <= allowed * np.sqrt(gained + lost).sum()
    is_same &= is_sparse or values >= FEWEST_VALUES
    if values >= 2 * VARIED:
        # A sample holds only one in so many of the rows to which a value may have gone.
        found, had = (each[column.values != 0].sum() for each in (np.minimum(lost, gained), lost))
        is_same &= found >= VARIED and found * weight >= WIPED_OUT * had
    is_same &= rare.any() and changed.sum() >= 2 * FEWEST_VALUES and not rows.is_serial(column)
    if is_same and rows.is_steady and _correlation(column, rows.kept) <= MOST:
        words = "hold the same values as before, on other rows"
        yield Rule("shuffled", changed, rare, 1 if is_sparse else MOST, words, is_loose=True)


def _correlation(column: PairedColumn, kept: Mask) -> float:
    """Return the rank correlation of the old and new numbers, or 0 if there is none."""
    both = kept & np.isfinite(column.old.numbers + column.new.numbers)
    ranks = [np.unique(c.numbers[both], return_inverse=True)[1] for c in (column.old, column.new)]
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(each.any() for each in ranks) else 0
