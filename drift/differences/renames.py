"""Match removed columns with added ones by their values, under gates G5 and G6."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from drift.changes import Ambiguity, Rename
from drift.differences import names
from drift.differences.column_pair import ColumnPair
from drift.differences.units import unit_factor
from drift.profiles.forms import is_date, is_numeric
from drift.snapshot import ColumnProfile

RENAME_THRESHOLD = 0.6
MIN_IDENTIFIABLE_VALUES = 3
MAX_IDENTIFIABLE_NULL_FRAC = 0.95
CLEAR_LEAD = 0.1
_NEARLY_ALL = 0.95
_RIVALS = 50


def is_identifiable(column: ColumnProfile, rows: int) -> bool:
    """G5: whether a column has enough signal to be matched at all."""
    sparse = rows - column.filled > MAX_IDENTIFIABLE_NULL_FRAC * rows
    return column.distinct >= MIN_IDENTIFIABLE_VALUES and not sparse


def match_renames(
    pairs: Sequence[ColumnPair], stayed: Sequence[ColumnProfile]
) -> tuple[list[Rename], list[Ambiguity]]:
    """G6: a match must lead its rivals clearly, in both directions. The rest are ambiguous.

    `stayed` holds the later snapshot's columns that kept their names.
    """
    scores = {(p.old.name, p.new.name): _similarity(p, stayed) for p in pairs}
    scores = {match: score for match, score in scores.items() if score >= RENAME_THRESHOLD}
    same_values: defaultdict[str, list[str]] = defaultdict(list)
    for pair in pairs:
        if _same_vocabulary(pair):
            same_values[pair.old.name].append(pair.new.name)
    for old, news in same_values.items():
        # `provincia` was split in two, whichever of them took over its rows.
        if len(heirs := [new for new in news if names.extends(new, old)]) > 1:
            scores |= {(old, new): 1.0 for new in heirs}

    renames: list[Rename] = []
    while unique := _unique(scores):
        renames += [Rename(old, new, round(scores[old, new], 3)) for old, new in unique]
        taken = {name for match in unique for name in match}
        scores = {match: score for match, score in scores.items() if taken.isdisjoint(match)}

    candidates: defaultdict[str, list[str]] = defaultdict(list)
    for old, new in scores:
        candidates[old].append(new)
    settled = {name for rename in renames for name in (rename.before, rename.after)}
    for old, news in same_values.items():
        if old not in settled and len(free := [new for new in news if new not in settled]) > 1:
            candidates.setdefault(old, free)
    return renames, [Ambiguity(old, tuple(news)) for old, news in candidates.items()]


def _unique(scores: dict[tuple[str, str], float]) -> list[tuple[str, str]]:
    """The matches that win at both their columns. Between near equals, a like name decides."""
    contests = defaultdict(list)
    for match in scores:
        for column in match:
            contests[column].append(match)
    winners = {}
    for column, matches in contests.items():
        top = max(scores[match] for match in matches)
        # The nearer to perfect the best match, the smaller the lead that means something.
        lead = min(CLEAR_LEAD, 0.03 + 2 * (1 - top))
        close = [match for match in matches if scores[match] > top - lead]
        if len(close) > 1:
            close = [match for match in close if names.are_alike(*match)]
        winners[column] = close
    return [match for match in scores if winners[match[0]] == winners[match[1]] == [match]]


def _same_vocabulary(pair: ColumnPair) -> bool:
    labels = not is_numeric(pair.old.form) and not is_date(pair.old.form)
    old, new = pair.old.value_counts.keys(), pair.new.value_counts.keys()
    return labels and len(old & new) >= 0.8 * len(old | new)


def _similarity(pair: ColumnPair, stayed: Sequence[ColumnProfile]) -> float:
    """The strongest evidence that two columns are one, from 0 to 1. Inexact kinds score lower."""
    agreement = pair.agreement
    score = pair.overlap if agreement is None else agreement
    if score >= 1:
        return 1.0
    if names.are_numbered_apart(pair.old.name, pair.new.name):
        return score if score >= _NEARLY_ALL else 0.0
    alike = names.are_alike(pair.old.name, pair.new.name)
    rivals = (ColumnPair(pair.old, column, pair.alignment) for column in stayed[:_RIVALS])
    if score >= RENAME_THRESHOLD:
        # Unrelated counts and ratings draw on the same few numbers.
        by_chance = agreement is None and is_numeric(pair.old.form) and not alike
        if not by_chance or (score >= 0.9 and all(r.overlap < score for r in rivals)):
            return score
    # Any two flat series stand in one ratio, so a converted column must also move in step.
    if pair.correlation >= 0.9 and unit_factor(pair, same_population=False):
        return 0.8
    if alike:
        return 0.8 if _compatible(pair) else 0.0
    if names.are_related(pair.old.name, pair.new.name) and _follows(pair):
        return 0.7
    revised = pair.movement <= 0.05 and pair.correlation >= _NEARLY_ALL
    return 0.7 if revised and all(r.movement > 2 * pair.movement for r in rivals) else 0.0


def _follows(pair: ColumnPair) -> bool:
    """Whether the rows hold the same figures, updated. A sum or a rate of them is further off."""
    return pair.correlation >= 0.8 and pair.movement <= 0.15


def _compatible(pair: ColumnPair) -> bool:
    """Whether the values could be a refresh of each other, which is enough beside a like name."""
    old, new = pair.old, pair.new
    if is_date(old.form) and old.form == new.form:
        return True
    if pair.agreement is not None:
        return pair.agreement >= 0.3 or pair.correlation >= 0.6
    if old.packed_quantiles and new.packed_quantiles:
        # A series leaves its old range as it goes on, but keeps its size.
        one, other = np.median(old.quantiles), np.median(new.quantiles)
        return bool(abs(one - other) <= max(abs(one), abs(other)) / 2) or all(
            a.quantiles[1] <= median <= a.quantiles[-2] for a, median in ((old, other), (new, one))
        )
    return pair.overlap >= 0.3
