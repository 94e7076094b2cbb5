"""The sheets of an Excel or OpenDocument workbook, and which of them hold a table."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ridescore_core import DataError
from table_io.format import DEFAULT_FORMAT
from table_io.readers.archives import member_chunks
from table_io.readers.cells import MISSING, Cells
from table_io.readers.context import ReadContext
from table_io.readers.grid import Block, blocks_of, grid_cells
from table_io.readers.header import described_header
from table_io.readers.layout import HEAD_ROWS, Head, Layout, Row, filled, head_of, kind_of_cell
from table_io.readers.workbook_xml import other_paddings, refuse_sparse_ods, scan_sheet

MAX_UNPACKED_BYTES = 2**30
_UNCOMPUTED = "#UNCOMPUTED!"
"""Stands for a formula with no result, so that it fails a cast as an error cell does."""
_PAGE_ROWS = 30
"""A cover or an unnamed sheet of notes has at most this many non-blank rows."""
_NOTES = re.compile(
    r"(?i)\W*((table of )?contents?|cover( ?(sheet|page))?|(foot|explanatory )?not[ea]s?|read ?me"
    r"|about|meta ?dat(a|en|os)|info(rmation)?|intro(duction)?|index|[ií]ndice|inhalt|sommaire"
    r"|title( ?page)?|hinweise|toelichting|definitions|glossary)\W*"
)


class _Sheet:
    def __init__(self, path: Path, book: CalamineWorkbook, name: str) -> None:
        self.cell_info = scan_sheet(path, name)
        self._cells = book.get_sheet_by_name(name, load_merged_cells=False)

    def rows(self, decimal: str = ".") -> Iterator[Row]:
        """Yield the rows as text, from cell A1 on."""
        if self._cells.start is None:
            return
        margin = [""] * self._cells.start[1]
        rows: Iterator[Any] = self._cells.iter_rows(preserve_errors=True)
        for number, cells in enumerate(rows, 1):
            row = margin + [cell if type(cell) is str else _text(cell, decimal) for cell in cells]
            for at, digits in self.cell_info.padded.get(number, ()):
                row[at] = row[at].zfill(digits) if row[at].isdecimal() else row[at]
            for at in self.cell_info.uncomputed.get(number, ()):
                row[at : at + 1] = [_UNCOMPUTED]
            yield row

    @cached_property
    def head(self) -> Head:
        return head_of(self.rows(), DEFAULT_FORMAT)


def workbook_cells(path: Path, context: ReadContext) -> Cells:
    format = context.format
    with _opened(path) as book:
        name = context.choose(
            "sheet", book.sheet_names, () if format.sheet else _tables(path, book, context)
        )
        sheet = _Sheet(path, book, name)

    def blocks(skip: int, width: int) -> Iterator[Block]:
        return blocks_of(islice(sheet.rows(format.decimal or "."), skip, None), width)

    try:
        cells = grid_cells(head_of(sheet.rows(), format), blocks, context)
        batches = list(cells.batches())
        _check_lost_zeros(path, pa.Table.from_batches(batches, cells.schema), context)
    except DataError as error:
        raise DataError(f"in the sheet {name!r}, {error}") from None
    return replace(
        cells, batches=lambda: iter(batches), has_padded_numbers=bool(sheet.cell_info.padded)
    )


def _check_lost_zeros(path: Path, texts: pa.Table, context: ReadContext) -> None:
    """Raise a doubt if an xls or ODS number format may pad a text column's codes with zeros."""
    names = [name for name in texts.column_names if context.declared.get(name) == "string"]
    for name in (name for name in names if pc.all(pc.ascii_is_decimal(texts[name])).as_py()):
        fewest, most = pc.min_max(pc.binary_length(texts[name])).as_py().values()
        if any(fewest < digits >= most for digits in other_paddings(path)):
            context.doubt(
                f"a number format may show the codes in column {name!r} with leading zeros, "
                "which only xlsx tells; save it as xlsx or CSV, or describe the column as a number"
            )


def table_sheets(path: Path) -> list[str]:
    with _opened(path) as book:
        return _tables(path, book, ReadContext())


def _tables(path: Path, book: CalamineWorkbook, context: ReadContext) -> list[str]:
    """Return the visible sheets that have the described names, or else that hold a table."""
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if (sheet.visible, sheet.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet)
    ]
    if len(shown) == 1:
        return shown
    heads = {name: head for name in shown if (head := _Sheet(path, book, name).head)}
    if not heads:
        raise DataError("it is empty")
    tables = [name for name, head in heads.items() if _is_table(name, head, set(shown) - {name})]
    described = [name for name, head in heads.items() if described_header(head, context)[0]]
    return [name for name in described if name in tables] or described or tables or list(heads)


def _is_table(name: str, head: Head, other_sheets: set[str]) -> bool:
    layout, rows = Layout(head), [filled(row) for row in head.values()]
    cells = [cell for row in rows for cell in row]
    wide = [row for row in rows if row[1:]]
    has_numbers = sum(kind_of_cell(cell) == "number" for cell in cells) > len(rows)
    is_data = has_numbers or len(layout.value_columns) == layout.width or len(rows) >= HEAD_ROWS
    named = len(other_sheets.intersection(cells))
    lists_sheets = not layout.value_columns and named >= (2 if len(rows) > _PAGE_ROWS else 1)
    if (_NOTES.fullmatch(name) or lists_sheets) and not is_data:
        return False
    if not wide:  # One column: a list, unless it is of sentences.
        is_list = all(len(cell.split()) < 8 for cell in cells[1:])
        return is_list and (
            len(rows) > _PAGE_ROWS or (len(rows) > 2 and bool(layout.value_columns))
        )
    if len(rows) > _PAGE_ROWS or (has_numbers and len(wide) > 1):
        return 4 * len(wide) > len(rows)
    top = head[layout.first_spanning()]
    # Labels beside their values, as on a cover, have neither a header nor a column of one kind.
    kinds = {kind_of_cell(row[1]) for row in wide[1:]}
    is_form = all(len(row) == 2 for row in wide) and (
        wide[0][0].endswith(":")
        or kind_of_cell(wide[0][1]) in ("date", "number")
        or ({"word", "date"} <= kinds)
    )
    is_sparse = 2 * len(wide) <= len(rows) and not (layout.value_columns and wide[2:])
    return bool(filled(top)[1:]) and not (is_form or is_sparse)


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with _for_calamine(path) as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except PasswordError:
        raise DataError("it is a workbook with a password; save it without") from None
    except BaseException as error:
        # A panic in calamine comes as a class that cannot be imported, and is no `Exception`.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise DataError("it is a damaged workbook, or another kind of document") from None
        raise


def _for_calamine(path: Path) -> BinaryIO:
    """Open the file within limits. One that SharePoint edited is rewritten, or calamine fails."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise DataError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
            refuse_sparse_ods(archive)
            if any(name.startswith("[trash]/") for name in archive.namelist()):
                with zipfile.ZipFile(copy := io.BytesIO(), "w") as rewritten:
                    for name in archive.namelist():
                        rewritten.writestr(name, b"".join(member_chunks(archive, name)))
                copy.seek(0)
                return copy
    return path.open("rb")


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):  # Excel keeps every number as one
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, CellError):  # never to be taken for a missing value
        return f"{cell.value}!" if cell.value in MISSING else cell.value
    return cell.isoformat() if isinstance(cell, date) else str(cell)
