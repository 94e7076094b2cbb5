"""Find a table's header among the first rows of a sheet or a CSV file, and name its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ridescore_core import DataError
from table_io.format import MAX_HEADER_ROWS
from table_io.readers.cells import MISSING
from table_io.readers.context import ReadContext, settings
from table_io.readers.layout import (
    Head,
    Layout,
    Row,
    cell_at,
    filled,
    is_remark,
    kind_of_cell,
    width_of,
)

_MOST_HEADER_ROWS = 6
_LONGEST_PREAMBLE = 30
_FACT_ROWS = 3
"""With this many rows below a complete header row, they are metadata and not part of names."""


@dataclass(frozen=True)
class Header:
    names: list[str]
    """The columns' names, with an empty one for a column that has none."""
    last_row: int
    """The records are the rows below this one."""
    value_columns: Sequence[int] = ()


def find_header(head: Head, context: ReadContext) -> Header:
    format = context.format
    if not head:
        raise DataError(
            f"it is empty{f' from row {format.header_row}' if format.header_row else ''}"
        )
    layout = Layout(head)
    if format.header_row == 0 or format.header_rows == 0:
        first = format.header_row or (layout.first_spanning() if format.header_rows == 0 else 1)
        return _headless(layout, first, context)
    if format.header_row and format.header_row not in head:
        raise DataError(f"row {format.header_row}, which header_row names, is blank")
    if not (at := format.header_row or _header_row(layout, context)):
        return _headless(layout, layout.first_spanning(), context)
    first, last = _extent(layout, at, context)
    if not format.header_row:
        _note_titles(head, first, context)
    names = layout.names(first, last)
    if last - first >= _FACT_ROWS and not layout.unnamed_count(first, first, layout.value_columns):
        names = layout.names(first, first)
    if format.delimiter == " " and names[0] == "#" and len(names) > layout.width:
        del names[0]  # It marks the header as a comment.
    # Units below a name are no part of it, where the description goes without them.
    for n, name in enumerate(top := head.get(first, [])):
        if name in context.declared and names[n] not in context.declared and top.count(name) == 1:
            names[n] = name
    if 2 * sum(kind_of_cell(name) in ("word", "year") for name in names) < len(filled(names)):
        context.flags.add("poor_header")
    return Header(names, last, [at for at in layout.value_columns if at < len(names)])


def _header_row(layout: Layout, context: ReadContext) -> int | None:
    """Return the header's row number, or None if the table seems to start with a record."""
    head, at = layout.head, layout.first_spanning()
    above = [n for n in head if n < at]
    is_all_text = not (layout.value_columns or _is_described(head[at], context))
    alike = layout.recurs_below(at) if is_all_text and not above else []
    if 2 * sum(alike) > len(alike) or (layout.is_record(at) and not _counts_up(head[at])):
        # A title padded to the table's width is no header. One that is not makes the rows too long.
        if (
            above
            and not layout.is_record(n := above[-1])
            and (filled(head[n])[1:] or not head[n][1:])
            and (n == at - 1 or 2 * width_of(head[n]) > layout.width)
        ):
            return n
        context.doubt(
            f"row {at} looks like a record, and no header is above it; say so with "
            f"{settings(header_rows=0)}, or name the header with {settings(header_row=at)}"
        )
        return None
    if layout.value_columns:
        return _below_preamble(layout, at, context)

    if is_all_text and (rival := _rival_header(layout, at)):
        context.doubt(
            f"row {at} or row {rival} may be the header; choose, as in {settings(header_row=rival)}"
        )
        return at
    # Among words alone, little shows a header but its place.
    if at - 1 not in head:
        return at
    start = next(n for n in range(at - 1, -1, -1) if n - 1 not in head)
    adjoining, before = [head[n] for n in range(start, at)], head[at - 1]
    if len(adjoining) == 1 and width_of(before) == layout.width:  # It only looked like a remark.
        if before[0].startswith("#") or all(cell.endswith(":") for cell in filled(before)):
            return start
    elif all(is_remark(row) or not filled(row)[1:] for row in adjoining) and (
        len(before) > 1 or all(len(head[n]) > 1 for n in head if n > at)
    ):
        return at
    context.doubt(
        f"row {at} has more fields than row {start}; name every column in the header, and put "
        f"quotes around any value that holds the delimiter. Only if the rows above row {at} are no "
        f"part of the table, skip them with {settings(header_row=at)}"
        if len(head[at]) > len(head[start])
        else f"row {start} or row {at} may be the header; choose, as in {settings(header_row=at)}"
    )
    return at if 2 * len(filled(head[start])) <= layout.width and not adjoining[1:] else start


def _rival_header(layout: Layout, at: int) -> int | None:
    """In a table of text, return a later row just above the records that may be the header."""
    rows = [n for n in list(layout.head)[:_LONGEST_PREAMBLE] if n >= at]
    start = next((i for i, n in enumerate(rows) if True in layout.recurs_below(n)), 0)
    if start < 2 or layout.unnamed_count(
        rival := rows[start - 1], rival, every := range(layout.width)
    ):
        return None
    return rival if rival - 1 not in layout.head or layout.unnamed_count(at, at, every) else None


