"""Tell when a column that vanished and one that appeared look like the same column."""

from collections.abc import Mapping, Sequence

from descriptions import column_matching as matching
from descriptions.column_stats import ColumnStats
from descriptions.model import Column
from table_io import NUMERIC_TYPES

_SIMILAR_NAME = 0.5
"""The trigram similarity from which names are alike, as `color` and `colour` are."""
_SAME_POSITION = 0.4
"""What the position counts for, which is less than any likeness of the names."""
_LEAD = 0.01
"""Scores that lie closer than this are a tie."""
_MOST_PAIRS = 40_000
"""Where more columns than this allows came and went at once, the table is another table."""


def likely_renames(described: Sequence[Column], data: Mapping[str, ColumnStats]) -> dict[str, str]:
    """Map old names to new ones, where each column is clearly the other's best match."""
    before = [column.name for column in described if not column.removed]
    removed = [column for column in described if not column.removed and column.name not in data]
    added = data.keys() - before
    if len(removed) * len(added) > _MOST_PAIRS:
        return {}
    position = matching.position_similarity(before, list(data))
    scores = {
        (old.name, new): score
        for old in removed
        for new in added
        if (score := _score(old, data[new], position(old.name, new)))
    }
    return dict(sorted(matching.best_matches(scores, lambda _: _LEAD)))


def _name_score(old: str, new: str) -> float:
    if matching.differ_in_number(old, new):
        return 0
    shorter, longer = sorted(map(matching.normalized_name, (old, new)), key=len)
    is_related = (len(shorter) >= 3 and shorter in longer) or matching.is_same_name(old, new)
    similarity = max(matching.name_similarity(old, new), _SIMILAR_NAME * is_related)
    return similarity if similarity >= _SIMILAR_NAME else 0


def _score(old: Column, new: ColumnStats, position: float) -> float:
    """Add up the evidence of the names, the listed values and the position. 0 is no match."""
    same_type = old.type == new.type
    if not same_type and not {old.type, new.type} <= set(NUMERIC_TYPES):
        return 0
    shared = same_type and not set(old.values or ()).isdisjoint(new.values or ())
    low, high = old.bounds or (None, None)
    outside = new.span is not None and (
        (low is not None and new.span[1] < low) or (high is not None and new.span[0] > high)
    )
    other_values = old.type == "string" and old.values is not None and not shared
    could_be_same = same_type and not outside and not other_values
    return _name_score(old.name, new.name) + shared + could_be_same * position * _SAME_POSITION
