"""Find a table's header among the first rows of a sheet or a CSV file, and name its columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, pairwise

from table_io.errors import DataError
from table_io.format import Format
from table_io.readers.cells import MISSING
from table_io.readers.request import Request, settings

MAX_COLUMNS = 20_000
HEAD_ROWS = 100
"""The filled rows that are looked at. Titles and a header leave most of them to records."""

_MOST_REMARKS = 1000
"""So many lines of `# comment` do not count toward those."""
_MOST_HEADER_ROWS = 6
_LONGEST_PREAMBLE = 30
_DASHES = "-\N{EN DASH}\N{EM DASH}"
_KINDS = re.compile(
    r"(?P<year>(19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/]\d\d?([-/]\d{1,4})?([T ]\d.*)?|\d\d?\.\d\d?\.\d{4}( .*)?)"
    r"|(?P<number>[-+\u2212$€£]?[.,]?\d[\d.,: ]*([eE][-+]?\d+)?%?)"
)

Row = list[str]
Head = dict[int, Row]
"""Filled rows with their cells trimmed, by the number that a spreadsheet would show."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty for a column that has none."""
    last_row: int
    """The records are the rows below this one."""


def head_of(rows: Iterable[Row], format: Format) -> Head:
    head: Head = {}
    room = HEAD_ROWS
    for number, row in enumerate(rows, 1):
        if len(row) > MAX_COLUMNS:
            raise DataError(f"it has more than {MAX_COLUMNS:,} columns")
        if number >= (format.header_row or 0) and "".join(row).strip():
            head[number] = [
                unicodedata.normalize("NFC", c).replace("\xa0", " ").strip() for c in row
            ]
            room -= not row[0].startswith("#") or len(head) > _MOST_REMARKS
            if not room:
                break
    return head


def kind_of_cell(cell: str) -> str | None:
    """`number`, `year`, `date` or `word`; None where the cell says nothing."""
    if cell in MISSING or not cell.strip(_DASHES):
        return None
    return found.lastgroup if (found := _KINDS.fullmatch(cell)) else "word"


def filled(row: Row) -> Row:
    return list(filter(None, row))


