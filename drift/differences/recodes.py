"""Detect that a category's values were replaced by others which stand for the same things."""

import re
from collections import Counter

import numpy as np

from drift.changes import ValueShift
from drift.differences.alignment import FEWEST_ROWS
from drift.differences.column_pair import VARIED, ColumnPair
from drift.differences.examples import typical_change
from drift.profiles.categories import is_category
from drift.profiles.estimates import MONTH_NAME
from drift.profiles.value_formats import BOOLEAN, NUMBER, TEXT, is_numeric
from drift.snapshot import ColumnProfile
from table_io import Hashes

RECODED_SHARE = 0.05
"""The share of a category's rows that must have lost their label. Of other text, it is half."""
NEARLY_ALL = 0.8
"""The share of rows that must follow a rule, where the rest may have been refreshed."""
ONE_FOR_ONE = 0.95
"""The share of rows that must follow a mapping which was derived from those same rows."""
CODES_MOVED = 0.25
"""The least change in numeric codes, or counts that are mostly zero would look recoded."""
_LARGEST_CODE = 999
_EXAMPLES = 3
_COUNTER = re.compile(rf"\d+|{MONTH_NAME.pattern}", re.IGNORECASE)


def recoding(pair: ColumnPair) -> ValueShift | None:
    """Detect recoded labels or codes. Labels that only come or go do not count."""
    evidence = _evidence(pair)
    return ValueShift(pair.new.name, "recoded", evidence) if evidence else None


def _evidence(pair: ColumnPair) -> str | None:
    old, new = pair.old, pair.new
    if old.form == new.form == TEXT and _case_changed(pair):
        return "its values changed their letter case"
    if old.filled < FEWEST_ROWS * old.distinct:
        # Ids are reassigned and stamps move on, so of such varied text only words can be recoded.
        in_words = (old.is_prose or new.is_prose) and pair.alignment.corroborated
        rewritten = in_words and pair.overlap < 1 / 2 and _rows_relabelled(pair, 1 / 2)
        return "the text of most of its rows was replaced" if rewritten else None
    if is_numeric(old.form):
        return _codes_replaced(pair)
    if not {old.form, new.form} <= {TEXT, BOOLEAN, NUMBER}:
        return None
    gone, came = _labels_not_in(old, new), _labels_not_in(new, old)
    if gone and _is_next_in_series(gone, came):
        return None
    relabelled = _rows_relabelled(pair, RECODED_SHARE if old.is_complete else 1 / 2)
    if not (relabelled or _respelled(pair, gone, came) or _all_replaced(old, new)):
        return None
    labels = f"labels {_examples(gone)}" if gone else "some of its labels"
    return f"{labels} gave way to {_examples(came) or 'other values'}"


def _case_changed(pair: ColumnPair) -> bool:
    """Whether only letter case changed: sampled cells ignore case, and value counts do not."""
    if pair.old.labels or pair.overlap > 1 - NEARLY_ALL:
        return False
    old, new = (set(column.cells.tolist()) - {0} for column in (pair.old, pair.new))
    return len(old & new) >= max(FEWEST_ROWS, NEARLY_ALL * max(len(old), len(new)))


def _labels_not_in(column: ColumnProfile, other: ColumnProfile) -> list[str]:
    values = other.value_counts
    return [label for label, hash_ in column.labels.items() if hash_ not in values]


def _is_next_in_series(gone: list[str], came: list[str]) -> bool:
    """Whether the labels differ only in a number or a month, as `week 11` and `week 12` do."""
    old, new = ({_COUNTER.sub("0", label) for label in labels} for labels in (gone, came))
    return old <= new


def _examples(labels: list[str]) -> str:
    return ", ".join(map(repr, labels[:_EXAMPLES])) + ", ..." * (len(labels) > _EXAMPLES)


def _respelled(pair: ColumnPair, gone: list[str], came: list[str]) -> bool:
    """Whether labels changed their case or punctuation, or gained or lost a word."""

    def words(label: str) -> set[str]:
        return set(re.findall(r"[^\W_]+", label.casefold()))

    counts = pair.old.value_counts
    rows = sum(
        counts[pair.old.labels[label]]
        for label in gone
        if any(words(label) <= words(other) or words(other) <= words(label) for other in came)
    )
    return pair.new.is_complete and rows >= RECODED_SHARE * pair.old.filled


def _rows_relabelled(pair: ColumnPair, share: float) -> bool:
    """Whether the rows of vanished labels now have new ones, by a consistent mapping."""
    old, new = pair.cells
    lost_label = (old != 0) & ~np.isin(old, pair.new.cells)
    moved = lost_label & (new != 0) & ~np.isin(new, pair.old.cells)
    enough = moved.sum() >= max(
        FEWEST_ROWS, share * np.count_nonzero(old), NEARLY_ALL * lost_label.sum()
    )
    # A column of one value is a stamp, such as the last editor, and not a category.
    if pair.old.distinct < 2 or not enough:
        return False
    # A label that left the sampled rows may still be in the table, which the counts of values show.
    if not pair.old.is_complete and pair.overlap > 1 - share:
        return False
    return _determines(old[moved], new[moved]) or _determines(new[moved], old[moved])


def _is_vocabulary(distinct: int, rows: int) -> bool:
    """Whether a column is a category with enough rows that its values persist."""
    return distinct > 1 and rows >= 2 * VARIED and is_category(distinct, rows)


def _all_replaced(old: ColumnProfile, new: ColumnProfile) -> bool:
    vocabularies = all(_is_vocabulary(c.distinct, c.filled) for c in (old, new))
    return vocabularies and not old.value_counts.keys() & new.value_counts.keys()


def _codes_replaced(pair: ColumnPair) -> str | None:
    """Describe small integers that were mapped to others, unless all rose alike, as ages do."""
    old, new = pair.numbers
    are_codes = all(
        c.step == 1 and _is_vocabulary(c.distinct, len(old)) for c in (pair.old, pair.new)
    )
    if not are_codes or pair.alignment.most_columns_changed:
        return None
    if np.abs([old, new]).max() > _LARGEST_CODE:
        return None
    by_offset = np.ptp(new - old) == 0 and new[0] > old[0]
    if by_offset or min(np.mean(old != new), pair.movement) < CODES_MOVED:
        return None
    one_for_one = _determines(*pair.cells) and _determines(*pair.cells[::-1])
    return f"its codes were replaced by others: {typical_change(pair)}" if one_for_one else None


def _determines(one: Hashes, other: Hashes) -> bool:
    """Whether a row's value in `one` gives its value in `other`, but for a few revisions."""
    commonest: dict[int, int] = {}
    for (value, _), rows in Counter(zip(one.tolist(), other.tolist(), strict=True)).most_common():
        commonest.setdefault(value, rows)
    return sum(commonest.values()) >= ONE_FOR_ONE * len(one)
