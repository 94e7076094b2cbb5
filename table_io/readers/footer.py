"""The rows at a table's foot that are no records: totals and notes."""

import math
import re
from collections.abc import Iterable, Sequence

from ridescore_core import counted
from table_io.readers.layout import Row, filled, kind_of_cell
from table_io.readers.numbers import parse_number
from table_io.readers.request import Request, settings

FOOT_ROWS = 100
"""The last rows that are looked at."""

_TOTAL = re.compile(
    r"(?i)\b(sub)?total[est]?\b|^(totaal|sum|summe|(ins)?gesamt|ensemble|celkem|razem|ogółem"
    r"|összesen|ukupno|toplam|yhteensä|i alt|итого|всего|[合总総][計计]|합계):?$"
)
_NOTE = re.compile(
    r"(?i)[#*†`©]+ ?\D|```|___|(data )?(sources?|notes?|notas?|fuente|fonte|quelle|bron) ?:"
)
_FEWEST_RECORDS = 4
"""Fewer do not show which forms a column's values take."""
_TOTAL_FACTOR = 1.5
"""Of the largest number above. The next of a rising series is seldom so much larger."""


def footer_rows(numbers: Sequence[int], rows: Sequence[Row], request: Request) -> int:
    """How many of these last filled rows to leave out. `numbers` are theirs in the file."""
    if request.format.footer_rows is not None:
        return request.format.footer_rows
    if len(rows) < 3 or len(rows[0]) < 2:
        return 0
    start = None
    for at in range(len(rows) - 1, 1, -1):
        row, above = rows[at], rows[:at]
        is_set_off = numbers[at] > numbers[at - 1] + 1
        if _is_no_record(row, above) or (
            _is_lone(row, above) and (is_set_off or _is_odd(row, above))
        ):
            start = at
        elif _may_be_record(row, above):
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


def _is_odd(row: Row, above: Sequence[Row]) -> bool:
    """Its one cell is of a form that no record has there, as `1) Provisional` is among names."""
    at = row.index(max(row))
    forms = {_form(other[at]) for other in above if filled(other)[1:]}
    return len(above) >= _FEWEST_RECORDS and _form(row[at]) not in forms


def _form(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"[-+]?\d[\d.,]*", "0", cell))


def _may_be_record(row: Row, above: Sequence[Row]) -> bool:
    """It has several cells, and a value where values go, if they go anywhere."""
    values = [row[at] for at in range(len(row)) if _are_values(filled([o[at] for o in above]))]
    return bool(filled(row)[1:]) and (not values or any(map(_starts_as_value, values)))


def _is_no_record(row: Row, above: Sequence[Row]) -> bool:
    """Its label or its numbers show totals or a note; or it has words where values go."""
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
            return _stand_out(rest)
        is_bare = bool(rest) or not label.split()[1:]
        return is_bare and all(kind_of_cell(cell) != "word" for cell, _ in rest)
    lacks_label = not row[0] and all(other[0] for other in above)
    is_of_all = label.lower().startswith("all ") and label not in labels
    if (lacks_label or is_of_all) and _stand_out(cells):
        return True
    if _NOTE.match(label) and 2 * sum(bool(_NOTE.match(each)) for each in labels) < len(labels):
        return len(rest) < 2
    return all(not _starts_as_value(cell) and _are_values(others) for cell, others in cells)


def _stand_out(cells: Iterable[tuple[str, list[str]]]) -> bool:
    """Half of the numbers far exceed all those above them, as totals do, even among subtotals."""
    found = []
    for cell, above in cells:
        total, *parts = (
            abs(parse_number(c.lower())) for c in [cell, *filter(_starts_as_value, above)]
        )
        if len(parts) > 2 and not math.isnan(total + sum(parts)):
            found.append(total > _TOTAL_FACTOR * max(parts))
    return 2 * sum(found) >= max(len(found), 1)


def _are_values(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_starts_as_value, cells)) > len(cells)


def _starts_as_value(cell: str) -> bool:
    return bool(re.match(r"[-+\u2212$€£]?[.,]?\d", cell))
