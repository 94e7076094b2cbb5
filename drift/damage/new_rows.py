"""Detect new rows that are unlike the old ones."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from drift.changes import ShiftKind
from drift.damage.arrivals import FEWEST_UNDATED, Arrival
from drift.damage.groups import BY_CHANCE, FILLED
from drift.damage.number_rules import EXTREME_FACTOR, point, times
from drift.damage.rows import Cells, Damage, Mask, PairedColumn, PairedRows, commonest
from drift.differences.column_pair import FEWEST_NUMBERS, VARIED
from drift.differences.examples import number
from drift.differences.units import SIZEABLE, conversion_between
from drift.profiles.traits import GARBLED, LENGTH, ZERO_PADDED
from drift.snapshot import Floats, Positions
from drift.thresholds import Thresholds
from table_io import count_distinct

RARE = 0.25
"""What fills the new rows must have been on less than this share of the old ones."""
_INNER_QUANTILES = np.linspace(0.1, 0.9, 17)
_WIDER = 1.4
"""Numbers in another unit spread as the old ones did, to within this factor."""
_STANDARD_ERRORS = 4


class Difference(NamedTuple):
    kind: ShiftKind
    words: str
    values: str = ""
    factor: float | None = None


def unlike_rows(
    column: PairedColumn, rows: PairedRows, arrivals: list[Arrival], thresholds: Thresholds
) -> Damage | None:
    for arrival in arrivals:
        for kind, words, values, factor in _differences(column, arrival, rows, thresholds):
            count = rows.counted(rows.added & arrival.group.rows).replace("row", "new row")
            reason = " ".join(filter(None, [count, arrival.group.unnamed, words]))
            detail = " ".join(filter(None, [count, arrival.group.named, words])) + values
            return Damage(column.name, kind, reason, detail, factor)
    return None


def _differences(
    column: PairedColumn, arrival: Arrival, rows: PairedRows, thresholds: Thresholds
) -> Iterator[Difference]:
    for kind, has, share, words in _marks(column, arrival, thresholds):
        had, hits = has(column.old), has(column.new)[arrival.new]
        if hits.mean() >= share and hits.sum() >= thresholds.min_rows:
            usual = (had[arrival.peers].sum() + 1 / 2) / (len(arrival.peers) + 1)
            is_rare = max(usual, had[arrival.latest].mean()) < RARE * share
            if is_rare and _chance(usual, hits) < BY_CHANCE:
                yield Difference(kind, words if share == FILLED else f"include some that {words}")
    if column.kind == "shape":
        yield from _elsewhere(column, arrival, rows)
    elif column.kind == "number":
        was, now = _log_sizes(column.old, arrival.peers), _log_sizes(column.new, arrival.new)
        is_enough = len(was) >= VARIED and len(now) >= thresholds.min_rows
        if not is_enough or abs(was.mean() - now.mean()) < np.log(SIZEABLE):
            return
        for found in chain(
            _other_level(column, arrival, rows, thresholds),
            _broken_series(column, arrival, thresholds),
        ):
            # The first weeks of a year are far smaller than the last, but they are usual numbers.
            is_usual = np.isin(column.new.numbers[arrival.new], column.old.numbers).mean() > FILLED
            if not (is_usual or rows.is_serial(column)):
                yield found


def _chance(usual: float, hits: Mask) -> float:
    """Return an upper estimate of the chance of so many hits, if each has the usual one."""
    return float((usual * (1 if hits.all() else np.e / hits.mean())) ** min(hits.sum(), 100))


def _marks(
    column: PairedColumn, arrival: Arrival, thresholds: Thresholds
) -> Iterator[tuple[ShiftKind, Callable[[Cells], Mask], float, str]]:
    """Yield the marks that damage leaves on a cell, with the share of rows that must bear it."""
    old, new, some = column.old, column.new, thresholds.rule_share
    values = count_distinct(old.hashes[arrival.peers])
    is_varied = values >= FEWEST_NUMBERS
    if is_varied or not arrival.group.named:  # A flag or a remark may not apply to some group.
        yield "emptied", lambda cells: cells.hashes == 0, FILLED, "have no value"
    if column.kind == "number" and is_varied:
        yield "flooded", lambda cells: cells.numbers == 0, FILLED, "hold zero"
    is_many = len(arrival.new) >= FEWEST_UNDATED
    if column.kind != "date" and is_many and values >= max(VARIED, len(arrival.peers) / 2):
        value = commonest(new.hashes[arrival.new])
        yield "flooded", lambda cells: cells.hashes == value, FILLED, "hold one and the same value"
    if column.kind == "number" and is_varied:
        yield "sign", lambda cells: cells.numbers < 0, FILLED, "are negative"
        yield "sign", lambda cells: cells.numbers > 0, FILLED, "are positive"
    if column.kind in ("text", "number") and column.has_traits:
        yield "recoded", lambda cells: cells.traits & GARBLED > 0, some, "have garbled characters"
        lengths = old.traits[arrival.peers] & LENGTH
        if (old.traits[arrival.peers] & ZERO_PADDED).any() and not np.ptp(lengths[lengths > 0]):
            width, words = lengths.max(), "are shorter than the old codes with leading zeros"
            yield "recoded", lambda c: (c.hashes != 0) & (c.traits & LENGTH < width), some, words
        cut = (new.traits[arrival.new] & LENGTH).max()
        if column.is_prose and is_varied and np.mean(lengths > cut) >= 2 * RARE:
            words = f"end at {cut} characters, where most old ones were longer"
            yield "recoded", lambda cells: cells.traits & LENGTH == cut, 2 * RARE, words


def _elsewhere(column: PairedColumn, arrival: Arrival, rows: PairedRows) -> Iterator[Difference]:
    """Yield shapes that lie clear of the old. Rows that only add to them must lie far away."""
    sides = column.old.centres[rows.in_old], column.new.centres[arrival.new]
    was, now = (each[np.isfinite(each)] for each in sides)
    if len(was) and len(now):
        middle, found = (np.median(each.real) + 1j * np.median(each.imag) for each in (was, now))
        reach = max(np.quantile(np.abs(was - middle), FILLED), column.step)
        reach *= 2 if rows.is_replaced else EXTREME_FACTOR
        if np.mean(np.abs(now - middle) > reach) >= FILLED:
            about = f": around {point(found)}, against {point(middle)}"
            yield Difference("moved", "lie far from the old", about)


def _other_level(
    column: PairedColumn, arrival: Arrival, rows: PairedRows, thresholds: Thresholds
) -> Iterator[Difference]:
    old, new = column.old, column.new
    was, now = _log_sizes(old, arrival.peers), _log_sizes(new, arrival.new)
    before, after = (np.quantile(each, _INNER_QUANTILES) for each in (was, now))
    is_whole = thresholds.loose_signs and rows.is_replaced and not arrival.group.named
    sizes = np.exp(before), np.exp(after), len(was), len(now)
    if is_whole and thresholds.series and (factor := conversion_between(*sizes)):
        yield Difference("unit", "seem to be in another unit", f", by {number(factor)}", factor)
    least: float = EXTREME_FACTOR
    if not (old.numbers[arrival.peers] < 0).any():
        # A smaller factor must fit small and large numbers alike, on many rows.
        if len(now) >= 2 * FEWEST_UNDATED and np.ptp(after - before) < np.log(2):
            least = thresholds.new_rows_factor
        if is_whole and not thresholds.series:
            least = thresholds.jump_factor
    usual, found = np.median(was), np.median(now)
    by_chance = _STANDARD_ERRORS * was.std() * np.sqrt(1 / len(was) + 1 / len(now))
    if abs(found - usual) < max(np.log(least), by_chance) or len(np.unique(was)) < FEWEST_NUMBERS:
        return
    if was.min() <= found <= was.max() and len(now) < 2 * thresholds.min_rows:
        return  # A few rows of small places or large ones are as far from the usual.
    # Growth, however fast, starts from the old numbers, and so fills the gap between the two.
    in_gap = [
        np.mean(np.abs(sizes - (usual + found) / 2) < abs(found - usual) / 6)
        for sizes in (was, _log_sizes(new, np.flatnonzero(rows.added)))
    ]
    is_as_spread = now.std() <= _WIDER * was.std() + np.log(_WIDER)
    if is_as_spread and in_gap[1] <= _WIDER * in_gap[0] + 1 - FILLED:
        words = f"are far {'larger' if found > usual else 'smaller'} than the old"
        about = f": about {number(np.exp(found))}, against {number(np.exp(usual))}"
        yield Difference("level", words, about, float(f"{np.exp(found - usual):.2g}"))


def _broken_series(
    column: PairedColumn, arrival: Arrival, thresholds: Thresholds
) -> Iterator[Difference]:
    """Yield numbers that all lie about one factor from the steady ones of their own category."""
    was, now = np.log(column.old.numbers[arrival.peers]), np.log(column.new.numbers[arrival.new])
    old, new = np.isfinite(was), np.isfinite(now)
    if old.sum() < VARIED or (column.old.numbers[arrival.peers] < 0).any() or np.ptp(was[old]) == 0:
        return
    for codes in arrival.categories:
        peers, size = codes[arrival.peers][old], codes.max() + 1
        usual = np.bincount(peers, was[old], size) / np.bincount(peers, minlength=size)
        strays, folds = was[old] - usual[peers], now[new] - usual[codes[arrival.new][new]]
        if len(folds := folds[np.isfinite(folds)]) < max(FEWEST_NUMBERS, new.sum() / 2):
            continue
        fold = np.median(folds)
        is_near = [
            np.mean(np.abs(each) < abs(fold) / 3) >= FILLED for each in (strays, folds - fold)
        ]
        if abs(fold) >= np.log(thresholds.new_rows_factor) and all(is_near):
            words = f"are far {'larger' if fold > 0 else 'smaller'} than the old"
            yield Difference("level", words, times(fold), float(f"{np.exp(fold):.2g}"))


def _log_sizes(cells: Cells, rows: Positions) -> Floats:
    numbers = np.abs(cells.numbers[rows])
    return np.log(numbers[np.isfinite(numbers) & (numbers > 0)])
