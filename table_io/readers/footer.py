"""Find the totals and notes at the end of a table."""

import math
import re
from collections.abc import Iterable, Sequence

from ridescore_core import counted
from table_io.readers.context import ReadContext, settings
from table_io.readers.layout import Row, filled, kind_of_cell
from table_io.readers.numbers import parse_number

FOOT_ROWS = 100
"""The number of last rows that are examined."""

_TOTAL = re.compile(
    r"(?i)\b(sub)?total[est]?\b|^(totaal|sum|summe|(ins)?gesamt|ensemble|celkem|razem|ogółem"
    r"|összesen|ukupno|toplam|yhteensä|i alt|итого|всего|[合总総][計计]|합계):?$"
)
_NOTE = re.compile(
    r"(?i)[#*†`©]+ ?\D|```|___|(data )?(sources?|notes?|notas?|fuente|fonte|quelle|bron) ?:"
)
_FEWEST_RECORDS = 4
"""With fewer records than this, a column's usual patterns cannot be told."""
_TOTAL_FACTOR = 1.5
"""A total is this many times the largest number above. The next of a rising series seldom is."""


def footer_rows(numbers: Sequence[int], rows: Sequence[Row], context: ReadContext) -> int:
    """Return how many of the last non-blank rows to drop. `numbers` are their row numbers."""
    if context.format.footer_rows is not None:
        return context.format.footer_rows
    if len(rows) < 3 or len(rows[0]) < 2:
        return 0
    start = None
    for at in range(len(rows) - 1, 1, -1):
        row, above = rows[at], rows[:at]
        is_set_off = numbers[at] > numbers[at - 1] + 1
        if _is_no_record(row, above) or (
            _is_single_cell(row, above) and (is_set_off or _has_new_pattern(row, above))
        ):
            start = at
        elif _may_be_record(row, above):
            break
    if start is None:
        return 0
    count, first = len(rows) - start, filled(rows[start])[0]
    is_apart = numbers[start] > numbers[start - 1] + 1
    if (
        is_apart
        and _NOTE.match(first)
        and all(_is_single_cell(row, rows[:start]) for row in rows[start:])
    ):
        context.assume(f"the notes from row {numbers[start]} on are skipped")
        return count
    context.doubt(
        f"row {numbers[start]}, with {first!r}, looks like totals or a note; leave out the last "
        f"{counted(count, 'row')} with {settings(footer_rows=count)}, "
        f"or say that all are records with {settings(footer_rows=0)}"
    )
    return 0


def _is_single_cell(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row has one filled cell, while most rows above have more."""
    return not filled(row)[1:] and 2 * sum(bool(filled(other)[1:]) for other in above) > len(above)


def _has_new_pattern(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row's one cell is unlike any above it, as `1) Provisional` is among names."""
    at = row.index(max(row))
    forms = {_pattern(other[at]) for other in above if filled(other)[1:]}
    return len(above) >= _FEWEST_RECORDS and _pattern(row[at]) not in forms


def _pattern(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"[-+]?\d[\d.,]*", "0", cell))


def _may_be_record(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row has several cells, and a value in one of the value columns, if any."""
    values = [row[at] for at in range(len(row)) if _are_values(filled([o[at] for o in above]))]
    return bool(filled(row)[1:]) and (not values or any(map(_starts_as_value, values)))


def _is_no_record(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row looks like totals or a note, or has words in the value columns."""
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
            return _look_like_totals(rest)
        is_bare = bool(rest) or not label.split()[1:]
        return is_bare and all(kind_of_cell(cell) != "word" for cell, _ in rest)
    lacks_label = not row[0] and all(other[0] for other in above)
    is_of_all = label.lower().startswith("all ") and label not in labels
    if (lacks_label or is_of_all) and _look_like_totals(cells):
        return True
    if _NOTE.match(label) and 2 * sum(bool(_NOTE.match(each)) for each in labels) < len(labels):
        return len(rest) < 2
    return all(not _starts_as_value(cell) and _are_values(others) for cell, others in cells)


def _look_like_totals(cells: Iterable[tuple[str, list[str]]]) -> bool:
    """Whether half of the numbers far exceed all those above them, as totals do."""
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
