"""The first rows of a sheet or a CSV file, and which of them look like records."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import dropwhile, filterfalse

from ridescore_core import DataError
from table_io.format import Format
from table_io.readers.cells import MISSING

MAX_COLUMNS = 20_000
HEAD_ROWS = 100
"""The number of non-blank rows that are examined. Most of them will be records."""

MOST_HEADER_ROWS = 6
LONGEST_PREAMBLE = 30

_MAX_COMMENTS = 1000
"""Up to this many `# comment` lines do not count toward `HEAD_ROWS`."""
_MIN_ROWS = 8
"""With fewer rows than this, the first may differ from the others by chance."""
_VALUES_PER_STRAY = 3
_DASHES = "-\N{EN DASH}\N{EM DASH}"
_KINDS = re.compile(
    r"(?P<year>(19|20)\d\d)"
    r"|(?P<date>\d{1,4}[-/]\d\d?([-/]\d{1,4})?([T ]\d.*)?|\d\d?\.\d\d?\.\d{4}( .*)?)"
    r"|(?P<number>[-+\u2212$€£]?[.,]?\d[\d.,: ]*([eE][-+]?\d+)?%?)"
)
NO_VALUE = re.compile(
    r"(?i)[-\u2013\u2014.:*?…#~/x]+|[<>].*|[(\[]\w[)\]]|n\W?[adps]\.?|tb[acd]|unknown|missing|pending|suppressed|masked"
    r"|#[A-Z/0]+[!?]"
)
"""Matches placeholders that a record may have in place of a number."""
_NEUTRAL_WORD = re.compile(r"(?i).|(not?|total|all)\b.*")
"""Matches words that are as likely in a record as in a header."""
_ADDRESS_OR_CODE = re.compile(r"\d|https?://|\S+@\S+\.\w|.*\d{3}")

Row = list[str]
Head = dict[int, Row]
"""The first non-blank rows with their cells trimmed, by the number that a spreadsheet shows."""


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
            room -= not row[0].startswith("#") or len(head) > _MAX_COMMENTS
            if not room:
                break
    return head


def kind_of_cell(cell: str) -> str | None:
    """Return `number`, `year`, `date` or `word`, or None for an empty or missing cell."""
    if cell in MISSING or not cell.strip(_DASHES):
        return None
    return found.lastgroup if (found := _KINDS.fullmatch(cell)) else "word"


def filled(row: Row) -> Row:
    return list(filter(None, row))


class Layout:
    """Analyses a table's first rows. A value column has numbers or dates in the lower ones."""

    def __init__(self, head: Head, missing: Iterable[str] = ()) -> None:
        self.head, self.missing = head, {*MISSING, *missing}
        self.rows = [n for n, row in head.items() if not is_remark(row)] or list(head)
        widths = sorted(width_of(head[n]) for n in self.rows)
        self.width = widths[2 * len(widths) // 3]
        self._lower = [
            head[n]
            for n in self.rows[len(self.rows) // 2 :]
            if width_of(head[n]) >= min(2, self.width)
        ]

    @cached_property
    def value_columns(self) -> dict[int, str]:
        columns = {}
        for at in range(self.width):
            cells = filterfalse(NO_VALUE.fullmatch, (cell_at(row, at) for row in self._lower))
            kinds = Counter(filter(None, map(kind_of_cell, cells)))
            if 2 * kinds["word"] < kinds.total():
                columns[at] = max(("number", "year", "date"), key=kinds.__getitem__)
        return columns

    def is_record(self, number: int) -> bool:
        """Whether the row has values in the value columns, with at most a few stray words.

        Beside a word such as `Total`, numbers that rise are more likely the names of classes.
        """
        agreeing, others = self._agreement(number)
        if others or not agreeing:
            return False
        words = self._labels(number).items()
        strays = sum(word not in self._column(at, number + 1) for at, word in words)
        if not strays or True in self.recurs_below(number):
            return True
        numbers = [float(c) for c in self.head[number] if re.fullmatch(r"\d+(\.\d+)?", c)]
        return agreeing >= _VALUES_PER_STRAY * strays and numbers != sorted(numbers)

    def is_heading(self, number: int) -> bool:
        """Whether the row has words in the value columns, apart from placeholders like `n.d.`."""
        row = self.head.get(number, [])
        words = {at: cell_at(row, at) for at in self.value_columns if cell_at(row, at)}
        marks = {*words.values()} - self.missing
        has_name = len(filled(row)) > len(words)
        is_mark = has_name and (len(marks) == 1 < len(words) or all(map(NO_VALUE.fullmatch, marks)))
        if self._agreement(number)[0] or is_mark or not marks:
            return False
        records = dropwhile(lambda n: n <= number or not self._agreement(n)[0], self.head)
        return not any(cell_at(self.head[n], at) == w for n in records for at, w in words.items())

    def _agreement(self, number: int) -> tuple[int, int]:
        """Count the cells that are of their value column's kind, and those of another kind."""
        row, agreeing, others = self.head.get(number, []), 0, 0
        for at, kind in self.value_columns.items():
            cell = kind_of_cell(cell_at(row, at))
            if cell == kind or (cell, kind) == ("number", "year"):
                agreeing += 1
            elif cell in ("number", "date"):  # A year may as well name numbers as be one of them.
                others += 1
        return agreeing, others

    def recurs_below(self, number: int) -> list[bool]:
        """Return, for each column of repeating text, whether the row's cell recurs below it."""
        found = []
        for at in set(range(self.width)) - set(self.value_columns):
            cells = self._column(at, number)
            own, *below = (re.sub(r"\d+", "0", cell) for cell in cells)
            if own and len(below := filled(below)) >= max(_MIN_ROWS, 3 * len(set(below))):
                found.append(own in below)
            # A first column is left out, since a list of fields may have a `name` under `name`.
            elif own and at and len(self.head) <= _MIN_ROWS and cells[0] in cells[1:]:
                found.append(True)
        return found

    def has_codes(self, number: int) -> list[bool]:
        """Return True for each of the row's addresses and codes that is written as one below is."""
        columns = (self._column(at, number) for at in range(self.width))
        return [
            True
            for own, *below in columns
            if _ADDRESS_OR_CODE.match(own) and _pattern(own) in map(_pattern, below)
        ]

    def last_labels(self, below: int) -> int | None:
        """Return the last row of a run of labels from `below` down to the first values."""
        rows = [n for n in self.head if n >= below]
        worded = [
            n for n in rows if not all(map(_NEUTRAL_WORD.fullmatch, self._labels(n).values()))
        ]
        if not worded:
            return None
        end = rows.index(last := worded[-1]) + 1
        is_run = 2 * sum(map(self.is_record, rows[:end])) < end and len(rows) - end >= _MIN_ROWS
        labels = self._labels(last).items()
        is_new = all(self._column(at, below).count(word) == 1 for at, word in labels)
        is_odd = not self._agreement(last)[0] and True not in self.recurs_below(last)
        if not (is_run and is_new and is_odd):
            return None
        if end > 1:  # A list of facts may end in some that have no value.
            end = next((i for i in range(end, len(rows)) if self._agreement(rows[i])[0]), end)
        return rows[end - 1]

    def _labels(self, number: int) -> dict[int, str]:
        cells = {at: cell_at(self.head.get(number, []), at) for at in self.value_columns}
        words = {
            at: cell
            for at, cell in cells.items()
            if kind_of_cell(cell) == "word" and cell not in self.missing
        }
        return {at: word for at, word in words.items() if not NO_VALUE.fullmatch(word)}

    def _column(self, at: int, first: int) -> Row:
        return [cell_at(row, at) for n, row in self.head.items() if n >= first]

    def first_spanning(self) -> int:
        """Return the first row that is as wide as the table, below any titles and remarks."""
        return next(
            n
            for n in self.rows
            if width_of(row := self.head[n]) >= self.width
            or len(filled(row)) > max(2, self.width / 2)
        )

    def unnamed_count(self, first: int, last: int, columns: Iterable[int]) -> int:
        """Count the non-empty columns among these that the rows leave without a unique name."""
        names = joined_names(self.head, first, last)
        used = [
            cell_at(names, at) for at in columns if any(cell_at(row, at) for row in self._lower)
        ]
        return len(used) - len(set(filled(used)))


def joined_names(head: Head, first: int, last: int) -> list[str]:
    """Join these rows into column names. A group's name carries on until the next group's."""
    if len(rows := [head.get(n, []) for n in range(first, last + 1)]) == 1:
        return list(rows[0])
    names, above = [], [""] * len(rows)
    for at in range(max(map(len, rows))):
        own = [cell_at(row, at) for row in rows]
        top = next((level for level, cell in enumerate(own) if cell), 0)
        above = above[:top] + own[top:]
        names.append(" ".join(dict.fromkeys(word for word in above if word.strip(_DASHES))))
    return names


def _pattern(cell: str) -> str:
    """Return the cell with `a` for each run of words and `0` for each number."""
    return re.sub(r"[^\W\d]+([ .][^\W\d]+)*", "a", re.sub(r"\d+", "0", cell))


def is_remark(row: Row) -> bool:
    """Whether the row is a `# comment`, or a label such as `Source:` with at most one value."""
    first, *others = filled(row)
    return first.startswith(("# ", "##")) or (first.endswith(":") and len(others) < 2)


def width_of(row: Row) -> int:
    return next(n for n in range(len(row), 0, -1) if row[n - 1])


def cell_at(row: Row, at: int) -> str:
    return row[at] if at < len(row) else ""
