"""Detect rows that changed by one common rule, all over a table or in one group."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from drift.changes import ShiftKind
from drift.damage.groups import Grouping, filled_group
from drift.damage.rows import Damage, Mask, PairedColumn, PairedRows
from drift.differences.column_pair import FEWEST_NUMBERS, FEWEST_VALUES, VARIED
from drift.differences.examples import number
from drift.differences.level_shifts import EXTREME_FACTOR
from drift.differences.units import FINE, SIZEABLE
from drift.profiles.traits import (
    GARBLED,
    LENGTH,
    NOT_ASCII,
    QUESTION_MARK,
    UNKNOWN,
    WEEK,
    ZERO_PADDED,
)
from drift.thresholds import Thresholds

MOST = 0.5
"""Dates must move on this share of the rows, since some renewals also add one fixed time."""
_EXACT = 1e-3
_SPREAD = 0.05
"""Numbers that lie closer together, as large ids do, fit a factor when they are only offset."""
_REVISED = 1.25
"""The factor by which a revision may blur a common one. Real growth varies by more."""


class Rule(NamedTuple):
    """One way in which values changed."""

    kind: ShiftKind
    rows: Mask
    among: Mask
    """The rows on which the rule would show."""
    share: float | None
    """The share of those that is damage in itself. With None, the rows must fill a group."""
    words: str
    values: str = ""
    factor: float | None = None


def common_rule(
    column: PairedColumn, rows: PairedRows, groupings: list[Grouping], thresholds: Thresholds
) -> Damage | None:
    filled = rows.kept & (column.old.hashes != 0)
    changed = filled & (column.old.hashes != column.new.hashes)
    if np.count_nonzero(changed) < thresholds.min_rows:
        return None
    others = [each for each in groupings if each.column is not column]
    for rule in _rules(column, filled, changed, thresholds):
        if np.count_nonzero(rule.rows) < thresholds.min_rows:
            continue
        share = rows.weights[rule.rows].sum() / rows.weights[rule.among].sum()
        hit, unnamed, named = rule.rows, "", ""
        is_enough = rule.share is not None and share >= rule.share
        group = filled_group(rule.rows, rule.among, others, thresholds)
        if group and not (is_enough and (hit & group.rows).sum() < MOST * hit.sum()):
            hit, unnamed, named = hit & group.rows, f" {group.unnamed}", f" {group.named}"
        elif not is_enough:
            continue
        reason = f"{rows.counted(hit)}{unnamed} {rule.words}"
        detail = f"{rows.counted(hit)}{named} {rule.words}{rule.values}"
        return Damage(column.name, rule.kind, reason, detail, rule.factor)
    return None


def _rules(
    column: PairedColumn, filled: Mask, changed: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    old, new = column.old, column.new
    yield Rule("emptied", changed & (new.hashes == 0), filled, None, "lost their value")
    changed = changed & (new.hashes != 0)
    if not changed.any():
        return
    if column.kind == "date":
        if column.has_traits:
            yield from _moved_dates(column, changed)
    elif column.has_traits:
        yield from _spoiled_text(column, filled, changed, thresholds.rule_share)
    if column.kind == "number":
        yield from _scaled(column, filled & (old.numbers != 0), changed, thresholds.rule_share)
    # A status or a stamp gives way to one value in the ordinary course of things.
    if column.kind != "date" and _distinct(old.hashes[filled]) >= VARIED:
        value = _commonest(new.hashes[changed])
        hit = changed & (new.hashes == value)
        if _distinct(old.hashes[hit]) >= FEWEST_NUMBERS:
            shown = f", {number(new.numbers[hit][0])}" * (column.kind == "number")
            among = filled & (old.hashes != value)
            yield Rule("flooded", hit, among, None, "took one and the same value", shown)


def _scaled(column: PairedColumn, among: Mask, changed: Mask, share: float) -> Iterator[Rule]:
    old, new = column.old.numbers, column.new.numbers
    with np.errstate(all="ignore"):
        ratios = new / old
        folds = np.log(np.abs(ratios))
    is_far = np.abs(folds) > np.log(SIZEABLE) + _EXACT
    sizeable = changed & np.isfinite(folds) & (is_far | (ratios < 0))
    if not sizeable.any() or np.ptp(old[sizeable]) <= _SPREAD * np.abs(old[sizeable]).max():
        return
    # Of a sorted half that shares one ratio, the middle has that ratio. Large numbers round best.
    larger = sizeable & (np.abs(new) >= np.median(np.abs(new[sizeable])))
    factor = float(np.quantile(ratios[larger], 0.5, method="lower"))
    with np.errstate(all="ignore"):
        hit = changed & among & (np.abs(new - old * factor) <= _EXACT * abs(new) + column.step / 2)
    # Small numbers fit any factor within their rounding, unless they fit it exactly.
    telling = hit & ((np.abs(new) >= FINE * column.step) | (ratios == factor))
    if (
        _distinct(old[telling]) >= FEWEST_NUMBERS
        and (hit & sizeable).sum() >= MOST * sizeable.sum()
    ):
        factor = float(f"{factor:.4g}")
        words = "were multiplied by one factor"
        yield Rule("unit", hit, among, share, words, f", {number(factor)}", factor)
    # Numbers that were also revised share no factor, but a large one shows all the same.
    for word, way in ("larger", folds), ("smaller", -folds):
        hit = sizeable & (way >= np.log(EXTREME_FACTOR))
        if hit.any():
            hit &= np.abs(way - np.median(way[hit])) <= np.log(_REVISED)
        if _distinct(old[hit]) >= FEWEST_VALUES and hit.sum() >= MOST * (way > 1).sum():
            times = f", by about {number(round(np.exp(np.median(way[hit]))))} times"
            yield Rule("level", hit, among, share, f"became far {word}", times)


def _moved_dates(column: PairedColumn, all_changed: Mask) -> Iterator[Rule]:
    known = (column.old.traits != UNKNOWN) & (column.new.traits != UNKNOWN)
    if not (changed := all_changed & known).any():
        return
    moves = (column.new.traits.astype(int) - column.old.traits + WEEK // 2) % WEEK - WEEK // 2
    move = _commonest(moves[changed])
    hit = changed & (moves == move)
    # Stamps that are brought up to date have few values, and move by any number of weekdays.
    before, after = (_distinct(cells.hashes[hit]) for cells in (column.old, column.new))
    if before == after >= FEWEST_NUMBERS and hit.sum() >= MOST * changed.sum():
        by = f": {number(move / 60)} hours, apart from any whole weeks"
        hit |= all_changed & ~known  # The dates whose time was not kept are taken to be like these.
        # Rows that were not found again count too: a report that is dated anew has other figures.
        among = column.old.hashes != 0
        yield Rule("level", hit, among, MOST, "moved by one and the same time", by)


def _spoiled_text(
    column: PairedColumn, filled: Mask, changed: Mask, share: float
) -> Iterator[Rule]:
    old, new = column.old.traits, column.new.traits
    gained, lost = new & ~old, old & ~new
    was, now = old & LENGTH, new & LENGTH
    replaced = (gained & QUESTION_MARK > 0) & (old & NOT_ASCII > 0)
    garbled = changed & ((gained & GARBLED > 0) | replaced)
    if garbled.sum() > 2 * np.count_nonzero(lost[changed] & GARBLED):
        yield Rule("recoded", garbled, filled, 0, "have garbled characters")
    shorter = changed & (now < was) & ~np.isin(column.new.hashes, column.old.hashes)
    unpadded = shorter & (lost & ZERO_PADDED > 0)
    if unpadded.sum() >= MOST * changed.sum():
        padded = filled & (old & ZERO_PADDED > 0)
        yield Rule("recoded", unpadded, padded, share, "lost their leading zeros")
    if shorter.any() and column.kind == "text":
        length = _commonest(now[shorter])
        cut = shorter & (now == length)
        if _distinct(column.old.hashes[cut]) >= FEWEST_VALUES and cut.sum() >= MOST * changed.sum():
            words = f"were cut to {length:.0f} characters"
            yield Rule("recoded", cut, filled & (was > length), 2 * share, words)


def _distinct(values: np.ndarray) -> int:
    return len(np.unique(values))


def _commonest(values: np.ndarray) -> Any:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[np.argmax(counts)]
