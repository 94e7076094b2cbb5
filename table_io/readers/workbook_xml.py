"""Read what calamine does not report of a workbook: sheet sizes, padding and empty formulas."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from html import unescape
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ridescore_core import DataError
from table_io.readers.archives import member_chunks

_MAX_EMPTY_CELLS = 8_000_000
"""Calamine takes 32 bytes for each cell of the rectangle around the filled ones."""
_SPARSEST = 20
"""A real table fills at least one cell in this many."""
_FILLED_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"(?: s="(\d+)")?'
    rb"(?:(><f)[^<]*+</f>(?:<v ?/>|<v></v>)?</c>|[^>]*+(?<!/)><(?!/))"
)
_XLS_PADDING = re.compile(rb"(?s)\x1e\x04.\0..(.)\0\0(00+)")  # a FORMAT record
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[ />])([^>]*)")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})"')
_ODS_PADDING = re.compile(rb'min-integer-digits="([2-9]|1\d)"')


@dataclass(frozen=True)
class XlsxCellInfo:
    """The cells of an xlsx sheet that need special handling, by row number."""

    padded: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """The column and the width of each cell that a format such as `00000` pads."""
    uncomputed: dict[int, list[int]] = field(default_factory=dict)
    """The column of each formula that has no result, as when a script wrote it."""


def scan_sheet(path: Path, sheet: str) -> XlsxCellInfo:
    """Scan a sheet for padded and uncomputed cells. Refuse one that a stray cell makes huge."""
    cell_info = XlsxCellInfo()
    if not zipfile.is_zipfile(path):
        return cell_info
    with zipfile.ZipFile(path) as archive:
        digits, count, width = _padding_styles(archive), 0, 0
        last: tuple[bytes, ...] = (b"A", b"0")
        for cells in _filled_cells(archive, sheet):
            count, last = count + len(cells), cells[-1]
            width = max(width, *(_position(letters) + 1 for letters in {c[0] for c in cells}))
            for letters, row, style, formula in (c for c in cells if c[3] or c[2] in digits):
                at = _position(letters)
                if formula:
                    cell_info.uncomputed.setdefault(int(row), []).append(at)
                else:
                    cell_info.padded.setdefault(int(row), []).append((at, digits[style]))
    _refuse_sparse(sheet, width, int(last[1]), count, f" (cell {(last[0] + last[1]).decode()})")
    return cell_info


def refuse_sparse_ods(archive: zipfile.ZipFile) -> None:
    """Refuse an ODS file with a far stray cell, since calamine loads every gap on opening it."""
    sheet, row, column, width, count = "", 0, 0, 0, 0
    for kind, attributes in _find_in_member(archive, "content.xml", _ODS_TAG):
        times = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            name = re.search(rb'table:name="([^"]*)', attributes)
            sheet, row, width, count = unescape(name[1].decode()) if name else "", 0, 0, 0
        elif kind == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in attributes:
                width, count = max(width, column), count + 1
                _refuse_sparse(sheet, width, row, count)


def _refuse_sparse(sheet: str, width: int, height: int, filled: int, cell: str = "") -> None:
    if width * height > max(_MAX_EMPTY_CELLS, _SPARSEST * filled):
        raise DataError(
            f"the sheet {sheet!r} has a stray cell far from the rest: it reaches column {width:,} "
            f"and row {height}{cell}; delete that cell"
        )


def other_paddings(path: Path) -> set[int]:
    """Return the widths to which an xls or ODS workbook pads numbers, in unknown cells."""
    if not zipfile.is_zipfile(path):
        return {n[0] for n, zeros in _XLS_PADDING.findall(path.read_bytes()) if n[0] == len(zeros)}
    with zipfile.ZipFile(path) as archive:
        found = (_find_in_member(archive, m, _ODS_PADDING) for m in ("content.xml", "styles.xml"))
        return {int(digits) for each in found for digits in each}


def _find_in_member(archive: zipfile.ZipFile, member: str, tag: re.Pattern[bytes]) -> Iterator[Any]:
    """Yield the pattern's matches in an XML member, if it exists. A parser is many times slower."""
    rest = b""
    for chunk in member_chunks(archive, member) if member in archive.namelist() else ():
        whole, end, rest = (rest + chunk).rpartition(b">")
        yield from tag.findall(whole + end)


def _filled_cells(archive: zipfile.ZipFile, sheet: str) -> Iterator[list[tuple[bytes, ...]]]:
    sheets = _elements(archive, "xl/workbook.xml", "sheets")
    about = next((each.attrib for each in sheets if each.get("name") == sheet), {})
    links = {value for key, value in about.items() if key.endswith("}id")}
    for each in _elements(archive, "xl/_rels/workbook.xml.rels", "."):
        target = each.get("Target", "")
        member = target[1:] if target.startswith("/") else f"xl/{target}"
        if each.get("Id") in links and member in archive.namelist():
            rest = b""
            for chunk in member_chunks(archive, member):
                whole, _, rest = (rest + chunk).rpartition(b"row>")
                if cells := _FILLED_CELL.findall(whole):
                    yield cells


def _padding_styles(archive: zipfile.ZipFile) -> dict[bytes, int]:
    codes = {
        each.get("numFmtId"): len(code)
        for each in _elements(archive, "xl/styles.xml", "numFmts")
        if re.fullmatch("00+", code := each.get("formatCode", ""))
    }
    styles = enumerate(
        each.get("numFmtId") for each in _elements(archive, "xl/styles.xml", "cellXfs")
    )
    return {b"%d" % at: codes[code] for at, code in styles if code in codes}


def _elements(archive: zipfile.ZipFile, member: str, parent: str) -> list[ElementTree.Element]:
    if member not in archive.namelist():
        return []
    try:
        root = ElementTree.fromstring(b"".join(member_chunks(archive, member)))
    except ElementTree.ParseError:
        return []  # It is for calamine to say whether the workbook can do without.
    return root.findall("*" if parent == "." else f"{{*}}{parent}/*")


@cache
def _position(letters: bytes) -> int:
    return reduce(lambda total, letter: 26 * total + letter - ord("A") + 1, letters, 0) - 1
