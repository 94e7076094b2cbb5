"""Open a file of any supported format, or a folder or pattern of parts, as a `Table`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Literal

import pyarrow as pa

from ridescore_core import CannotRun, DataError
from table_io.format import DEFAULT_FORMAT, Format
from table_io.frames import frame_table
from table_io.readers.archives import gzip_chunks, member_names, unzipped
from table_io.readers.cells import Cells
from table_io.readers.delimited import delimited_cells
from table_io.readers.parquet import open_parquet
from table_io.readers.parts import files_of
from table_io.readers.request import Declared, Request, reading
from table_io.readers.scratch import Scratch
from table_io.readers.sniff import sniff_format
from table_io.readers.stacks import stacked
from table_io.readers.type_inference import typed_table
from table_io.table import Table

MAX_BYTES_IN_MEMORY = 2**31


@dataclass(frozen=True)
class ReadResult:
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
    """A path, or a pandas, geopandas, polars or Arrow frame. A file that is in doubt is refused.

    Where the format has no exact types, a column takes its `declared` type if all its values fit.
    The dataset's `name` chooses among a file's sheets or layers, where `format` does not.
    """
    if not isinstance(data, str | os.PathLike):
        return data if isinstance(data, Table) else frame_table(data)
    path, format = Path(data), Format.model_validate(format or DEFAULT_FORMAT)
    return _table(path, Request(declared or {}, format, name))


def read_source(path: Path, format: Format = DEFAULT_FORMAT) -> Table:
    """As `open_table`, but every field of a JSON file stays as its publisher wrote it."""
    return _table(path, Request(format=format, verbatim=True))


def read_file(
    path: Path, max_rows: int | None = None, format: Format = DEFAULT_FORMAT
) -> ReadResult:
    """Someone else's file, to watch for drift. What is in doubt is read the likelier way."""
    request = Request(format=format, watching=True)
    table = _table(path, request)
    capped = None if max_rows is None else _capped(table, max_rows)
    return ReadResult(
        capped or table,
        "title_skipped" if "title_skipped" in request.layout else "plain",
        "poor" if "poor_header" in request.layout else "good",
        capped is not None or "truncated" in request.layout,
        tuple(request.unsure),
    )


def tables_in(path: Path, format: Format = DEFAULT_FORMAT) -> dict[str, Format]:
    """Each sheet, layer or member that holds a table, with the format that reads it.

    A file that can hold only one has it under an empty name.
    """
    if not path.is_file():
        return {"": format}
    with reading(path):
        kind, names = sniff_format(path), []
        if kind == "workbook" and not format.sheet:
            from table_io.readers.workbook import table_sheets

            return {name: format.with_settings(sheet=name) for name in table_sheets(path)}
        if kind == "gpkg" and not format.layer:
            from table_io.readers.layers import layer_names

            names = layer_names(path)
        elif kind == "zip" and not format.layer:
            names = member_names(path)
    return {name: format.with_settings(layer=name) for name in names} or {"": format}


def _table(path: Path, request: Request) -> Table:
    if not (files := files_of(path)):
        why = "holds no Parquet or CSV file" if path.is_dir() else "no such file"
        raise CannotRun(f"{path}: {why}")
    contents = {}
    for file in files:
        with reading(file):
            contents[file] = _content(file, request, Scratch())
    with reading(path):
        content = contents[path] if files == [path] else stacked(path, contents, request)
        table = content if isinstance(content, Table) else typed_table(content, request)
    return replace(table, file=path, format=request.format, assumed=tuple(request.assumed))


def _content(path: Path, request: Request, scratch: Scratch) -> Table | Cells:
    original, kind = path, sniff_format(path)
    if kind == "zip":
        kind = sniff_format(path := unzipped(path, request, scratch))
        request = replace(request, format=request.format.with_settings(layer=None))
    if kind == "gzip":
        kind = sniff_format(path := scratch.unpack(gzip_chunks(path), "gunzipped"))
    if kind == "csv":
        return delimited_cells(path, request, scratch)
    if kind == "parquet":
        return open_parquet(path) if path == original else open_parquet(path).in_memory()
    if path.stat().st_size > MAX_BYTES_IN_MEMORY:
        raise DataError(f"only Parquet and CSV may be larger than {MAX_BYTES_IN_MEMORY >> 30} GB")
    # Each of these loads a library that the others can do without.
    if kind == "json":
        from table_io.readers.json_file import json_cells

        return json_cells(path, request, scratch)
    if kind == "workbook":
        from table_io.readers.workbook import workbook_cells

        return workbook_cells(path, request)
    if kind in ("gpkg", "shapefile"):
        from table_io.readers.layers import geopackage_cells, shapefile_cells

        return (geopackage_cells if kind == "gpkg" else shapefile_cells)(path, request)
    raise DataError("it is an archive inside another; unpack it first")


def _capped(table: Table, max_rows: int) -> Table | None:
    """Its first rows, if it has more."""
    counts = (batch.num_rows for batch in table.batches(table.schema.names[:1]))
    if all(rows <= max_rows for rows in accumulate(counts)):
        return None

    def first_rows(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        left = max_rows
        for batch in table.batches(columns):
            yield batch.slice(0, left)
            if (left := left - batch.num_rows) <= 0:
                return

    return replace(table, parts=[first_rows])
