"""The rows of a CSV file, streamed.

Arrow parses each block that is regular. It cannot keep a short row in its place, and it drops a
stray quote without a word, so the standard library parses a block that has either.
"""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ridescore_core import DataError
from table_io.readers.cells import Cells, text_schema
from table_io.readers.context import ReadContext, settings
from table_io.readers.grid import Block, blocks_of, grid_cells
from table_io.readers.layout import Head, Row, head_of
from table_io.readers.prefetch import in_parallel
from table_io.readers.text_file import as_utf8, line_at
from table_io.scratch import Scratch

_DELIMITERS = "\t;|,"
"""Of two that split a file equally well, the earlier wins: it is rarer inside values."""
_RARE_DELIMITERS = {"~": b"~", "^": b"^", " ": b"  "}
"""Each maps to the bytes that suggest it. Aligned columns have several spaces, and words one."""
_BLOCK_BYTES = 8 << 20
_SAMPLE_ROWS = 40
_END_BYTES = 1 << 16
_LINES_IN_CELL = 100
"""A block is extended by up to this many lines, so that it ends outside quotes."""

# `csv.field_size_limit` would lift the limit for the whole process, so load a parser of our own.
_spec: Any = find_spec("_csv")
_spec.loader.exec_module(_csv := module_from_spec(_spec))
_csv.field_size_limit(2**31 - 1)


def delimited_cells(original: Path, context: ReadContext, scratch: Scratch) -> Cells:
    path = as_utf8(original, context, scratch)
    delimiter, stamp = context.format.delimiter or _delimiter(path, context), _size_and_mtime(path)
    with _opened(path) as file:
        head = head_of(_rows(file, delimiter), context.format)

    _check_last_line(path, head, delimiter, context)

    # `scratch` is named so that a copy in it lasts for as long as its rows can be asked for.
    def blocks(skip: int, width: int, _: Scratch = scratch) -> Iterator[Block]:
        if _size_and_mtime(path) != stamp:
            raise DataError(f"{original} changed while it was being read")
        with _opened(path) as file:
            list(islice(_rows(file, delimiter), skip))
            parse = partial(_parsed, delimiter, width)
            yield from chain.from_iterable(
                in_parallel(parse, _split_blocks(file, delimiter, width))
            )

    return grid_cells(head, blocks, context, delimiter)