def _is_described(row: Row, context: ReadContext) -> bool:
    """Whether the row names a described column, in which case weak signs against it are ignored."""
    return not {*map(str.casefold, context.declared)}.isdisjoint(map(str.casefold, row))


def _below_preamble(layout: Layout, at: int, context: ReadContext) -> int:
    """Return the header's row, skipping lines such as `Agency;Roads` that a blank row sets off."""
    head = layout.head
    for before, number in reversed(list(pairwise(list(head)[:_LONGEST_PREAMBLE]))):
        row = head[number]
        if not (at < number < max(head) and width_of(row) >= layout.width and row[0]):
            continue
        is_set_off = before < number - 1
        if not ((is_set_off or layout.is_record(number + 1)) and layout.is_heading(number)):
            continue
        is_first = not any(layout.is_record(n) for n in head if n < number)
        if is_set_off and is_first:
            return number
        if is_set_off or (
            is_first and before > at and not layout.unnamed_count(at, at, range(layout.width))
        ):
            context.doubt(
                f"row {number} looks like a header, as row {at} does; "
                f"choose, as in {settings(header_row=number)}"
            )
    return at


def _extent(layout: Layout, at: int, context: ReadContext) -> tuple[int, int]:
    """Return the header's first and last row, adding neighbours while columns lack names."""
    head, format = layout.head, context.format
    first = last = at
    values, every = layout.value_columns, range(layout.width)
    for n in range(at + 1, at + _MOST_HEADER_ROWS):
        if not (layout.is_heading(n) and layout.unnamed_count(first, last, values)):
            break
        last = n
    for n in () if format.header_row else range(at - 1, at - _MOST_HEADER_ROWS, -1):
        if n not in head or width_of(head[n]) < 2 or is_remark(head[n]):
            break
        if layout.unnamed_count(n, last, every) < layout.unnamed_count(first, last, every):
            first = n
    if format.header_rows:
        return first, first + format.header_rows - 1
    if more := _more_header(layout, first, last, context):
        context.doubt(
            f"row {more}, with {filled(head[more])[0]!r}, looks like units or more of the "
            f"header; say so with {settings(header_rows=more - first + 1)}, "
            f"that it is a record with {settings(header_rows=last - first + 1)}, "
            f"or that it is the whole header with {settings(header_row=more)}"
        )
    if last > first:
        context.assume(f"the header takes rows {first} to {last}, whose names are joined")
    return first, last


def _more_header(layout: Layout, first: int, last: int, context: ReadContext) -> int | None:
    """Return the last of the rows below the header that do not look like records, if any."""
    head, values = layout.head, layout.value_columns
    if not (below := next((n for n in head if n > last), 0)):
        return None
    if not _is_described(head[first], context):
        if (more := layout.last_labels(below)) and more - first < MAX_HEADER_ROWS:
            return more
        numbers = [str(n + 1) for n in range(layout.width)]
        if 1 < len(values) < layout.width and filled(head[below]) == numbers:
            return below
    is_units = layout.is_heading(below) and len(layout.rows) > 3 and _is_units(head[below], values)
    return below if is_units else None


def _is_units(row: Row, value_columns: Iterable[int]) -> bool:
    """Whether the row gives units. A name beside a word or two, such as `unknown`, is a record."""
    cells = [cell_at(row, at) for at in value_columns]
    words = list(filter(kind_of_cell, cells))
    has_name = not {*filter(kind_of_cell, row)} <= {*words}
    if has_name or len(row) < 2:
        return len(set(words)) > 2 or all(cell.startswith("#") for cell in filled(row))  # HXL tags
    return bool(words) or set(MISSING).isdisjoint(cells)


def _headless(layout: Layout, first: int, context: ReadContext) -> Header:
    """Return a header for a table that has none: the described names, if there are as many."""
    context.flags.add("poor_header")
    if not context.format.header_row:
        _note_titles(layout.head, first, context)
    width = max(map(width_of, layout.head.values()))
    names = list(context.declared) if len(context.declared) == width else [""] * width
    return Header(names, first - 1)


def _note_titles(head: Head, first: int, context: ReadContext) -> None:
    if min(head) < first:
        context.flags.add("title_skipped")
        context.assume(f"the table starts on row {first}; the rows above it are skipped")


def _counts_up(row: Sequence[str]) -> bool:
    """Whether a label is followed by evenly rising numbers, as in the header `sex, 0, 1, 2`."""
    numbers = [int(cell) for cell in row[1:] if cell.isdecimal() and len(cell) < 9]
    steps = {b - a for a, b in pairwise(numbers)}
    is_run = len(steps) == 1 and min(steps) > 0
    return is_run and len(numbers) > 2 and kind_of_cell(row[0]) in ("word", None)
