"""The rows of an Excel workbook's first sheet that holds anything, as text."""

import zipfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from table_io.errors import DataError

MAX_UNPACKED_BYTES = 2**30


def workbook_rows(path: Path) -> Iterator[list[str]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise DataError("it is a zip archive, not a table; unpack it first")
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise DataError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            shown = (s for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
            sheets = (
                workbook.get_sheet_by_name(sheet.name, load_merged_cells=False) for sheet in shown
            )
            sheet = next((sheet for sheet in sheets if sheet.height), None)
    except (zipfile.BadZipFile, CalamineError) as error:
        raise DataError(f"it is a damaged workbook ({error})") from None
    return ([_text(cell) for cell in row] for row in (sheet.iter_rows() if sheet else ()))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")  # Excel keeps every number as a float
    return cell.isoformat() if isinstance(cell, date) else str(cell)