def _check_last_line(path: Path, head: Head, delimiter: str, context: ReadContext) -> None:
    """Raise a doubt if the file looks cut short: its only short row is last, with no line end."""
    *records, _ = [len(row) for row in head.values()][len(head) // 3 :] or [0]
    if context.format.footer_rows is not None or len(records) < 2 or len(set(records)) > 1:
        return
    with path.open("rb") as file:
        file.seek(max(0, (size := path.stat().st_size) - _END_BYTES))
        lines = file.read().decode(errors="replace").split("\n")[-2:]
    *above, last = (_with_stray_quotes(line, delimiter) or [] for line in lines)
    if (
        any(last)
        and lines[-1].count('"') % 2 == 0
        and len(last) < records[0] == sum(map(len, above))
    ):
        context.doubt(
            f"line {line_at(path, size)} stops after {len(last)} of {records[0]} fields, as if the "
            f"file were cut short; leave it out with {settings(footer_rows=1)}, "
            f"or say that it is a record with {settings(footer_rows=0)}"
        )


def _size_and_mtime(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        yield file


def _delimiter(path: Path, context: ReadContext) -> str:
    """Return the delimiter that splits the most rows into the same number of fields."""

    def score(widths: list[int]) -> float:
        split = Counter(width for width in widths if width > 1)
        # A line of prose or a list may hold any of them, but then the header does not.
        is_rare = 3 * split.total() < len(widths) or (split.total() == 1 and widths[0] == 1)
        return 0 if is_rare or not split else (split.total() + max(split.values())) / len(widths)

    scores = {delimiter: score(_widths(path, delimiter)) for delimiter in _DELIMITERS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    with _opened(path) as file:
        start = file.read(_END_BYTES)
    for delimiter, sign in _RARE_DELIMITERS.items():
        widths = _widths(path, delimiter)
        if start.count(sign) >= len(widths) > 2 and 1 < widths[0] == min(widths) == max(widths):
            context.doubt(
                f"it seems to have {widths[0]} columns; say so with "
                f"{settings(delimiter=delimiter.strip() or 'space')}, "
                f"or that it has one with {settings(delimiter=',')}"
            )
            return delimiter
    return ","


def _widths(path: Path, delimiter: str) -> list[int]:
    def is_comment(row: Row) -> bool:
        return delimiter.join(row[:2]).startswith("# ") or row == ["#"]

    widths: list[int] = []
    with _opened(path) as file:
        rows = (row for row in _rows(file, delimiter) if row and not is_comment(row))
        try:
            widths += map(len, islice(rows, _SAMPLE_ROWS))
        except DataError:
            widths.append(1)
    return widths


def _split_blocks(file: BinaryIO, delimiter: str, width: int) -> Iterator[bytes | Block]:
    """Yield blocks of whole rows: as bytes, or parsed where quotes hide the ends of rows."""
    while block := _next_block(file):
        if b'"' not in block or _is_well_quoted(block, delimiter):
            yield block
        else:
            yield from blocks_of(_rows(file, delimiter, block), width)


def _parsed(delimiter: str, width: int, block: bytes | Block) -> list[Block]:
    if not isinstance(block, bytes):
        return [block]
    if delimiter != " ":  # Arrow would find an empty field between two spaces.
        with suppress(pa.ArrowInvalid):
            return [_parsed_by_arrow(block, delimiter)]
    return list(blocks_of(_rows(io.BytesIO(block), delimiter), width))


def _next_block(file: BinaryIO) -> bytes:
    block = file.read(_BLOCK_BYTES)
    lines = [block, file.readline()]
    quotes = lines[1].count(b'"')
    if b'"' in block:
        quotes += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord('"')))
    while quotes % 2 and len(lines) < _LINES_IN_CELL:
        lines.append(file.readline())
        quotes += lines[-1].count(b'"')
    return b"".join(lines)


def _parsed_by_arrow(block: bytes, delimiter: str) -> Block:
    if b'"' in block and b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    fields = len(next(filter(None, _rows(io.BytesIO(block), delimiter)), [""]))
    schema = text_schema([str(n) for n in range(fields)])
    table = pyarrow.csv.read_csv(
        pa.py_buffer(block),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=schema.names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=schema, null_values=[""], strings_can_be_null=True
        ),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _is_well_quoted(block: bytes, delimiter: str) -> bool:
    """Whether every quote opens a field, closes one, or is doubled inside one."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_edge = np.isin(np.arange(256), list(f'{delimiter}"\r\n'.encode()))
    neighbours = (quotes[::2] - 1, quotes[1::2] + 1)
    return len(quotes) % 2 == 0 and all(
        is_edge.take(data.take(places, mode="clip")).all() for places in neighbours
    )


def _rows(file: BinaryIO, delimiter: str, block: bytes = b"") -> Iterator[Row]:
    """Yield the rows from the file's position on, or only those that start in `block`."""
    start, taken = io.BytesIO(block), list[bytes]()

    def lines() -> Iterator[str]:
        for line in chain(start, file):
            taken.append(line)
            yield line.decode().replace("\r\n", "\n")

    # Strict, because a quote that is never closed would swallow the rows below it.
    reader = _csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    while not block or start.tell() < len(block):
        taken.clear()
        try:
            yield next(reader)
        except StopIteration:
            return
        except _csv.Error:
            if len(taken) > 1 or (row := _with_stray_quotes(taken[0].decode(), delimiter)) is None:
                at = file.tell() - (len(block) - start.tell()) - sum(map(len, taken))
                raise DataError(
                    f"line {line_at(Path(file.name), at)} opens a quote that is not closed"
                ) from None
            yield row


def _with_stray_quotes(line: str, delimiter: str) -> Row | None:
    """Split a line with values such as `"Bo" Diddley`. Return None if a quote is left open."""
    end = re.escape(delimiter)
    fields: Iterable[tuple[str, str]] = re.findall(
        rf' *(?:"((?:[^"]|"")*+)" *|([^{end}]*)){end}', line.rstrip("\r\n") + delimiter
    )
    if any(bare.startswith('"') and bare.count('"') % 2 for _, bare in fields):
        return None
    return [bare or quoted.replace('""', '"') for quoted, bare in fields]
