"""Open a file of any supported format, which its first bytes tell."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Literal

import pyarrow as pa

from table_io.errors import CannotRun, DataError
from table_io.format import PLAIN, Format
from table_io.frames import frame_table
from table_io.readers.delimited import delimited_rows
from table_io.readers.fits import Declared, Spelling, typed_table
from table_io.readers.grid import find_table
from table_io.readers.margins import stray_row
from table_io.readers.parquet import open_parquet
from table_io.table import Table

MAX_BYTES_IN_MEMORY = 2**31
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".geoparquet", ".geojson", ".json", ".gpkg")

_Format = Literal["parquet", "gpkg", "xlsx", "geojson", "csv"]
_SIGNATURES: dict[_Format, re.Pattern[bytes]] = {
    "parquet": re.compile(rb"PAR1[^\w,; ]"),
    "gpkg": re.compile(rb"SQLite format 3\0"),
    "xlsx": re.compile(rb"PK\x03\x04"),
    "geojson": re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*["}]|\[\s*[\[\]{])'),
}
_MARKUP = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!|\?xml|html|head|body|title|h1|div|meta|script)")


@dataclass(frozen=True)
class Reading:
    """A table and how it was found. A change in these clears a drift, so they are coarse."""

    table: Table
    layout_profile: Literal["plain", "title_skipped"] = "plain"
    header_quality: Literal["good", "poor"] = "good"
    is_truncated: bool = False
    unsure: tuple[str, ...] = ()
    """A sentence on each doubt, with the setting that settles it."""


def open_table(
    data: object, declared: Declared | None = None, format: Format | None = None, name: str = ""
) -> Table:
    """A file, or a pandas, geopandas, polars or Arrow frame. A file that is in doubt is refused.

    Where the format has no exact types, a column takes its `declared` type if all its values fit.
    The dataset's `name` chooses among layers, where `format` does not.
    """
    if not isinstance(data, str | os.PathLike):
        return data if isinstance(data, Table) else frame_table(data)
    path, layer = Path(data), (format or PLAIN).layer or name
    table = _read(path, declared or {}, layer, max_rows=None, as_written=False).table
    return replace(table, file=path)


def read_file(path: Path, max_rows: int | None = None, format: Format = PLAIN) -> Reading:
    """Someone else's file, to watch for drift: the columns that its header names, as written."""
    one_more = None if max_rows is None else max_rows + 1
    reading = _read(path, {}, format.layer, one_more, as_written=True)
    return reading if max_rows is None else _capped(reading, max_rows)


def _read(
    path: Path, declared: Declared, layer: str | None, max_rows: int | None, as_written: bool
) -> Reading:
    if not path.is_file():
        raise CannotRun(f"{path}: {'not a single file' if path.exists() else 'no such file'}")
    try:
        kind = _format(path)
        if kind != "parquet" and path.stat().st_size > MAX_BYTES_IN_MEMORY:
            raise DataError(f"only Parquet may be larger than {MAX_BYTES_IN_MEMORY >> 30} GB")
        if kind in ("geojson", "gpkg"):
            return Reading(_features(path, kind, declared, layer, max_rows, as_written))
        if kind in ("csv", "xlsx"):
            return _cells(path, kind, declared, max_rows, as_written)
    except (DataError, UnicodeError) as error:
        raise DataError(f"{path} cannot be read: {error}") from None
    return Reading(open_parquet(path))


def _format(path: Path) -> _Format:
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise DataError("it is empty")
    if _MARKUP.match(start):
        raise DataError("it is an HTML or XML page, not a table")
    for kind, signature in _SIGNATURES.items():
        if signature.match(start):
            return kind
    if path.suffix.lower()[1:] in (*_SIGNATURES, "geoparquet", "json"):
        raise DataError(f"it is damaged, or not a {path.suffix} file")
    return "csv"


def _cells(
    path: Path, kind: _Format, declared: Declared, max_rows: int | None, as_written: bool
) -> Reading:
    if kind == "csv":
        rows, delimiter = delimited_rows(path)
    else:
        from table_io.readers.workbook import workbook_rows

        rows, delimiter = workbook_rows(path), ","
    grid = find_table(rows, max_rows)
    if grid.faults and not as_written:
        raise DataError(grid.faults[0])
    columns = dict(
        zip(_as_declared(list(grid.columns), declared), grid.columns.values(), strict=True)
    )
    table = typed_table(Spelling(columns, delimiter, as_written), declared)
    return Reading(
        replace(table, stray_row=stray_row(grid.columns)),
        "title_skipped" if grid.title_skipped else "plain",
        "poor" if grid.header_is_poor else "good",
    )


def _as_declared(names: list[str], declared: Declared) -> list[str]:
    """A header is typed by hand, so its letter case counts only where it tells columns apart."""
    spellings = {name.casefold(): name for name in declared}
    alike = Counter(name.casefold() for name in (*names, *declared))
    taken = Counter(name.casefold() for name in names)
    return [
        spellings[folded] if (taken[folded := name.casefold()], alike[folded]) == (1, 2) else name
        for name in names
    ]


def _features(
    path: Path,
    kind: _Format,
    declared: Declared,
    layer: str | None,
    max_rows: int | None,
    as_written: bool,
) -> Table:
    from table_io.readers.geojson import read_geojson
    from table_io.readers.geopackage import read_geopackage

    if kind == "gpkg":
        features = read_geopackage(path, layer, max_rows)
    else:
        features = read_geojson(path, max_rows)
    columns, geometry = features.columns(declared)
    spelling = Spelling(columns, as_written=as_written, text_only=False)
    return typed_table(spelling, declared, geometry)


def _capped(reading: Reading, max_rows: int) -> Reading:
    table = reading.table
    counts = (batch.num_rows for batch in table.batches(table.schema.names[:1]))
    if all(rows <= max_rows for rows in accumulate(counts)):
        return reading

    def first_rows(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        left = max_rows
        for batch in table.batches(columns):
            yield batch.slice(0, left)
            if (left := left - batch.num_rows) <= 0:
                return

    return replace(reading, table=replace(table, parts=[first_rows]), is_truncated=True)
