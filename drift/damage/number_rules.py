"""The rules by which damage changes numbers, dates and shapes."""

from collections.abc import Iterator

import numpy as np

from drift.damage.rows import MONTH, Mask, PairedColumn, PairedRows, commonest
from drift.damage.rule import MOST, Rule
from drift.differences.column_pair import FEWEST_NUMBERS, FEWEST_VALUES, VARIED
from drift.differences.examples import number
from drift.differences.level_shifts import MOST_GROWTH
from drift.differences.units import FINE, SIZEABLE, SLIGHT
from drift.profiles.traits import UNKNOWN, WEEK
from drift.snapshot import Floats
from drift.thresholds import Thresholds
from ridescore_core import counted
from table_io import count_distinct

EXTREME_FACTOR = 30
"""No revision makes a number this many times larger or smaller."""
_EXACT = 1e-3
_SPREAD = 0.05
"""Numbers that lie closer together, as large ids do, fit a factor when they are only offset."""
_REVISED = 0.2
"""The logarithm of the most by which a revision blurs a factor. Real growth varies by more."""
_NEARLY = 0.8
"""A row counts as having jumped from this share of the required factor."""
_MINUTES_A_DAY = 24 * 60


def number_rules(
    column: PairedColumn, rows: PairedRows, changed: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    old, new = column.old.numbers, column.new.numbers
    both = np.isfinite(old + new)
    among, changed = both & (old != 0), changed & both & (old != new)
    if not changed.any():
        return
    ratios = np.where(changed & among & (new != 0), new / old, np.nan)
    is_one_signed = abs(np.sign(old[among]).sum()) >= _NEARLY * among.sum()
    flipped = (ratios < 0) & (is_one_signed | (np.abs(ratios + 1) <= 1 - _NEARLY))
    yield Rule("sign", flipped, among, thresholds.moved_share, "changed their sign")
    yield from _one_factor(column, ratios, among, thresholds)
    yield from _one_formula(column, rows, changed, both, thresholds)
    if count_distinct(column.old.hashes[among]) > 1 and not rows.is_serial(column):
        yield from _jumps(column, rows, np.log(np.abs(ratios)), among, thresholds)


def are_close(numbers: Floats) -> bool:
    return bool(np.ptp(numbers) <= _SPREAD * np.abs(numbers).max())


def _one_factor(
    column: PairedColumn, ratios: Floats, among: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    """Yield a sizeable factor or that of a known unit, if the numbers fit it to their rounding."""
    old, new = column.old.numbers, column.new.numbers
    sizeable = (ratios < 1 / SIZEABLE - _EXACT) | (ratios > SIZEABLE + _EXACT)
    for scaled in filter(np.any, (sizeable, np.isfinite(ratios))):
        # Of a sorted half that shares one ratio, the middle has it. Large numbers round best.
        larger = scaled & (np.abs(new) >= np.quantile(np.abs(new[scaled]), 0.5, method="lower"))
        factor = float(np.quantile(ratios[larger], 0.5, method="lower"))
        is_unit = np.isclose(abs(np.log(abs(factor))), np.abs(np.log(SLIGHT)), 0, _EXACT / 2).any()
        error = (_EXACT**2 if are_close(old[scaled]) else _EXACT) * np.abs(new)
        hit = np.isfinite(ratios) & (np.abs(new - old * factor) <= error + column.step / 2)
        # Small numbers fit any factor within their rounding, unless they fit it exactly.
        is_precise = np.abs(new) >= FINE * column.step
        telling = count_distinct(column.old.hashes[hit & (is_precise | (ratios == factor))])
        fewest = FEWEST_VALUES if is_precise[hit].all() else FEWEST_NUMBERS
        is_told = telling >= fewest if scaled is sizeable else is_unit and telling >= 2 * VARIED
        if is_told and hit[scaled].mean() >= MOST:
            factor = float(f"{factor:.4g}")
            words = "were multiplied by one factor", f", {number(factor)}"
            share = thresholds.group_share if telling >= 2 * VARIED else thresholds.rule_share
            yield Rule("unit", hit, among, share, *words, factor)


def _one_formula(
    column: PairedColumn, rows: PairedRows, changed: Mask, among: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    """Yield an offset, or a factor and an offset, that is large against the numbers' spread."""
    old, new = column.old.numbers, column.new.numbers
    values, first = np.unique(old[changed], return_index=True)
    # Whole numbers that are all different are ids or times, as are any among daily figures.
    is_counter = column.step == 1 and (len(values) == changed.sum() or not rows.is_steady)
    if is_counter or len(values) < FEWEST_VALUES:
        return
    half, results = len(values) // 2, new[changed][first]
    slope = float(np.median((results[-half:] - results[:half]) / (values[-half:] - values[:half])))
    slope = 1 if 1 / SIZEABLE <= slope <= SIZEABLE or len(values) < VARIED else slope
    offset = float(np.median((new - slope * old)[changed]))
    move = np.median(np.abs(new - old)[changed])
    spread = np.median(np.abs(old[among] - np.median(old[among])))
    hit = changed & (np.abs(new - slope * old - offset) <= move / 100 + column.step * (slope != 1))
    if slope and move > max(spread / 2, column.step) and hit[changed].mean() >= MOST:
        formula = (
            f"times {slope:.3g}, plus {offset:.3g}" if slope != 1 else f"plus {number(offset)}"
        )
        words = "changed by one and the same formula"
        yield Rule("level", hit, among, thresholds.rule_share, words, f": {formula}")


def _jumps(
    column: PairedColumn, rows: PairedRows, folds: Floats, among: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    """Yield numbers that jumped one way. They share no exact factor if they were also revised."""
    least, nearly = np.log([thresholds.jump_factor, _NEARLY * thresholds.jump_factor])
    old, new = np.abs(column.old.numbers), np.abs(column.new.numbers)
    is_precise = np.fmax(old, new) >= FINE * column.step
    for word, sign in ("larger", 1), ("smaller", -1):
        way, words = sign * folds, f"became far {word}"
        if not (jumped := way >= nearly).any():
            continue
        # Figures of the day jump both ways, so only the balance counts.
        opposite = np.mean(way[among] <= -nearly)
        fold, alike = _cluster(np.where(is_precise, way, np.nan), nearly)
        fewest = FEWEST_VALUES if fold >= np.log(EXTREME_FACTOR) else VARIED
        # A whole column may grow by more than a part of it may pull away from the rest.
        is_far = fold >= least or alike.sum() <= MOST * among.sum()
        if is_far and count_distinct(column.old.hashes[alike]) >= fewest:
            factor = float(f"{np.exp(sign * fold):.2g}")
            share = thresholds.rule_share + opposite
            yield Rule("level", alike, among & is_precise, share, words, times(fold), factor)
        fold = np.median(way[jumped])
        may_be_growth = fold < np.log(MOST_GROWTH)
        if (
            fold >= least
            and jumped.sum() >= FEWEST_NUMBERS
            and not (may_be_growth and rows.have_grown)
        ):
            share = (thresholds if fold >= np.log(EXTREME_FACTOR) else Thresholds).moved_share
            # The ratios of unrelated numbers vary more than the numbers themselves do.
            is_loose = may_be_growth or way[jumped].std() >= np.log(old[jumped]).std()
            yield Rule("level", jumped, among, share + opposite, words, times(fold), None, is_loose)


def _cluster(folds: Floats, least: float) -> tuple[float, Mask]:
    """Return a logarithm around which the ratios crowd, with few to either side, and its rows."""
    ordered = np.sort(folds[np.isfinite(folds)])
    middles = np.append(ordered[ordered >= least], least)
    widths = np.minimum(middles / 4, _REVISED)
    inside, around = (
        np.searchsorted(ordered, middles + reach) - np.searchsorted(ordered, middles - reach)
        for reach in (widths, 3 * widths)
    )
    best = np.argmax(lead := inside - 2 * (around - inside))
    rows = (np.abs(folds - middles[best]) <= widths[best]) & (lead[best] > np.sqrt(around[best]))
    return float(np.median(folds[rows])) if rows.any() else 0, rows


def times(fold: float) -> str:
    """Return the words for a factor, given its logarithm."""
    return f", by about {number(float(f'{np.exp(abs(fold)):.2g}'))} times"


def date_rules(
    column: PairedColumn, rows: PairedRows, changed: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    old, new = column.old, column.new
    # Rows that were not found again count too: a report that is dated anew has other figures.
    among, changed = old.hashes != 0, changed & np.isfinite(old.numbers + new.numbers)
    known = changed & (old.traits != UNKNOWN) & (new.traits != UNKNOWN)
    if not (column.has_traits and known.any()):
        return
    moves = np.round((new.numbers - old.numbers) * _MINUTES_A_DAY)
    if column.step:  # A snapshot keeps only a date's month, and its minute of the week.
        moves = (new.traits.astype(int) - old.traits + WEEK // 2) % WEEK - WEEK // 2
    move = commonest(moves[known])
    hit = known & (moves == move)
    # Stamps that are brought up to date have few values, and move by any number of weekdays.
    before, after = (count_distinct(cells.hashes[hit]) for cells in (old, new))
    if before == after >= FEWEST_NUMBERS and hit[known].mean() >= MOST:
        days, minutes = divmod(abs(int(move)), _MINUTES_A_DAY)
        span = f"{number(abs(move) / 60)} h" if minutes else counted(days, "day")
        by = f": {span} {'earlier' if move < 0 else 'later'}"
        by = f": {number(move / 60)} hours, apart from any whole weeks" if column.step else by
        hit |= changed & ~known  # The dates whose time was not kept are taken to be like these.
        # Some renewals also add one fixed time, but a longer one than a time zone does.
        share = MOST if column.step or days else thresholds.rule_share
        yield Rule("level", hit, among, share, "moved by one and the same time", by)
    is_recent = new.numbers >= np.maximum(old.numbers, np.nanmax(new.numbers) - 1.5 * MONTH)
    if rows.is_steady:
        moved = changed & ~is_recent
        yield Rule("level", moved, among, thresholds.moved_share, "have other dates", is_loose=True)


def shape_rules(column: PairedColumn, thresholds: Thresholds) -> Iterator[Rule]:
    distances = np.abs(column.new.centres - column.old.centres)
    if (moved := distances > column.step).any():
        was, now = (point(cells.centres[moved][0]) for cells in (column.old, column.new))
        words = "have shapes that moved", f", one from {was} to {now}"
        yield Rule("moved", moved, np.isfinite(distances), thresholds.moved_share, *words)


def point(centre: complex) -> str:
    return f"({number(centre.real)} {number(centre.imag)})"
