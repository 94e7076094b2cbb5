"""Propose the delimiter and the header of a file, where no description shows them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, takewhile

from table_io.format import MAX_HEADER_ROWS, Format
from table_io.readers.context import ReadContext, settings, slug
from table_io.readers.layout import (
    LONGEST_PREAMBLE,
    MOST_HEADER_ROWS,
    Layout,
    cell_at,
    filled,
    is_remark,
    joined_names,
    kind_of_cell,
    width_of,
)

DELIMITERS = "\t;|,"
"""Of two that split a file equally well, the earlier wins: it is rarer inside values."""
RARE_DELIMITERS = {"~": b"~", "^": b"^", " ": b"  "}
"""Each maps to the bytes that suggest it. Aligned columns have several spaces, and words one."""


def propose_delimiter(
    widths_by: Callable[[str], list[int]], start: bytes, context: ReadContext
) -> str:
    """Return the delimiter that splits the most rows into the same number of fields."""

    def score(widths: list[int]) -> float:
        split = Counter(width for width in widths if width > 1)
        # A line of prose or a list may hold any of them, but then the header does not.
        is_rare = 3 * split.total() < len(widths) or (split.total() == 1 and widths[0] == 1)
        return 0 if is_rare or not split else (split.total() + max(split.values())) / len(widths)

    scores = {delimiter: score(widths_by(delimiter)) for delimiter in DELIMITERS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    for delimiter, sign in RARE_DELIMITERS.items():
        widths = widths_by(delimiter)
        if start.count(sign) >= len(widths) > 2 and 1 < widths[0] == min(widths) == max(widths):
            context.doubt(
                f"it seems to have {widths[0]} columns; say so with "
                f"{settings(delimiter=delimiter.strip() or 'space')}, "
                f"or that it has one with {settings(delimiter=',')}"
            )
            return delimiter
    return ","


def propose_header(layout: Layout, context: ReadContext) -> Format:
    """Return the format with `header_row` and `header_rows` filled in."""
    format = context.format
    if 0 in (format.header_row, format.header_rows):
        first = _first_record(layout, context) if format.header_row is None else format.header_row
        return format.with_settings(header_row=first, header_rows=0)
    if not (at := format.header_row or _header_row(layout, context)):
        return format.with_settings(header_row=_first_record(layout, context), header_rows=0)
    first, last = _header_extent(layout, at, format)
    if not (format.header_row or format.header_rows):
        _check_names(layout, first, last, context)
    if not format.header_rows:
        _check_below_header(layout, first, last, context)
    return format.with_settings(
        header_row=first, header_rows=format.header_rows or last - first + 1
    )


def _first_record(layout: Layout, context: ReadContext) -> int:
    """Return the first row of a table with no header, below any remarks and titles."""
    for number, row in layout.head.items():
        if number not in layout.rows and (row[0].startswith("#") or not layout.is_record(number)):
            continue
        if not (width_of(row) == 1 < layout.width and kind_of_cell(row[0]) == "word"):
            return number
        if number + 1 in layout.head and 0 not in layout.value_columns:
            if len(row) > 1:
                return number
            context.doubt(
                f"row {number} may be a record or a title; keep it with "
                f"{settings(header_row=number)}, or skip it with {settings(header_row=number + 1)}"
            )
    return layout.rows[0]


def _which_row_message(first: int, second: int) -> str:
    return (
        f"row {first} or row {second} may be the header; say which with "
        f"{settings(header_row=first)} or {settings(header_row=second)}"
    )


def _header_row(layout: Layout, context: ReadContext) -> int | None:
    """Return the header's row number, or None if the table seems to start with a record."""
    head, at = layout.head, layout.first_spanning()
    above = [n for n in head if n < at]
    is_all_text = not layout.value_columns
    alike = layout.recurs_below(at) + layout.has_codes(at) if is_all_text and not above else []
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

    if rival := _other_possible_header(layout, at):
        context.doubt(_which_row_message(at, rival))
        return at
    # In a table of text, only its position shows which row is the header.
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
        f"quotes around any value that holds the delimiter. Set header_row to {at} only if the "
        "rows above it are no part of the table"
        if len(head[at]) > len(head[start])
        else _which_row_message(start, at)
    )
    return at if 2 * len(filled(head[start])) <= layout.width and not adjoining[1:] else start


def _other_possible_header(layout: Layout, at: int) -> int | None:
    """In a table of text, return a later row just above the records that may be the header."""
    rows = [n for n in list(layout.head)[:LONGEST_PREAMBLE] if n >= at]
    start = next((i for i, n in enumerate(rows) if True in layout.recurs_below(n)), 0)
    rival, every = rows[start - 1], range(layout.width)
    if start < 2 or layout.unnamed_count(rival, rival, every):
        return None
    return rival if rival - 1 not in layout.head or layout.unnamed_count(at, at, every) else None


