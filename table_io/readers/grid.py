"""Turn rows of cells into columns of trimmed text, without the header and the footer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ridescore_core import DataError, counted
from table_io.readers.cells import Cells, Stream, text_bytes, text_schema
from table_io.readers.context import ReadContext, settings
from table_io.readers.footer import FOOT_ROWS, footer_rows
from table_io.readers.header import Header, described_header, read_header
from table_io.readers.layout import Head, Layout, Row, filled, is_remark, kind_of_cell
from table_io.readers.proposal import doubt_row, is_units, propose_header

Block = list[pa.Array]
"""Consecutive rows, blank ones included, as columns of text."""
Blocks = Callable[[int, int], Iterator[Block]]
"""Yields a file's blocks, given how many rows to skip and the table's width."""

_BLOCK_CELLS = 500_000
_GAPS_SEEN, _TITLE_ROWS = 5, 5
"""Only this many gaps in a block are examined, as some files have one after every record."""


def grid_cells(head: Head, blocks: Blocks, context: ReadContext, delimiter: str = ",") -> Cells:
    """Return the records of a sheet or a CSV file, between its header and its footer."""
    if not head:
        start = context.format.header_row
        raise DataError(f"it is empty from row {start}" if start else "it is empty")
    layout = Layout(head, context.format.missing or ())
    is_described, format = described_header(head, context)
    header = read_header(head, format if is_described else propose_header(layout, context), context)
    schema = text_schema(names := header.names)
    if is_described:
        _check_neighbours(layout, format.header_row or 1, header, context)
    found = [at for at in layout.value_columns if at < len(names)]
    values = context.value_columns(names) if is_described else found
    apart = (row for n, row in head.items() if n <= header.last_row or len(row) == 1)
    has_remarks = 0 in values or any(row[0].startswith("# ") for row in apart)

    def numbered() -> Iterator[pa.RecordBatch]:
        for batch in _numbered(blocks(header.last_row, len(names)), header):
            yield _without_remarks(batch, 0 in values, context) if has_remarks else batch

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in _without_footer(numbered, names, context):
            _check_rows(batch, header, context)
            if len(values) > 1 and not context.declared and context.format.footer_rows is None:
                _check_second_table(batch.select(values), batch.columns[-1].to_numpy(), context)
            yield pa.record_batch(batch.columns[:-2], schema=schema)

    unnamed = {name for name, given in zip(names, header.written, strict=True) if not given}
    unnamed -= set(context.declared)
    return Cells(schema, batches, {}, delimiter, True, frozenset(unnamed))


def blocks_of(rows: Iterable[Row], width: int) -> Iterator[Block]:
    """Group rows into blocks. Cells beyond the table's width are joined into one extra cell."""
    rows = (row if len(row) <= width else [*row[:width], "".join(row[width:])] for row in rows)
    while chunk := list(islice(rows, _BLOCK_CELLS // width)):
        columns = list(zip_longest(*chunk)) or [("",) * len(chunk)]
        yield [_without_empty(pa.array(column, pa.string())) for column in columns]


def _check_neighbours(layout: Layout, first: int, header: Header, context: ReadContext) -> None:
    """Raise a doubt if a record is just above a described header, or units are just below it."""
    head, names, format = layout.head, header.names, context.format
    values, above = context.value_columns(names), head.get(first - 1, [])
    is_full = len(filled(above)) == len(names) > 1 and not is_remark(above)
    if values and is_full and context.fits(names, above) and layout.is_record(first - 1):
        context.doubt(
            f"row {first - 1} fits the description, but is above the header; move the header up, "
            f"or set header_row to {first} if the rows above it are no part of the table"
        )
    below = next((n for n in head if n > header.last_row), 0)
    is_odd = below and not (format.header_rows or context.fits(names, head[below]))
    if is_odd and values and is_units(layout, below, layout.value_columns):
        doubt_row(layout, below, first, header.last_row, context)


def _without_remarks(
    batch: pa.RecordBatch, of_values: bool, context: ReadContext
) -> pa.RecordBatch:
    """Drop each `# remark` that stands alone in its row, or in a column of values."""
    if batch.num_columns < 4 or not pc.starts_with(batch[0], "# ").true_count:
        return batch
    found = pc.match_substring_regex(batch[0], r"^# \D").fill_null(False)
    found = pc.and_not(found, _any_filled([] if of_values else batch.columns[1:-2], len(batch)))
    if found.true_count:
        context.assume(f"remarks such as row {batch.columns[-1].filter(found)[0]} are skipped")
    return batch.filter(pc.invert(found))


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
    numbered: Stream, names: list[str], context: ReadContext
) -> Iterator[pa.RecordBatch]:
    """Drop the footer. Each batch waits until the next is known to be long enough to contain it."""
    if (last := next(batches := numbered(), None)) is None:
        return
    for batch in batches:
        if len(batch) < max(FOOT_ROWS, context.format.footer_rows or 0):
            last = pa.concat_batches([last, batch])
        else:
            yield last
            last = batch
    if (count := context.format.footer_rows) is None:
        count = footer_rows(last[-FOOT_ROWS:], names, numbered, context)
    elif count:
        context.assume(f"footer_rows leaves out the last {counted(count, 'row')}")
    if (kept := len(last) - count) > 0:
        yield last[:kept]


def _check_rows(batch: pa.RecordBatch, header: Header, context: ReadContext) -> None:
    *columns, has_more, numbers = batch.columns
    if has_more.true_count and "overlong" not in context.flags:
        context.flags.add("overlong")
        more = has_more.true_count - 1
        others = f" and {more:,} more have" if more else " has"
        context.doubt(
            f"row {numbers.filter(has_more)[0]}{others} more fields than the header's "
            f"{len(columns)}; name every column, and put quotes around any value that holds the "
            "delimiter, or else set header_row, footer_rows or delimiter in format"
        )
    named = [(column, name) for column, name in zip(columns, header.written, strict=True) if name]
    if len(named) > 1 and pc.equal(*named[0]).true_count:
        repeats = numbers.filter(reduce(pc.and_, (pc.equal(*pair) for pair in named)))
        if len(repeats):
            context.doubt(f"row {repeats[0]} repeats the header; delete that row")


def _check_second_table(values: pa.RecordBatch, numbers: np.ndarray, context: ReadContext) -> None:
    """Raise a doubt if a row soon after a blank one gives each value column a new name."""
    for gap in np.flatnonzero(np.diff(numbers) > 1)[:_GAPS_SEEN] + 1:
        rows = [list(row.values()) for row in values.slice(gap, _TITLE_ROWS).to_pylist()]
        for at, (row, below) in enumerate(pairwise(rows)):
            kinds, kinds_below = ({kind_of_cell(c or "") for c in each} for each in (row, below))
            if kinds == {"word"} and len({*row}) == len(row) and "number" in kinds_below:
                context.doubt(
                    f"row {numbers[gap + at]} looks like the header of another table; say that "
                    f"all are records with {settings(footer_rows=0)}, leave it out with "
                    f"footer_rows, or read it with {settings(header_row=int(numbers[gap + at]))}"
                )
