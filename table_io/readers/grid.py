"""Find the table in rows of cells: its header, and its columns as text."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from table_io.errors import DataError

MAX_COLUMNS = 20_000

_HEAD_ROWS = 100
_BLOCK_ROWS = 8192
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+]?\d[\d.,:/ T-]*")  # a year may well name a column

_Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet would show it, and its cells."""


@dataclass(frozen=True)
class Grid:
    columns: dict[str, pa.ChunkedArray]
    """Trimmed text, null where a cell is empty."""
    title_skipped: bool
    header_is_poor: bool
    """Most columns have no name, or a value in its place."""
    faults: tuple[str, ...]
    """What leaves it in doubt which values go under which name."""


def find_table(rows: Iterator[list[str]], max_rows: int | None = None) -> Grid:
    head = list(
        islice(((n, row) for n, row in enumerate(rows, 1) if "".join(row).strip()), _HEAD_ROWS)
    )
    if not head:
        raise DataError("it is empty")
    at = _header_index(head)
    header = _trimmed(pa.array(head[at][1])).to_pylist()
    if len(header) > MAX_COLUMNS:
        raise DataError(f"it has more than {MAX_COLUMNS:,} columns")

    chunks: list[list[pa.Array]] = [[] for _ in header]
    overlong: list[int] = []
    room = sys.maxsize if max_rows is None else max_rows
    number, below = head[at][0] + 1, dict(head)
    body = chain((below.get(n, []) for n in range(number, head[-1][0] + 1)), rows)
    while room > 0 and len(block := _next_block(body)):
        arrays, too_wide = _transposed(block, len(header))
        for column, array in zip(chunks, arrays, strict=True):
            column.append(array[:room])
        overlong += (number + too_wide).tolist()
        number, room = number + len(block), room - len(arrays[0])

    columns: dict[str, pa.ChunkedArray] = {}
    for position, (name, column) in enumerate(zip(header, chunks, strict=True), 1):
        text = pa.chunked_array(column, pa.string())
        if name or text.null_count < len(text):
            name = name or f"unnamed_{position}"
            columns[f"{name}_{position}" if name in columns else name] = text
    named = sum(bool(name) and not _VALUE.fullmatch(name) for name in header)
    return Grid(columns, at > 0, 2 * named < len(columns), _faults(header, overlong))


def _header_index(head: Sequence[_Row]) -> int:
    """The first row that spans the table, below any titles and remarks."""
    rows = {at: row for at, (_, row) in enumerate(head) if not _is_remark(row)}
    widths = sorted(map(_width, rows.values()))
    for at, row in rows.items():
        table_width = widths[2 * len(widths) // 3]
        cells = _filled(row)
        if _width(row) >= table_width or len(cells) > max(2, table_width / 2):
            # Where that row holds values, the one straight above it is the header after all.
            adjoins = at > 0 and head[at - 1][0] == head[at][0] - 1
            return at - 1 if adjoins and any(map(_VALUE.fullmatch, cells)) else at
    return 0


def _is_remark(row: list[str]) -> bool:
    first, *others = _filled(row)
    return first.startswith(("# ", "##")) or (first.endswith(":") and len(others) < 2)


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _width(row: list[str]) -> int:
    return next(n for n in range(len(row), 0, -1) if row[n - 1].strip())


def _next_block(rows: Iterator[list[str]]) -> pa.ListArray:
    """Gathered flat, since thousands of live lists keep the garbage collector busy."""
    cells: list[str] = []
    offsets = [0]
    for row in islice(rows, _BLOCK_ROWS):
        cells += row
        offsets.append(len(cells))
    return pa.ListArray.from_arrays(offsets, pa.array(cells, pa.string()))


def _transposed(rows: pa.ListArray, width: int) -> tuple[list[pa.Array], NDArray[np.intp]]:
    """The columns of the rows that are not blank, and which rows have values beyond them.

    A short row ends in nulls.
    """
    cells, offsets = _trimmed(rows.values), rows.offsets.to_numpy()
    starts, ends = offsets[:-1], offsets[1:]
    filled_before = np.r_[0, cells.is_valid().to_numpy(zero_copy_only=False).cumsum()]
    too_wide = filled_before[ends] > filled_before[np.minimum(starts + width, ends)]
    kept = filled_before[ends] > filled_before[starts]
    starts, ends = starts[kept], ends[kept]
    columns = [cells.take(pa.array(starts + n, mask=starts + n >= ends)) for n in range(width)]
    return columns, np.flatnonzero(too_wide)


def _trimmed(cells: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFC")  # macOS saves accents as separate characters
        cells = pc.replace_substring(cells, "\N{NO-BREAK SPACE}", " ")
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _faults(header: Sequence[str | None], overlong: Sequence[int]) -> tuple[str, ...]:
    faults = [
        f"the header names {name!r} {count} times; give each column its own name"
        for name, count in Counter(filter(None, header)).items()
        if count > 1
    ]
    if overlong:
        others = f" and {len(overlong) - 1:,} more have" if overlong[1:] else " has"
        faults.append(
            f"row {overlong[0]}{others} more fields than the header's {len(header)}; "
            "name every column, and put quotes around any value that holds the delimiter"
        )
    return tuple(faults)
