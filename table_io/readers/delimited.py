"""The rows of a CSV file, streamed.

Arrow parses each block that is regular. It cannot keep a short row in its place, and it drops a
stray quote without a word, so the standard library parses a block that has either.
"""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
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
from table_io.readers.header import described_header
from table_io.readers.layout import Head, Row, head_of
from table_io.readers.prefetch import in_parallel
from table_io.readers.proposal import DELIMITERS, RARE_DELIMITERS, propose_delimiter
from table_io.readers.text_file import as_utf8, line_at
from table_io.scratch import Scratch

_NO_DELIMITER = "\x1f"
"""Reads each line as one value, since text does not hold it."""
_BLOCK_BYTES = 8 << 20
_SAMPLE_ROWS = 40
_END_BYTES = 1 << 16
_LINES_IN_CELL = 100
"""A block is extended by up to this many lines, so that it ends outside quotes."""

# `csv.field_size_limit` would lift the limit for the whole process, so load a parser of our own.
_spec: Any = find_spec("_csv")
_spec.loader.exec_module(_csv := module_from_spec(_spec))
_csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    has_quotes: bool


def delimited_cells(original: Path, context: ReadContext, scratch: Scratch) -> Cells:
    path = as_utf8(original, context, scratch)
    dialect, stamp = _dialect(path, context), _size_and_mtime(path)
    context = replace(context, format=context.format.with_settings(delimiter=dialect.delimiter))
    _check_last_line(path, head := _head(path, dialect, context), dialect, context)

    # `scratch` is named so that a copy in it lasts for as long as its rows can be asked for.
    def blocks(skip: int, width: int, _: Scratch = scratch) -> Iterator[Block]:
        if _size_and_mtime(path) != stamp:
            raise DataError(f"{original} changed while it was being read")
        with _opened(path) as file:
            list(islice(_rows(file, dialect), skip))
            parse = partial(_parsed, dialect, width)
            yield from chain.from_iterable(in_parallel(parse, _split_blocks(file, dialect, width)))

    # In a lone column, commas may be decimal marks.
    has_commas = any("," in row[0] for row in head.values())
    is_plain = dialect.delimiter == _NO_DELIMITER and not has_commas
    return grid_cells(head, blocks, context, "," if is_plain else dialect.delimiter)


def _check_last_line(path: Path, head: Head, dialect: _Dialect, context: ReadContext) -> None:
    """Raise a doubt if the file looks cut short: its only short row is last, with no line end."""
    *records, _ = [len(row) for row in head.values()][len(head) // 3 :] or [0]
    if context.format.footer_rows is not None or len(records) < 2 or len(set(records)) > 1:
        return
    with path.open("rb") as file:
        file.seek(max(0, (size := path.stat().st_size) - _END_BYTES))
        lines = file.read().decode(errors="replace").split("\n")[-2:]
    *above, last = (_with_stray_quotes(line, dialect.delimiter) or [] for line in lines)
    is_short = len(last) < records[0] == sum(map(len, above))
    if any(last) and is_short and lines[-1].count('"') % 2 == 0:
        context.doubt(
            f"line {line_at(path, size)} stops after {len(last)} of {records[0]} fields, as if the "
            f"file were cut short; say that it is a record with {settings(footer_rows=0)}, "
            f"or leave it out with {settings(footer_rows=1)}"
        )


def _size_and_mtime(path: Path) -> tuple[int, int]:
    return path.stat().st_size, path.stat().st_mtime_ns


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        yield file


def _head(path: Path, dialect: _Dialect, context: ReadContext) -> Head:
    with _opened(path) as file:
        return head_of(_rows(file, dialect), context.format)


def _dialect(path: Path, context: ReadContext) -> _Dialect:
    """Return the delimiter that is set, or that gives the described names, or else a proposal."""
    dialect = partial(_Dialect, has_quotes=context.format.quote != "none")
    if context.format.delimiter:
        return dialect(context.format.delimiter)
    most, best = 0, ""
    for delimiter in [*DELIMITERS[::-1], *RARE_DELIMITERS] if context.declared else ():
        with suppress(DataError):
            head = _head(path, dialect(delimiter), context)
            count, format = described_header(head, context)
            if count > most:
                is_one_column = len(head.get(format.header_row or 1, ())) == 1
                most, best = count, _NO_DELIMITER if is_one_column else delimiter
        if most == len(context.declared):
            break
    with _opened(path) as file:
        start = file.read(_END_BYTES)
    return dialect(best or propose_delimiter(lambda d: _widths(path, dialect(d)), start, context))


def _widths(path: Path, dialect: _Dialect) -> list[int]:
    def is_comment(row: Row) -> bool:
        return dialect.delimiter.join(row[:2]).startswith("# ") or row == ["#"]

    widths: list[int] = []
    with _opened(path) as file:
        rows = (row for row in _rows(file, dialect) if row and not is_comment(row))
        try:
            widths += map(len, islice(rows, _SAMPLE_ROWS))
        except DataError:
            widths.append(1)
    return widths


def _split_blocks(file: BinaryIO, dialect: _Dialect, width: int) -> Iterator[bytes | Block]:
    """Yield blocks of whole rows: as bytes, or parsed where quotes hide the ends of rows."""
    while block := _next_block(file):
        if not (dialect.has_quotes and b'"' in block) or _is_well_quoted(block, dialect.delimiter):
            yield block
        else:
            yield from blocks_of(_rows(file, dialect, block), width)


def _parsed(dialect: _Dialect, width: int, block: bytes | Block) -> list[Block]:
    if not isinstance(block, bytes):
        return [block]
    if dialect.delimiter != " ":  # Arrow would find an empty field between two spaces.
        with suppress(pa.ArrowInvalid):
            return [_parsed_by_arrow(block, dialect)]
    return list(blocks_of(_rows(io.BytesIO(block), dialect), width))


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


def _parsed_by_arrow(block: bytes, dialect: _Dialect) -> Block:
    if b'"' in block and b"\r" in block:
        block = block.replace(b"\r\n", b"\n")
    fields = len(next(filter(None, _rows(io.BytesIO(block), dialect)), [""]))
    schema = text_schema([str(n) for n in range(fields)])
    table = pyarrow.csv.read_csv(
        pa.py_buffer(block),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(block) + 1, column_names=schema.names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.has_quotes and '"',
            newlines_in_values=True,
            ignore_empty_lines=False,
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


def _rows(file: BinaryIO, dialect: _Dialect, block: bytes = b"") -> Iterator[Row]:
    """Yield the rows from the file's position on, or only those that start in `block`."""
    start, taken = io.BytesIO(block), list[bytes]()

    def lines() -> Iterator[str]:
        for line in chain(start, file):
            taken.append(line)
            yield line.decode().replace("\r\n", "\n")

    # Strict, because a quote that is never closed would swallow the rows below it.
    delimiter = dialect.delimiter
    quoting = _csv.QUOTE_MINIMAL if dialect.has_quotes else _csv.QUOTE_NONE
    reader = _csv.reader(
        lines(), delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True
    )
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
                    f"line {line_at(Path(file.name), at)} opens a quote that is not closed; "
                    f"close it, or read quotes as plain text with {settings(quote='none')}"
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
