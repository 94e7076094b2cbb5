"""The signals that a removed column and an added one are the same, and their weights."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from descriptions import Match, differ_in_number, is_same_name, name_similarity, position_similarity
from drift.differences.column_pair import FEWEST_VALUES, ColumnPair
from drift.differences.units import unit_factor
from drift.profiles.value_formats import is_date, is_numeric
from drift.snapshot import ColumnProfile, SchemaSnapshot

Signals = dict[str, float]
"""How strongly each signal shows, from 0 to 1."""

WEIGHTS = {
    "base": -3.8,
    "same_values": 5.3,
    "correlated": 3.0,
    "same_few_values": 5.0,
    "values_differ": -0.8,
    "better_rival": -12.4,
    "same_name": 3.2,
    "like_names": 1.1,
    "same_position": 2.7,
}
"""`benchmarks.drift_scores` fits these. The weighted sum is the log odds of a rename.

`correlated` numbers differ but lie close, as revised figures do. `better_rival` is by how much the
values of another match for either column are more similar. `_IN_WORDS` explains the rest.
"""

CONVERTED = 0.9
"""The correlation that a column in a new unit must have, and the similarity that it is given."""
FAR = 0.4
"""Numbers that moved by this share of themselves are other figures, however they correlate."""

_WORTH_SAYING = 0.4
_IN_WORDS = {
    "same_name": "the names differ only in spelling",
    "like_names": "the names are alike",
    "same_position": "it stands in the same place",
    "same_values": "it holds much the same values",
    "same_few_values": "it holds the same few values, or none",
    "correlated": "its values are close to the old ones",
}


def log_odds(signals: Signals) -> float:
    return sum(weight * signals[name] for name, weight in WEIGHTS.items())


def similarity(signals: Signals) -> float:
    """Return how alike the values are, from 0 to 1. Numbers that only correlate count less."""
    return signals["same_values"] + CONVERTED * signals["correlated"]


def reasons(signals: Signals) -> str:
    """Describe the signals that support a rename."""
    phrases = [words for name, words in _IN_WORDS.items() if signals[name] >= _WORTH_SAYING]
    if signals["same_name"]:
        phrases = [words for words in phrases if words != _IN_WORDS["like_names"]]
    listed = " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))
    return listed or "nothing is as like it"


def signals_of(
    pairs: Sequence[ColumnPair], before: SchemaSnapshot, after: SchemaSnapshot
) -> dict[Match, Signals]:
    found = {(pair.old.name, pair.new.name): _pair_signals(pair) for pair in pairs}
    best: defaultdict[str, float] = defaultdict(float)
    for match, signals in found.items():
        for column in match:
            best[column] = max(best[column], similarity(signals))
    same_position = position_similarity(list(before.by_name), list(after.by_name))
    for (old, new), signals in found.items():
        signals["base"] = 1.0
        signals["better_rival"] = max(best[old], best[new]) - similarity(signals)
        signals["same_position"] = same_position(old, new)
    return found


def _pair_signals(pair: ColumnPair) -> Signals:
    old, new, same = pair.old, pair.new, pair.agreement
    correlation, few = max(pair.correlation, 0), 0.0
    if same is not None:
        correlated, differ = correlation**2 * (1 - pair.movement / FAR), 1 - correlation
    elif min(old.distinct, new.distinct) >= FEWEST_VALUES:
        # Unrelated counts and ratings draw on the same few numbers, so a partial overlap is little.
        same = pair.overlap**3 if is_numeric(old.form) else pair.overlap
        correlated, differ = _size_similarity(old, new) / 2, float(old.form != new.form)
    else:
        few = pair.overlap if old.filled or new.filled else 1 / 2
        same, correlated, differ = 0.0, 0.0, 1 - few
    if same < CONVERTED <= correlation and unit_factor(pair, same_population=False):
        same = CONVERTED
    signals = {
        "same_values": same,
        "correlated": max(correlated - same, 0),
        "same_few_values": few,
        "values_differ": min(differ, 1 - same),
        "same_name": float(is_same_name(old.name, new.name)),
        "like_names": name_similarity(old.name, new.name),
    }
    if differ_in_number(old.name, new.name):  # This year's figure is much like last year's.
        signals |= {"like_names": 0.0, "correlated": 0.0, "same_few_values": 0.0}
    return signals


def _size_similarity(old: ColumnProfile, new: ColumnProfile) -> float:
    """Return how alike the numbers are in size, or whether dates have the same layout."""
    if not (old.packed_quantiles and new.packed_quantiles):
        return float(is_date(old.form) and old.form == new.form)
    smaller, larger = sorted(float(np.abs(c.quantiles).mean()) for c in (old, new))
    return smaller / larger if larger else 0.0