def _below_preamble(layout: Layout, at: int, context: ReadContext) -> int:
    """Return the header's row, skipping lines such as `Agency;Roads` that a blank row sets off."""
    head = layout.head
    for before, number in reversed(list(pairwise(list(head)[:LONGEST_PREAMBLE]))):
        row = head[number]
        if not (at < number < max(head) and width_of(row) >= layout.width and row[0]):
            continue
        is_set_off = before < number - 1
        if not ((is_set_off or layout.is_record(number + 1)) and layout.is_heading(number)):
            continue
        is_first = not any(layout.is_record(n) for n in head if n < number)
        if is_set_off and is_first:
            return number
        names_all = not any(layout.unnamed_count(n, n, range(layout.width)) for n in (at, number))
        if is_set_off or (is_first and before > at and names_all):
            context.doubt(
                _which_row_message(number, at) if is_first else _which_row_message(at, number)
            )
    return at


def _header_extent(layout: Layout, at: int, format: Format) -> tuple[int, int]:
    """Return the header's first and last row, adding neighbours while columns lack names."""
    head, first, last = layout.head, at, at
    values, every = layout.value_columns, range(layout.width)
    for n in range(at + 1, at + MOST_HEADER_ROWS):
        if not (layout.is_heading(n) and layout.unnamed_count(first, last, values)):
            break
        last = n if joined_names(head, first, n) != joined_names(head, first, last) else last
    for n in () if format.header_row else range(at - 1, last - MOST_HEADER_ROWS, -1):
        if n not in head or width_of(head[n]) < 2 or is_remark(head[n]):
            break
        if layout.unnamed_count(n, last, every) < layout.unnamed_count(first, last, every):
            first = n
    return first, last


def _check_names(layout: Layout, first: int, last: int, context: ReadContext) -> None:
    """Raise a doubt if neither the values below a header nor the description confirms it."""
    if layout.is_heading(last):
        return
    names = map(slug, joined_names(layout.head, first, last))
    if not context.declared:
        if not layout.value_columns:
            context.assume(f"row {first} is the header; if it is a record, set header_rows to 0")
    elif {*map(slug, context.declared)}.isdisjoint(filter(None, names)):
        context.doubt(
            f"row {first} has none of the described names, so it may be a record; say so with "
            f"{settings(header_rows=0)}, or that it is the header with {settings(header_row=first)}"
        )


def _check_below_header(layout: Layout, first: int, last: int, context: ReadContext) -> None:
    """Raise a doubt if the rows below the header do not look like records."""
    head, values, every = layout.head, layout.value_columns, range(layout.width)
    if not (rows := [n for n in head if n > last]):
        return
    indented = list(takewhile(lambda n: not (head[n][0] or layout.is_record(n)), rows[:-1]))
    texts = [at for at in every if at not in values]
    is_numbered = filled(head[rows[0]]) == [str(at + 1) for at in every] and len(rows) > 3
    if (more := layout.last_labels(rows[0])) and more - first < MAX_HEADER_ROWS:
        doubt_row(layout, more, first, last, context)
    elif (
        indented
        and indented[-1] - first < MAX_HEADER_ROWS
        and layout.unnamed_count(first, indented[-1], every)
        < layout.unnamed_count(first, last, every)
    ):
        doubt_row(layout, indented[-1], first, last, context)
    elif is_units(layout, rows[0], values) or (
        is_numbered
        and len(values) > 1
        and any(all(kind_of_cell(cell_at(head[n], at)) == "word" for n in rows[1:]) for at in texts)
    ):
        doubt_row(layout, rows[0], first, last, context)


def doubt_row(layout: Layout, more: int, first: int, last: int, context: ReadContext) -> None:
    """Raise a doubt about a row below the header. One that may well be a record is kept first."""
    words = filled(layout.head[more])
    join = f"that it is part of the header with {settings(header_rows=more - first + 1)}"
    keep = f"that it is a record with {settings(header_rows=last - first + 1)}"
    is_sure = 0 < len(layout.value_columns) < 2 * len(words) or last + 1 not in layout.head
    context.doubt(
        f"row {more}, with {context.quoted(words[0])}, looks like units or more of the header; "
        f"say {f'{join}, {keep}' if is_sure else f'{keep}, {join}'}, "
        f"or that it is the whole header with {settings(header_row=more)}"
    )


def is_units(layout: Layout, number: int, value_columns: Iterable[int]) -> bool:
    """Whether the row gives units. A name beside a word or two, such as `unknown`, is a record."""
    if len(layout.rows) <= 3 or not layout.is_heading(number):
        return False
    row = layout.head[number]
    cells = [cell_at(row, at) for at in value_columns]
    words = list(filter(kind_of_cell, cells))
    has_name = not {*filter(kind_of_cell, row)} <= {*words}
    if has_name or len(row) < 2:
        return len(set(words)) > 2 or all(cell.startswith("#") for cell in filled(row))  # HXL tags
    return bool(words) or layout.missing.isdisjoint(cells)


def _counts_up(row: Sequence[str]) -> bool:
    """Whether a label is followed by evenly rising numbers, as in the header `sex, 0, 1, 2`."""
    numbers = [int(cell) for cell in row[1:] if cell.isdecimal() and len(cell) < 9]
    steps = {b - a for a, b in pairwise(numbers)}
    is_run = len(steps) == 1 and min(steps) > 0
    return is_run and len(numbers) > 2 and kind_of_cell(row[0]) in ("word", None)
