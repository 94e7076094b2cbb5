"""Read a table's header, at the row that its format gives or that has the described names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ridescore_core import DataError
from table_io.format import Format
from table_io.readers.context import ReadContext, settings
from table_io.readers.layout import (
    LONGEST_PREAMBLE,
    MOST_HEADER_ROWS,
    Head,
    filled,
    joined_names,
    kind_of_cell,
    width_of,
)

_FACT_ROWS = 3
"""With this many rows below a complete header row, they are metadata and not part of names."""


@dataclass(frozen=True)
class Header:
    written: list[str]
    """The names as the file gives them, with an empty one for a column that has none."""
    names: list[str]
    last_row: int
    """The records are the rows below this one."""


def described_header(head: Head, context: ReadContext) -> tuple[int, Format]:
    """Return how many described names the best header has, and a format that gives its rows.

    The count is 0 unless it has at least half of them.
    """
    format, wanted = context.format, {name.casefold() for name in context.declared}
    best, found = (0, 0), format
    if not wanted or 0 in (format.header_row, format.header_rows):
        return 0, format
    for rows in [format.header_rows] if format.header_rows else range(1, MOST_HEADER_ROWS + 1):
        reach = 1 if format.header_row else LONGEST_PREAMBLE if rows > 1 else None
        for first in list(head)[:reach]:
            written = _written(head, first, rows, context)
            count = len(wanted.intersection(map(str.casefold, _unique(written))))
            # Of a title and a header that have as many names, the header is the wider.
            if count > best[0] or (rows == 1 and (count, len(filled(written))) > best):
                best = count, len(filled(written))
                found = format.with_settings(
                    header_row=format.header_row or first, header_rows=rows
                )
            if count == len(wanted) > 1:
                return count, found
    return (best[0], found) if 2 * best[0] >= len(wanted) else (0, format)


def read_header(head: Head, format: Format, context: ReadContext) -> Header:
    """Return the header at the `header_row` and `header_rows` of a format that gives both."""
    first, rows = format.header_row or 1, format.header_rows or 0
    last = first + rows - 1
    if rows and first not in head:
        raise DataError(f"row {first}, which header_row names, is blank")
    if min(head) < first:
        context.flags.add("title_skipped")
        context.assume(f"the table starts on row {first}; the rows above it are skipped")
    if rows > 1 and not context.format.header_rows:
        context.assume(f"the header takes rows {first} to {last}, whose names are joined")
    written = _written(head, first, rows, context) if rows else _by_position(head, context)
    words = sum(kind_of_cell(name) in ("word", "year") for name in written)
    if not rows or 2 * words < len(filled(written)):
        context.flags.add("poor_header")
    names = _unique(written)
    for name, given in zip(names, written, strict=True):
        if given not in ("", name) and not (context.format.header_rows or name in context.declared):
            context.doubt(
                f"the header in row {first} names {context.quoted(given)} {written.count(given)} "
                f"times; read the later as {context.quoted(name)} with {settings(header_rows=rows)}"
                ", or give each its own name. If that row is a record, set header_rows to 0"
            )
    # A header is typed by hand, so its letter case counts only where it tells columns apart.
    spellings = {name.casefold(): name for name in context.declared}
    taken, asked = (Counter(map(str.casefold, each)) for each in (names, context.declared))
    names = [spellings[f] if taken[f := n.casefold()] == asked[f] == 1 else n for n in names]
    return Header(written, names, last)


def _written(head: Head, first: int, rows: int, context: ReadContext) -> list[str]:
    names, top = joined_names(head, first, first + rows - 1), head.get(first, [])
    if context.format.delimiter == " " and names[:1] == ["#"]:
        return names[len(names) > len(head[max(head)]) :]  # It may mark the header as a comment.
    if rows == 1 or not context.format.header_rows:
        return names
    if rows > _FACT_ROWS and len(set(filled(top))) >= len(filled(names)):
        return top
    # Units below a name are no part of it, where the description goes without them.
    for at, name in enumerate(top):
        if name in context.declared and names[at] not in context.declared and top.count(name) == 1:
            names[at] = name
    return names


def _by_position(head: Head, context: ReadContext) -> list[str]:
    """Return the names of a table with no header: the described ones, if there are as many."""
    names, width = list(context.declared), max(map(len, head.values()))
    is_renamed = not all(name.startswith("unnamed_") for name in names)
    fit = is_renamed and max(map(width_of, head.values())) <= len(names) <= width
    return [*names * fit, *[""] * width][:width]


def _unique(written: Sequence[str]) -> list[str]:
    """Name each column that has no name, or an earlier column's, by its position."""
    names: dict[str, None] = {}
    for position, name in enumerate(written, 1):
        name = name or f"unnamed_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)
