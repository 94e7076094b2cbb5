"""Tell when a column that vanished and one that appeared look like the same column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from descriptions.column_stats import ColumnStats
from descriptions.model import Column
from table_io import NUMERIC_TYPES

_ALIKE = 0.7
_MOST_PAIRS = 40_000
"""Where more columns than this allows came and went at once, the table is another table."""


def likely_renames(described: Sequence[Column], data: Mapping[str, ColumnStats]) -> dict[str, str]:
    """Old name to new, where each is the other's one best match."""
    before = [column.name for column in described if not column.removed]
    kept = set(before) & set(data)
    old_slots, new_slots = _slots(before, kept), _slots(list(data), kept)
    if len(old_slots) * len(new_slots) > _MOST_PAIRS:
        return {}
    scores = {
        (old.name, new): score
        for old in described
        if old.name in old_slots
        for new, slot in new_slots.items()
        if (score := _evidence(old, data[new], same_slot=old_slots[old.name] == slot))
    }

    def best(side: int) -> set[tuple[str, str]]:
        top = {pair[side]: scores[pair] for pair in sorted(scores, key=scores.__getitem__)}
        leaders = [pair for pair, score in scores.items() if score == top[pair[side]]]
        ties = Counter(pair[side] for pair in leaders)
        return {pair for pair in leaders if ties[pair[side]] == 1}

    return dict(sorted(best(0) & best(1)))


def _slots(names: list[str], kept: set[str]) -> dict[str, tuple[int, int]]:
    """Where each other name stands: after how many kept columns, and how far after the last."""
    slots, passed, offset = {}, 0, 0
    for name in names:
        passed, offset = (passed + 1, 0) if name in kept else (passed, offset + 1)
        if offset:
            slots[name] = passed, offset
    return slots


def _evidence(old: Column, new: ColumnStats, same_slot: bool) -> float:
    same_type = old.type == new.type
    if not same_type and not {old.type, new.type} <= set(NUMERIC_TYPES):
        return 0
    was, now = old.name.casefold(), new.name.casefold()
    likeness = SequenceMatcher(None, was, now).ratio()
    if min(len(was), len(now)) >= 3 and (was in now or now in was):
        likeness = max(likeness, _ALIKE)
    shared = (
        same_type and bool(new.values) and not (new.values or set()).isdisjoint(old.values or ())
    )
    low, high = old.bounds or (None, None)
    outside = new.span is not None and (
        (low is not None and new.span[1] < low) or (high is not None and new.span[0] > high)
    )
    other_values = old.type == "string" and old.values is not None and not shared
    in_place = same_slot and same_type and not outside and not other_values
    return (likeness if likeness >= _ALIKE else 0) + shared + in_place / 2
