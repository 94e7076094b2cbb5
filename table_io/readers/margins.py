"""Notice a row that is no record: units, totals, a note, or the header again."""

import re
from collections.abc import Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from table_io.readers.fits import MISSING

_NEIGHBOURS = 100
_REMEDY = "\ndelete that row, or if it is data, move it in among the others"
_TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|totale|totaal|sum|summe|(ins)?gesamt):?")
_NOTE = re.compile(r"(?i)[#*†`]+ ?\D|```|(data )?(sources?|notes?) ?:")

_Cells = list[str | None]


def stray_row(columns: Mapping[str, pa.ChunkedArray]) -> str | None:
    """A sentence on such a row, with what to do about it."""
    if len(columns) < 2 or len(next(iter(columns.values()))) < 3:
        return None
    is_header = reduce(pc.and_, (pc.equal(column, name) for name, column in columns.items()))
    if (at := pc.index(is_header, True).as_py()) >= 0:
        return f"row {at + 1} below the header repeats it\ndelete that row"
    top = [column[:_NEIGHBOURS].to_pylist() for column in columns.values()]
    foot = [column[-_NEIGHBOURS:].to_pylist()[::-1] for column in columns.values()]
    if words := _words_among_values(top):
        return f"the first row, with {words[0]!r}, looks like units or more of the header{_REMEDY}"
    if words := _label(foot) or _words_among_values(foot):
        return f"the last row, with {words[0]!r}, looks like totals or a note{_REMEDY}"
    return None


def _filled(columns: list[_Cells]) -> list[tuple[str, list[str]]]:
    """Each cell of the outermost row that says anything, with those further in that do."""

    def says(cell: str) -> bool:
        return cell not in MISSING and bool(cell.strip("-\N{EN DASH}\N{EM DASH}"))

    return [
        (cell, list(filter(says, filter(None, others))))
        for cell, *others in columns
        if cell and says(cell)
    ]


def _words_among_values(columns: list[_Cells]) -> list[str]:
    """The row's cells, if each is a word in a column of numbers or dates."""
    cells = _filled(columns)
    out_of_place = all(
        not _is_value(cell) and 2 * sum(map(_is_value, others)) > len(others)
        for cell, others in cells
    )
    return [cell for cell, _ in cells] if out_of_place else []


def _label(columns: list[_Cells]) -> list[str]:
    """The row's first cell, if it announces totals or a note, as no other in its column does."""
    cells = _filled(columns)
    if not cells:
        return []
    (label, above), *rest = cells
    is_total = _TOTAL.fullmatch(label) and label not in above and all(_is_value(c) for c, _ in rest)
    is_note = _NOTE.match(label) and not any(map(_NOTE.match, above)) and len(rest) < 2
    return [label] if is_total or is_note else []


def _is_value(cell: str) -> bool:
    return bool(re.match(r"[-+\u2212$€£]?[.,]?\d", cell))
