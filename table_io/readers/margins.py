"""The rows at a table's foot that are no records: totals and notes."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import fsum

from table_io.plurals import counted
from table_io.readers.layout import Row, filled, kind_of_cell
from table_io.readers.request import Request, settings

FOOT_ROWS = 100
"""The last rows that are looked at."""

_TOTAL = re.compile(
    r"(?i)\b(sub)?total[est]?\b|^(totaal|sum|summe|(ins)?gesamt|celkem|razem|итого|всего|[合总総][計计]):?$"
)
_GROUPING = re.compile(r"[., ](?=\d{3}\b)")
_ROUNDING = 1e-9
_NOTE = re.compile(
    r"(?i)[#*†`©]+ ?\D|```|___|(data )?(sources?|notes?|notas?|fuente|fonte|quelle|bron) ?:"
)


def footer_rows(numbers: Sequence[int], rows: Sequence[Row], request: Request) -> int:
    """How many of these last filled rows to leave out. `numbers` are theirs in the file."""
    if request.format.footer_rows is not None:
        return request.format.footer_rows
    if len(rows) < 3 or len(rows[0]) < 2:
        return 0
    start = None
    for at in range(len(rows) - 1, 1, -1):
        is_set_off = numbers[at] > numbers[at - 1] + 1
        if _is_no_record(rows[at], rows[:at]) or (is_set_off and _is_lone(rows[at], rows[:at])):
            start = at
        elif _may_be_record(rows[at], rows[:at]):
            break
    if start is None:
        return 0
    count, first = len(rows) - start, filled(rows[start])[0]
    is_apart = numbers[start] > numbers[start - 1] + 1
    if is_apart and _NOTE.match(first) and all(_is_lone(row, rows[:start]) for row in rows[start:]):
        request.assume(f"the notes from row {numbers[start]} on are skipped")
        return count
    request.doubt(
        f"row {numbers[start]}, with {first!r}, looks like totals or a note; leave out the last "
        f"{counted(count, 'row')} with {settings(footer_rows=count)}, "
        f"or say that all are records with {settings(footer_rows=0)}"
    )
    return 0


def _is_lone(row: Row, above: Sequence[Row]) -> bool:
    """It has one cell, where the records have more."""
    return not filled(row)[1:] and 2 * sum(bool(filled(other)[1:]) for other in above) > len(above)


def _may_be_record(row: Row, above: Sequence[Row]) -> bool:
    """It has several cells, and a value where values go, if they go anywhere."""
    values = [row[at] for at in range(len(row)) if _are_values(filled([o[at] for o in above]))]
    return bool(filled(row)[1:]) and (not values or any(map(_starts_as_value, values)))


def _is_no_record(row: Row, above: Sequence[Row]) -> bool:
    """Its label announces totals or a note, as no other does; or it has words where values go."""
    cells = [
        (cell, [other[at] for other in above if kind_of_cell(other[at])])
        for at, cell in enumerate(row)
        if kind_of_cell(cell)
    ]
    if not cells:
        return False
    (label, labels), *rest = cells
    if _TOTAL.search(label) and not any(map(_TOTAL.search, labels)):
        # "Total Wine" may well be a name, so a label that goes on needs numbers to bear it out.
        if not _TOTAL.search(label.split()[-1]):
            return 2 * sum(_reaches(max, *each) for each in rest) >= max(len(rest), 1)
        is_bare = bool(rest) or not label.split()[1:]
        return is_bare and all(kind_of_cell(cell) != "word" for cell, _ in rest)
    lacks_label = not row[0] and all(other[0] for other in above)
    if lacks_label and all(_reaches(fsum, *each) for each in cells):
        return True
    if _NOTE.match(label) and 2 * sum(bool(_NOTE.match(each)) for each in labels) < len(labels):
        return len(rest) < 2
    return all(not _starts_as_value(cell) and _are_values(others) for cell, others in cells)


def _reaches(summary: Callable[[list[float]], float], cell: str, above: Sequence[str]) -> bool:
    """A total may also count rows that are further up, or leave out subtotals that are here."""
    with suppress(ValueError):
        total, *parts = (
            float(_GROUPING.sub("", each).replace(",", ".")) for each in (cell, *above)
        )
        return len(parts) > 2 and total > min(parts) and total >= summary(parts) * (1 - _ROUNDING)
    return False


def _are_values(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_starts_as_value, cells)) > len(cells)


def _starts_as_value(cell: str) -> bool:
    return bool(re.match(r"[-+\u2212$€£]?[.,]?\d", cell))
