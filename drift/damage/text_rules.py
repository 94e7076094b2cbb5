"""The rules by which damage changes text and codes."""

from collections.abc import Iterator

import numpy as np

from drift.damage.groups import FILLED, without_numbers
from drift.damage.rows import Mask, PairedColumn, PairedRows, commonest
from drift.damage.rule import MOST, Rule
from drift.differences.column_pair import FEWEST_VALUES
from drift.profiles.categories import is_category
from drift.profiles.traits import GARBLED, LENGTH, NOT_ASCII, QUESTION_MARK, ZERO_PADDED
from drift.thresholds import Thresholds
from ridescore_core import counted
from table_io import count_distinct, mix

_LARGEST_CODE = 999


def spoiled_text(column: PairedColumn, filled: Mask, changed: Mask, share: float) -> Iterator[Rule]:
    old, new = column.old.traits, column.new.traits
    gained, lost = new & ~old, old & ~new
    was, now = old & LENGTH, new & LENGTH
    replaced = (gained & QUESTION_MARK > 0) & (old & NOT_ASCII > 0)
    garbled = changed & ((gained & GARBLED > 0) | replaced)
    if garbled.sum() > 2 * np.count_nonzero(lost[changed] & GARBLED):
        yield Rule("recoded", garbled, filled, 0, "have garbled characters")
    shorter = changed & (now < was)
    is_new = ~np.isin(column.new.hashes, column.old.hashes)
    is_code = column.kind == "text" or column.step == 1
    unpadded = shorter & is_new & (lost & ZERO_PADDED > 0) & is_code
    padded = filled & (old & ZERO_PADDED > 0)
    if len(np.unique(was[padded])) == 1 or unpadded.sum() >= MOST * (changed & padded).sum():
        yield Rule("recoded", unpadded, padded, share, "lost their leading zeros")
    shorter &= is_new & (column.old.numbers != column.new.numbers)
    if shorter.any():
        length = commonest(now[shorter])
        cut, longer = shorter & (now == length), filled & (was > length)
        is_varied = count_distinct(column.old.hashes[cut]) >= FEWEST_VALUES
        if is_varied and cut.sum() >= MOST * (changed & longer & is_new).sum():
            yield Rule(
                "recoded", cut, longer, share, f"were cut to {counted(int(length), 'character')}"
            )


def recoded(
    column: PairedColumn, rows: PairedRows, filled: Mask, changed: Mask, thresholds: Thresholds
) -> Iterator[Rule]:
    """Yield labels or codes that were replaced, merged or split, on nearly all of their rows."""
    old, new, codes = column.old, column.new, column.codes[0]
    had = np.bincount(codes[filled], rows.weights[filled], codes.max() + 1)
    left = np.bincount(codes[changed], rows.weights[changed], len(had)) >= FILLED * had
    hit, is_label = changed & left[codes], is_category(int(np.count_nonzero(had)), filled.sum())
    before, after = (count_distinct(cells.hashes[hit]) for cells in (old, new))
    mappings = count_distinct(mix(old.hashes[hit]) + new.hashes[hit])
    if min(before, after) < 2 or FILLED * mappings > max(before, after):
        return
    row = int(np.argmax(hit))
    was, now = column.label(row, False), column.label(row, True)
    if column.kind == "number":
        # Ages all rise alike, and counts that are mostly zero keep their zeros.
        moves = (new.numbers - old.numbers)[hit]
        are_small = column.step == 1 and np.abs([old.numbers[hit], moves]).max() <= _LARGEST_CODE
        is_code = is_label and are_small and before == after and rows.is_steady
        is_damage = is_code and (np.ptp(moves) > 0 or moves[0] < 0)
    else:
        # Ids are reassigned and stamps move on, so of varied text only words can be recoded.
        is_stamp = without_numbers(was) == without_numbers(now)
        is_damage = not is_stamp if is_label else column.is_prose
        # Among daily figures, a label may turn into another that the column had.
        is_damage &= rows.is_steady or (is_label and new.hashes[row] not in old.hashes)
    if is_damage:
        share = thresholds.moved_share if is_label and column.kind == "text" else MOST
        words = "had their values replaced by others", f", such as {was} by {now}"
        yield Rule("recoded", hit, filled, share, *words, is_loose=True)