class Layout:
    """What the first rows show. A value column is one that holds numbers or dates further down."""

    def __init__(self, head: Head) -> None:
        self.head = head
        self.rows = [n for n, row in head.items() if not _is_remark(row)] or list(head)
        widths = sorted(_width(head[n]) for n in self.rows)
        self.width = widths[2 * len(widths) // 3]
        self._lower = [
            head[n]
            for n in self.rows[len(self.rows) // 2 :]
            if _width(head[n]) >= min(2, self.width)
        ]

    @cached_property
    def value_columns(self) -> dict[int, str]:
        columns = {}
        for at in range(self.width):
            kinds = Counter(filter(None, (kind_of_cell(_cell(row, at)) for row in self._lower)))
            if 2 * kinds["word"] < kinds.total():
                columns[at] = max(("number", "year", "date"), key=kinds.__getitem__)
        return columns

    def is_record(self, number: int) -> bool:
        agreeing, others = self._agreement(number)
        return agreeing > 0 and not others

    def is_heading(self, number: int) -> bool:
        """It has words where values belong, and not such as `n.d.`, which stands for a value."""
        row = self.head.get(number, [])
        words = {at: _cell(row, at) for at in self.value_columns if _cell(row, at)}
        if self._agreement(number)[0] or set(words.values()) <= set(MISSING):
            return False
        records = dropwhile(lambda n: n <= number or not self._agreement(n)[0], self.head)
        return not any(_cell(self.head[n], at) == w for n in records for at, w in words.items())

    def _agreement(self, number: int) -> tuple[int, int]:
        """How many cells are what their value column holds, and how many are not."""
        row, agreeing, others = self.head.get(number, []), 0, 0
        for at, kind in self.value_columns.items():
            cell = kind_of_cell(_cell(row, at))
            if cell == kind or (cell, kind) == ("number", "year"):
                agreeing += 1
            elif cell not in (None, "year"):  # which may as well name numbers as be one of them
                others += 1
        return agreeing, others

    def first_spanning(self) -> int:
        """The first row that is as wide as the table, below any titles and remarks."""
        return next(
            n
            for n in self.rows
            if _width(row := self.head[n]) >= self.width
            or len(filled(row)) > max(2, self.width / 2)
        )

    def names(self, first: int, last: int) -> list[str]:
        """Those of several rows are joined. A group's name runs on until the next group's."""
        rows = [self.head.get(n, []) for n in range(first, last + 1)]
        names, above = [], [""] * len(rows)
        for at in range(max(map(len, rows))):
            own = [_cell(row, at) for row in rows]
            top = next((level for level, cell in enumerate(own) if cell), 0)
            above = above[:top] + own[top:]
            words = [word for word in above if word.strip(_DASHES)] if rows[1:] else above
            names.append(" ".join(dict.fromkeys(words)))
        return names

    def flaws(self, first: int, last: int, columns: Iterable[int]) -> int:
        """How many of these columns, where they hold anything, get no name of their own."""
        names = self.names(first, last)
        used = [_cell(names, at) for at in columns if any(_cell(row, at) for row in self._lower)]
        return len(used) - len(set(filled(used)))


def find_header(head: Head, request: Request) -> Header:
    format = request.format
    if not head:
        raise DataError(
            f"it is empty{f' from row {format.header_row}' if format.header_row else ''}"
        )
    layout = Layout(head)
    if format.header_row == 0 or format.header_rows == 0:
        first = format.header_row or (layout.first_spanning() if format.header_rows == 0 else 1)
        return _headless(layout, first, request)
    if format.header_row and format.header_row not in head:
        raise DataError(f"row {format.header_row}, which header_row names, is blank")
    if not (at := format.header_row or _header_row(layout, request)):
        return _headless(layout, layout.first_spanning(), request)
    first, last = _extent(layout, at, request)
    if not format.header_row:
        _note_titles(head, first, request)
    names = layout.names(first, last)
    # Units below a name are no part of it, where the description goes without them.
    for n, name in enumerate(top := head.get(first, [])):
        if name in request.declared and names[n] not in request.declared and top.count(name) == 1:
            names[n] = name
    if 2 * sum(kind_of_cell(name) in ("word", "year") for name in names) < len(filled(names)):
        request.layout.add("poor_header")
    return Header(names, last)


def _header_row(layout: Layout, request: Request) -> int | None:
    """None where the table seems to start with a record."""
    head, at = layout.head, layout.first_spanning()
    above = [n for n in head if n < at]
    if layout.is_record(at) and not _counts_up(head[at]):
        # A title padded to the table's width is no header. One that is not makes the rows too long.
        if (
            above
            and not layout.is_record(n := above[-1])
            and (filled(head[n])[1:] or not head[n][1:])
        ):
            return n
        request.doubt(
            f"row {at} looks like a record, and no header is above it; say so with "
            f"{settings(header_rows=0)}, or name the header with {settings(header_row=at)}"
        )
        return None
    if layout.value_columns:
        return _below_preamble(layout, at, request)

    # Among words alone, nothing shows a header but its place.
    if at - 1 not in head:
        return at
    start = next(n for n in range(at - 1, -1, -1) if n - 1 not in head)
    adjoining, before = [head[n] for n in range(start, at)], head[at - 1]
    if len(adjoining) == 1 and _width(before) == layout.width:  # It only looked like a remark.
        if before[0].startswith("#") or all(cell.endswith(":") for cell in filled(before)):
            return start
    elif all(_is_remark(row) or not filled(row)[1:] for row in adjoining) and (
        len(before) > 1 or all(len(head[n]) > 1 for n in head if n > at)
    ):
        return at
    request.doubt(
        f"row {at} has more fields than row {start}, and either may be the header; put quotes "
        f"around any value that holds the delimiter, or choose, as in {settings(header_row=at)}"
        if len(head[at]) > len(head[start])
        else f"row {start} or row {at} may be the header; choose, as in {settings(header_row=at)}"
    )
    return at if 2 * len(filled(head[start])) <= layout.width and not adjoining[1:] else start


def _below_preamble(layout: Layout, at: int, request: Request) -> int:
    """Lines such as `Agency;Roads` may be as wide as the table. A blank row sets them off."""
    head = layout.head
    for before, number in reversed(list(pairwise(list(head)[:_LONGEST_PREAMBLE]))):
        row = head[number]
        if not (at < number < max(head) and _width(row) >= layout.width and row[0]):
            continue
        is_set_off = before < number - 1
        if not ((is_set_off or layout.is_record(number + 1)) and layout.is_heading(number)):
            continue
        is_first = not any(layout.is_record(n) for n in head if n < number)
        if is_set_off and is_first:
            return number
        if is_set_off or (
            is_first and before > at and not layout.flaws(at, at, range(layout.width))
        ):
            request.doubt(
                f"row {number} looks like a header, as row {at} does; "
                f"choose, as in {settings(header_row=number)}"
            )
    return at


def _extent(layout: Layout, at: int, request: Request) -> tuple[int, int]:
    """The header's first and last row. It takes in its neighbours while names are lacking."""
    head, format = layout.head, request.format
    first = last = at
    values, every = layout.value_columns, range(layout.width)
    for n in range(at + 1, at + _MOST_HEADER_ROWS):
        if not (layout.is_heading(n) and layout.flaws(first, last, values)):
            break
        last = n
    for n in () if format.header_row else range(at - 1, at - _MOST_HEADER_ROWS, -1):
        if n not in head or _width(head[n]) < 2 or _is_remark(head[n]):
            break
        if layout.flaws(n, last, every) < layout.flaws(first, last, every):
            first = n
    if format.header_rows:
        return first, first + format.header_rows - 1
    below = next((n for n in head if n > last), 0)
    if layout.is_heading(below) and len(layout.rows) > 3 and _is_units(head[below], values):
        request.doubt(
            f"row {below}, with {filled(head[below])[0]!r}, looks like units or more of the "
            f"header; say so with {settings(header_rows=below - first + 1)}, "
            f"or that it is a record with {settings(header_rows=last - first + 1)}"
        )
    if last > first:
        request.assume(f"the header takes rows {first} to {last}, whose names are joined")
    return first, last


def _is_units(row: Row, value_columns: Iterable[int]) -> bool:
    """Beside a name, a word or two in place of numbers, such as `unknown`, are a record's."""
    cells = [_cell(row, at) for at in value_columns]
    words = list(filter(kind_of_cell, cells))
    has_name = sum(map(bool, map(kind_of_cell, row))) > len(words)
    if has_name or len(row) < 2:
        return len(set(words)) > 2 or all(cell.startswith("#") for cell in filled(row))  # HXL tags
    return bool(words) or set(MISSING).isdisjoint(cells)


def _headless(layout: Layout, first: int, request: Request) -> Header:
    """The columns are the described ones, in their order, where there are as many."""
    request.layout.add("poor_header")
    if not request.format.header_row:
        _note_titles(layout.head, first, request)
    width = max(map(_width, layout.head.values()))
    names = list(request.declared) if len(request.declared) == width else [""] * width
    return Header(names, first - 1)


def _note_titles(head: Head, first: int, request: Request) -> None:
    if min(head) < first:
        request.layout.add("title_skipped")
        request.assume(f"the table starts on row {first}; the rows above it are skipped")


def _counts_up(row: Sequence[str]) -> bool:
    """As a header of ages or months does, after its label: `sex, 0, 1, 2`."""
    numbers = [int(cell) for cell in row[1:] if cell.isdecimal() and len(cell) < 9]
    steps = {b - a for a, b in pairwise(numbers)}
    is_run = len(steps) == 1 and min(steps) > 0
    return is_run and len(numbers) > 2 and kind_of_cell(row[0]) in ("word", None)


def _is_remark(row: Row) -> bool:
    first, *others = filled(row)
    return first.startswith(("# ", "##")) or (first.endswith(":") and len(others) < 2)


def _width(row: Row) -> int:
    return next(n for n in range(len(row), 0, -1) if row[n - 1])


def _cell(row: Row, at: int) -> str:
    return row[at] if at < len(row) else ""
