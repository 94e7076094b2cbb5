"""Find the totals and notes at the end of a table."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridescore_core import counted
from table_io.readers.cells import Stream
from table_io.readers.context import ReadContext, settings
from table_io.readers.layout import Row, filled, kind_of_cell

FOOT_ROWS = 100
"""The number of last rows that are examined."""

_TOTAL = re.compile(
    r"(?i)\W*(grand |sub-?)?(total(e?s?|t|i)( g[eé]n[eé]ral)?|totaal|sum(m[ae])?|ensemble|celkem"
    r"|(ins)?gesamt(summe)?|razem|ogółem|összesen|ukupno|toplam|yhteensä|i alt|итого|всего"
    r"|[合总総][計计]|합계)\W*"
)
_NOTE = re.compile(
    r"(?i)[#*†`©]+ ?\D|```|___|(data )?(sources?|notes?|notas?|fuente|fonte|quelle|bron) ?:"
)
_VALUE = re.compile(r"[-+\u2212$€£]?[.,]?\d")
_ROUNDING = 5e-4
"""A total may differ by this share from the sum of its rounded parts."""
_LARGE_SUM = 100
"""One column that adds up to this much shows a total, though the others hold rates."""


def footer_rows(
    last: pa.RecordBatch, names: Sequence[str], every: Stream, context: ReadContext
) -> int:
    """Return how many rows to drop. `last` has the last ones, with their numbers as a column."""
    *columns, _, numbers = (column.to_pylist() for column in last.columns)
    rows = [[cell or "" for cell in row] for row in zip(*columns, strict=True)]
    if len(names) < 2:
        return 0
    start, is_sure = None, True
    for at in range(len(rows) - 1, 0, -1):
        row, above = rows[at], rows[:at]
        fits, is_lone = context.fits(names, row), _is_lone(row, above)
        if _is_called_total(row, above, fits) or (
            at > 1
            and (
                _is_note(row, above, fits)
                or (is_lone and not fits and numbers[at] > numbers[at - 1] + 1)
                or _adds_up(last, at, every)
            )
        ):
            start, is_sure = at, True
        elif is_lone and not fits and _has_new_pattern(row, above):
            start, is_sure = at, len(max(row).split()) > 3
        elif filled(row)[1:] and (
            fits
            or any(map(_VALUE.match, row))
            or not any(map(_are_values, zip(*above, strict=True)))
        ):
            break
    if start is None:
        return 0
    count, first = len(rows) - start, filled(rows[start])[0]
    is_apart = numbers[start] > numbers[start - 1] + 1
    if is_apart and _NOTE.match(first) and all(_is_lone(r, rows[:start]) for r in rows[start:]):
        context.assume(f"the notes from row {numbers[start]} on are skipped")
        return count
    drop = f"leave out the last {counted(count, 'row')} with {settings(footer_rows=count)}"
    keep = f"say that all are records with {settings(footer_rows=0)}"
    advice = f"{drop}, or {keep}" if is_sure else f"{keep}, or {drop}"
    shown = context.quoted(first, names[rows[start].index(first)])
    context.doubt(f"row {numbers[start]}, with {shown}, looks like totals or a note; {advice}")
    return 0


def _is_lone(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row has one filled cell, while most rows above have more."""
    return not filled(row)[1:] and 2 * sum(bool(filled(other)[1:]) for other in above) > len(above)


