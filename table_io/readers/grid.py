"""Turn rows of cells into columns of trimmed text, without the header and the footer."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.readers.cells import Cells, text_bytes, text_schema
from table_io.readers.context import ReadContext, settings
from table_io.readers.footer import FOOT_ROWS, footer_rows
from table_io.readers.header import Header, find_header
from table_io.readers.layout import Head, Row, kind_of_cell

Block = list[pa.Array]
"""Consecutive rows, blank ones included, as columns of text."""
Blocks = Callable[[int, int], Iterator[Block]]
"""Yields a file's blocks, given how many rows to skip and the table's width."""

_BLOCK_CELLS = 500_000
_GAPS_SEEN, _TITLE_ROWS = 5, 5
"""Only this many gaps in a block are examined, as some files have one after every record."""


def grid_cells(head: Head, blocks: Blocks, context: ReadContext, delimiter: str = ",") -> Cells:
    header = find_header(head, context)
    schema = text_schema(names := _column_names(header, context))

    def batches() -> Iterator[pa.RecordBatch]:
        numbered = _numbered(blocks(header.last_row, len(names)), header)
        for batch in _without_footer(numbered, context):
            _check_rows(batch, header, context)
            yield pa.record_batch(batch.columns[:-2], schema=schema)

    unnamed = {name for name, given in zip(names, header.names, strict=True) if not given}
    unnamed -= set(context.declared)
    return Cells(schema, batches, {}, delimiter, True, frozenset(unnamed))


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """Group rows into blocks. Cells beyond the table's width are joined into one extra cell."""
    rows = (row if len(row) <= width else [*row[:width], "".join(row[width:])] for row in rows)
    while chunk := list(islice(rows, _BLOCK_CELLS // width)):
        columns = list(zip_longest(*chunk)) or [("",) * len(chunk)]
        yield [_without_empty(pa.array(column, pa.string())) for column in columns]


def _column_names(header: Header, context: ReadContext) -> list[str]:
    for name, count in Counter(filter(None, header.names)).items():
        if count > 1:
            context.doubt(
                f"the header in row {header.last_row} names {name!r} {count} times; give each "
                f"column its own name, or add the next row to it with {settings(header_rows=2)}"
            )
    names: dict[str, None] = {}
    for position, name in enumerate(header.names, 1):
        name = name or f"unnamed_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    # A header is typed by hand, so its letter case counts only where it tells columns apart.
    spellings = {name.casefold(): name for name in context.declared}
    taken, asked = (Counter(map(str.casefold, each)) for each in (names, context.declared))
    return [
        spellings[f] if taken[f := name.casefold()] == asked[f] == 1 else name for name in names
    ]


def _numbered(blocks: Iterable[Block], header: Header) -> Iterator[pa.RecordBatch]:
    """Yield the non-blank rows with two more columns: whether a row is too long, and its number."""
    number, width = header.last_row + 1, len(header.names)
    for block in blocks:
        rows, cells = len(block[0]), [_trimmed(column) for column in block]
        short = [pa.nulls(rows, pa.string())] * (width - len(cells))
        arrays = [*cells[:width], *short, _any_filled(cells[width:], rows)]
        arrays.append(pa.array(np.arange(number, number := number + rows)))
        batch = pa.record_batch(arrays, names=[str(n) for n in range(width + 2)])
        if all(column.null_count for column in cells):
            batch = batch.filter(_any_filled(cells, rows))
        if len(batch):
            yield batch


def _any_filled(columns: Sequence[pa.Array], rows: int) -> pa.Array:
    return reduce(pc.or_, map(pc.is_valid, columns), pc.is_valid(pa.nulls(rows)))


def _trimmed(cells: pa.Array) -> pa.Array:
    # As signed bytes, those of any character beyond ASCII are negative.
    lowest = text_bytes(cells)[1].view(np.int8).min(initial=127)
    if lowest > ord(" "):
        return cells
    if lowest >= 0:
        return _without_empty(pc.ascii_trim_whitespace(cells))
    cells = pc.utf8_normalize(cells, "NFC")  # macOS saves accents as separate characters
    return _without_empty(pc.utf8_trim_whitespace(pc.replace_substring(cells, "\xa0", " ")))


def _without_empty(cells: pa.Array) -> pa.Array:
    is_filled = pc.binary_length(cells).cast(pa.bool_())
    return pc.if_else(is_filled, cells, None) if is_filled.false_count else cells


def _without_footer(
    batches: Iterator[pa.RecordBatch], context: ReadContext
) -> Iterator[pa.RecordBatch]:
    """Drop the footer. Each batch waits until the next is known to be long enough to contain it."""
    if (last := next(batches, None)) is None:
        return
    for batch in batches:
        if len(batch) < max(FOOT_ROWS, context.format.footer_rows or 0):
            last = pa.concat_batches([last, batch])
        else:
            yield last
            last = batch
    *columns, _, numbers = (column[-FOOT_ROWS:].to_pylist() for column in last.columns)
    rows = [[cell or "" for cell in row] for row in zip(*columns, strict=True)]
    if (kept := len(last) - footer_rows(numbers, rows, context)) > 0:
        yield last[:kept]


def _check_rows(batch: pa.RecordBatch, header: Header, context: ReadContext) -> None:
    *columns, has_more, numbers = batch.columns
    if has_more.true_count and "overlong" not in context.flags:
        context.flags.add("overlong")
        others = (
            f" and {has_more.true_count - 1:,} more have" if has_more.true_count > 1 else " has"
        )
        context.doubt(
            f"row {numbers.filter(has_more)[0]}{others} more fields than the header's "
            f"{len(columns)}; name every column, and put quotes around any value that holds the "
            "delimiter, or else set header_row, footer_rows or delimiter in format"
        )
    named = [(column, name) for column, name in zip(columns, header.names, strict=True) if name]
    if len(named) > 1 and pc.equal(*named[0]).true_count:
        repeats = numbers.filter(reduce(pc.and_, (pc.equal(*pair) for pair in named)))
        if len(repeats):
            context.doubt(f"row {repeats[0]} repeats the header; delete that row")
    if (
        len(header.value_columns) > 1
        and not context.declared
        and context.format.footer_rows is None
    ):
        _check_second_table(batch.select(header.value_columns), numbers.to_numpy(), context)


def _check_second_table(values: pa.RecordBatch, numbers: np.ndarray, context: ReadContext) -> None:
    """Raise a doubt if a row soon after a blank one gives each value column a new name."""
    for gap in np.flatnonzero(np.diff(numbers) > 1)[:_GAPS_SEEN] + 1:
        rows = [list(row.values()) for row in values.slice(gap, _TITLE_ROWS).to_pylist()]
        for at, (row, below) in enumerate(pairwise(rows)):
            kinds, kinds_below = ({kind_of_cell(c or "") for c in each} for each in (row, below))
            if kinds == {"word"} and len({*row}) == len(row) and "number" in kinds_below:
                context.doubt(
                    f"row {numbers[gap + at]} looks like the header of another table; read that "
                    f"with {settings(header_row=int(numbers[gap + at]))}, leave it out with "
                    f"footer_rows, or say that all are records with {settings(footer_rows=0)}"
                )
