"""Write each dataset as CSV that spreadsheets open correctly, with no text run as a formula."""

import codecs
from collections.abc import Container, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from data_package.cell_text import plain_values
from data_package.dataset import Dataset
from data_package.maps.features import Features
from data_package.maps.map import Map

FOLDER = "csv"
MAX_ROWS = 1_000_000
"""The limit on one file's rows. A spreadsheet drops whatever comes after row 1,048,576."""
_FORMULA = r'(^|[;\r\n])((?:[\p{Z}"]|[^\PC\r\n])*[-=+@\x{FF0D}\x{FF1D}\x{FF0B}\x{FF20}])'
"""Matches a sign that starts a formula, perhaps after blanks, wherever a cell can start.

A spreadsheet that expects semicolons ignores our quotes, and so starts a cell after each semicolon
and line break too.
"""
_BLANK_START = r"^([\t\r\n])"


def write_spreadsheet(folder: Path, dataset: Dataset, features: Features | None) -> list[str]:
    """Write one dataset, and return the paths of its files within the package."""
    columns = {c.name: dataset.rows[c.name] for c in dataset.columns if c.type != "geometry"}
    return _write(folder, dataset.name, _table(columns, _points(dataset, features)))


def write_joined_spreadsheet(folder: Path, mapped: Map, taken: Container[str]) -> list[str]:
    """Write the rows that the map shows, under a name that is not taken, and return the paths."""
    columns = {each.column.name: each.values for each in mapped.joined}
    points = {
        axis: np.append(values, np.nan)[mapped.feature_of_row]
        for axis, values in mapped.features.coordinates.items()
    }
    name = _unused_name(f"{mapped.dataset.name}-joined", taken)
    return _write(folder, name, _table(columns, points))


def _points(dataset: Dataset, main: Features | None) -> dict[str, np.ndarray]:
    """Return the coordinates of one point on each shape, which would itself overflow a cell."""
    points = dict(main.coordinates) if main else {}
    for column, crs in dataset.table.geometry.items():
        if not main or column != main.column:
            other = Features(dataset, column, crs or "")
            points |= {f"{column}_{axis}": values for axis, values in other.coordinates.items()}
    return points


def _table(columns: Mapping[str, pa.ChunkedArray], points: Mapping[str, np.ndarray]) -> pa.Table:
    cells = {name: _without_formulas(values) for name, values in columns.items()}
    for axis, values in points.items():
        cells[_unused_name(axis, cells)] = pa.array(values, mask=~np.isfinite(values))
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


def _write(folder: Path, name: str, table: pa.Table) -> list[str]:
    (folder / FOLDER).mkdir(exist_ok=True)
    paths = []
    for part, start in enumerate(range(0, len(table) or 1, MAX_ROWS), 1):
        paths.append(f"{FOLDER}/{name}{f'~{part}' if start else ''}.csv")
        with (folder / paths[-1]).open("wb") as file:
            file.write(codecs.BOM_UTF8)  # or Excel garbles every accent
            options = pyarrow.csv.WriteOptions(eol="\r\n")
            pyarrow.csv.write_csv(table.slice(start, MAX_ROWS), file, options)
    return paths


def _unused_name(name: str, taken: Container[str]) -> str:
    return _unused_name(f"{name}_", taken) if name in taken else name