def _has_new_pattern(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row's one cell is unlike several above it, as `1) Provisional` is among names."""
    at = row.index(max(row))
    *forms, own = (
        re.sub(r"[^\W\d]+", "a", re.sub(r"[-+]?\d[\d.,]*", "0", other[at]))
        for other in [*(each for each in above if filled(each)[1:]), row]
    )
    return len(forms) > 3 and own not in forms


def _is_called_total(row: Row, above: Sequence[Row], fits: bool) -> bool:
    """Whether the row's label is a word for total, which no record further up has."""
    at = next((at for at, cell in enumerate(row) if kind_of_cell(cell) == "word"), 0)
    words = [row[at]] if fits else [row[at], *row[at].split()[-1:]]
    if not any(map(_TOTAL.fullmatch, words)):
        return False
    labels = [other[at] for other in above]
    while labels and labels[-1] == row[at]:
        labels.pop()
    return bool(labels) and not any(
        _TOTAL.fullmatch(w) for each in labels for w in [each, *each.split()]
    )


def _is_note(row: Row, above: Sequence[Row], fits: bool) -> bool:
    """Whether the row opens as a note does, or has nothing but words in columns of values."""
    cells = [(c, filled([o[at] for o in above])) for at, c in enumerate(row) if kind_of_cell(c)]
    if cells and _NOTE.match(cells[0][0]):
        labels = cells[0][1]
        is_rare = 2 * sum(bool(_NOTE.match(each)) for each in labels) < len(labels)
        return is_rare and len(filled(row)) <= (1 if fits else 2)
    return (
        bool(cells) and not fits and all(not _VALUE.match(c) and _are_values(o) for c, o in cells)
    )


def _adds_up(last: pa.RecordBatch, at: int, every: Stream) -> bool:
    """Whether a row has more of its columns' sums than chance explains, by either decimal mark."""
    row = [column[at].as_py() or "" for column in last.columns[:-2]]
    kinds = list(map(kind_of_cell, row))
    if not (places := [n for n, kind in enumerate(kinds) if kind in ("number", "year")]):
        return False
    has_label = "word" in kinds or None in kinds
    digits = np.array([len(re.sub(r"^[\D0]*|\D", "", row[n])) for n in places])
    shown = pa.concat_arrays([last[n][: at + 1] for n in places])
    for mark in ".,":
        table = _numbers(shown, mark).to_numpy().reshape(len(places), -1)
        totals, parts = table[:, -1], table[:, :-1]
        count, largest = (parts != 0).sum(axis=1), parts.max(axis=1)
        # Chance explains 1, 2, 3, 6, as it does 100, 200, 300 and 50, 50, 100.
        is_round = (count == 2) & ((3 * largest == 2 * totals) | (2 * largest == totals))
        is_strong = (count > 2) & (totals >= _LARGE_SUM) & (parts.min(axis=1) >= 0)
        is_large = abs(totals) * (1 + _ROUNDING) >= abs(parts.sum(axis=1))
        sums = np.flatnonzero(is_large & (count > 1) & (totals != 0) & ~is_round)
        for is_verified in (False, True):  # The whole table is read again only if that may decide.
            if is_verified:
                rest = totals[sums] - _sums([places[n] for n in sums], last, at, every, mark)
                sums = sums[abs(rest) <= _ROUNDING * abs(totals[sums])]
            is_most = has_label and 2 * len(sums) >= np.count_nonzero(totals)
            is_long = digits[sums].sum() > (1 if (count[sums] > 2).any() else 2)
            if not (is_strong[sums].any() or (is_most and is_long)):
                break
        else:
            return True
    return False


def _sums(places: list[int], last: pa.RecordBatch, at: int, every: Stream, mark: str) -> np.ndarray:
    """Return the sums of these columns over all the table's rows above `last[at]`."""
    sums = np.zeros(len(places))
    for *columns, _, numbers in (batch.columns for batch in every()):
        rows = pc.less(numbers, last.columns[-1][at]).true_count
        sums += [_numbers(columns[n][:rows], mark).to_numpy().sum() for n in places]
    return sums


def _numbers(text: pa.Array, mark: str) -> pa.Array:
    """Return the numbers without their separators and symbols, and 0 for anything else."""
    digits = pc.replace_substring(pc.replace_substring_regex(text, rf"[^-\d{mark}]", ""), mark, ".")
    is_number = pc.match_substring_regex(digits, r"^-?\d{1,30}(\.\d+)?$")
    return pc.if_else(is_number, digits, None).cast(pa.float64()).fill_null(0)


def _are_values(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_VALUE.match(cell)) for cell in cells) > sum(map(bool, cells))
