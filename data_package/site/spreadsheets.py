"""Write each dataset as CSV that spreadsheets open correctly, with no text run as a formula."""

import codecs
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from data_package.cell_text import plain_values
from data_package.descriptor import Descriptor
from data_package.maps.features import coordinates_of
from data_package.maps.map import Map
from table_io import Table, shapes_of

MAX_ROWS = 1_048_575
"""A spreadsheet drops whatever comes after this many rows and a header."""
MAX_COLUMNS = 16_384
_FORMULA = r'(^|[;\r\n])((?:[\p{Z}"]|[^\PC\r\n])*[-=+@\x{FF0D}\x{FF1D}\x{FF0B}\x{FF20}])'
"""Matches a sign that starts a formula, perhaps after blanks, wherever a cell can start.

A spreadsheet that expects semicolons ignores our quotes, and so starts a cell after each semicolon
and line break too.
"""
_BLANK_START = r"^([\t\r\n])"


def csv_name(package: Descriptor, stem: str) -> str:
    """Return a file name with the version and marks, for which a CSV has no other place."""
    return f"{stem}-{package.version}{'-made-up' * package.made_up}.csv"


def csv_path(package: Descriptor, stem: str) -> str:
    return f"csv/{csv_name(package, stem)}"


def write_spreadsheet(path: Path, table: Table, rows: int, main: str | None = None) -> bool:
    """Write a table of so many rows if a spreadsheet can open it, and return whether it can.

    A shape would overflow its cell, so it is given as one point. The columns of that point are
    named for their geometry column, unless that is the `main` one.
    """

    def sheets() -> Iterator[pa.Table]:
        for batch in chain([table.schema.empty_table()], table.batches()):
            columns = dict(zip(table.schema.names, batch.columns, strict=True))
            points: dict[str, np.ndarray] = {}
            for name in sorted(table.geometry, key=lambda each: each != main):
                found = coordinates_of(shapes_of(columns.pop(name)), table.geometry[name] or "")
                prefix = "" if name == main else f"{name}_"
                points |= {prefix + axis: values for axis, values in found.items()}
            yield _table(columns, points)

    fits = rows <= MAX_ROWS and len(table.schema) + len(table.geometry) <= MAX_COLUMNS
    if fits:
        _write(path, sheets())
    return fits


def write_joined_spreadsheet(path: Path, mapped: Map) -> bool:
    """Write the rows of the map if it shows them all, and return whether it does."""
    fits = mapped.step == 1 and len(mapped.feature_of_row) <= MAX_ROWS
    if fits:
        columns = {each.column.name: each.values for each in mapped.joined}
        coordinates = coordinates_of(mapped.features.shapes, mapped.features.crs)
        points = {
            axis: np.append(values, np.nan)[mapped.feature_of_row]
            for axis, values in coordinates.items()
        }
        _write(path, [_table(columns, points)])
    return fits


def _table(columns: Mapping[str, pa.ChunkedArray], points: Mapping[str, np.ndarray]) -> pa.Table:
    cells = {name: _without_formulas(values) for name, values in columns.items()}
    for axis, values in points.items():
        cells[unused_name(axis, cells)] = pa.array(values, mask=~np.isfinite(values))
    header = _escape_formulas(pa.array(list(cells), pa.string()))
    return pa.table(list(cells.values()), names=header.to_pylist())


def _without_formulas(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(values.type):
        return plain_values(values)
    if pa.types.is_floating(values.type) and pc.min(values).as_py() == -np.inf:
        return pc.replace_substring(values.cast(pa.string()), "-inf", "'-inf")  # else a formula
    values = plain_values(values)
    return _escape_formulas(values) if values.type == pa.large_string() else values


def _escape_formulas(text: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """Put an apostrophe before any formula, which tells a spreadsheet that the cell is text."""
    text = pc.replace_substring_regex(text, _FORMULA, r"\1'\2")
    return pc.replace_substring_regex(text, _BLANK_START, r"'\1")


def _write(path: Path, sheets: Iterable[pa.Table]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # or Excel garbles every accent
        for n, sheet in enumerate(sheets):
            options = pyarrow.csv.WriteOptions(include_header=n == 0, eol="\r\n")
            pyarrow.csv.write_csv(sheet, file, options)


def unused_name(name: str, taken: Container[str]) -> str:
    return unused_name(f"{name}_", taken) if name in taken else name
