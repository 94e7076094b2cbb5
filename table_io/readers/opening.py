"""Open a file of any supported format, or a folder or pattern of parts, as a `Table`."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from ridescore_core import CannotRun, DataError
from table_io.encoding import EncodingGuess
from table_io.format import DEFAULT_FORMAT, Format
from table_io.readers.archives import gzip_chunks, member_names, unzipped
from table_io.readers.cells import Cells
from table_io.readers.context import Declared, ReadContext, naming_file
from table_io.readers.delimited import delimited_cells
from table_io.readers.discovery import files_of
from table_io.readers.frame_casts import open_frame
from table_io.readers.multi_file import combine_files
from table_io.readers.parquet import open_parquet
from table_io.readers.sniff import FileFormat, sniff_format
from table_io.readers.text_file import as_utf8
from table_io.readers.type_inference import typed_table
from table_io.scratch import Scratch
from table_io.table import Table

MAX_BYTES_IN_MEMORY = 2**31


@dataclass(frozen=True)
class ReadResult:
    """A table and how it was read. The fields are coarse, as a change in one clears a drift."""

    table: Table
    layout_profile: Literal["plain", "title_skipped"] = "plain"
    header_quality: Literal["good", "poor"] = "good"
    is_truncated: bool = False
    unsure: tuple[str, ...] = ()
    """A sentence on each guess that the reader made, with the setting that settles it."""


def open_table(
    data: object,
    declared: Declared | None = None,
    format: Format | None = None,
    name: str = "",
    required: Collection[str] = (),
    private: Collection[str] = (),
) -> Table:
    """Open a path, or a pandas, geopandas, polars or Arrow frame. An ambiguous file is refused.

    Where the format has no exact types, a column takes its `declared` type if all its values fit.
    The dataset's `name` chooses among a file's sheets or layers, where `format` does not.
    A last row that lacks a `required` column may be a note. No message quotes a `private` one.
    """
    if not isinstance(data, str | os.PathLike):
        return data if isinstance(data, Table) else open_frame(data, declared or {})
    path, format = Path(data), Format.model_validate(format or DEFAULT_FORMAT)
    return _table(path, ReadContext(declared or {}, format, name, required, private))


def read_source(path: Path, format: Format = DEFAULT_FORMAT) -> Table:
    """Open a file as `open_table` does, but leave JSON's values as their publisher wrote them."""
    return _table(path, ReadContext(format=format, verbatim=True))


def read_file(
    path: Path, max_rows: int | None = None, format: Format = DEFAULT_FORMAT
) -> ReadResult:
    """Open a file to watch for drift. Where it is ambiguous, the likelier reading is taken."""
    context = ReadContext(format=format, watching=True)
    table = _table(path, context)
    if max_rows is not None and table.head(max_rows + 1).count_rows() > max_rows:
        table = table.head(max_rows)
        context.flags.add("truncated")
    return ReadResult(
        table,
        "title_skipped" if "title_skipped" in context.flags else "plain",
        "poor" if "poor_header" in context.flags else "good",
        "truncated" in context.flags,
        tuple(context.unsure),
    )


def encoding_guess(path: Path, format: Format = DEFAULT_FORMAT) -> EncodingGuess | None:
    """Return the guess that reading the file would make, if any, without parsing it."""
    context, scratch = ReadContext(format=format, watching=True), Scratch()
    with naming_file(path):
        unpacked, kind = _unpacked(path, context, scratch)
        if kind in ("csv", "json"):
            as_utf8(unpacked, context, scratch)
    return replace(context.guesses[0], file=str(path)) if context.guesses else None


def header_is_record(table: Table, other: Table) -> bool:
    """Whether a table of text took its names from a row that another version holds as data."""
    names, theirs = table.schema.names, other.schema.names
    new = {at: name for at, name in enumerate(names) if name not in theirs}
    return (
        not (table.exact_types or {"header_row", "header_rows"} & table.format.settings.keys())
        and 2 * len(new) >= len(names) == len(theirs)
        and {*table.schema.types, *other.schema.types} == {pa.string()}
        and any(pc.equal(rows[at], new[at]).true_count for rows in other.batches() for at in new)
    )


def tables_in(path: Path, format: Format = DEFAULT_FORMAT) -> dict[str, Format]:
    """Return each sheet, layer or member that holds a table, with the format that reads it.

    A file that can hold only one has it under an empty name.
    """
    if not path.is_file():
        return {"": format}
    with naming_file(path):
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


def _table(path: Path, context: ReadContext) -> Table:
    if not (files := files_of(path)):
        why = "holds no Parquet or CSV file" if path.is_dir() else "no such file"
        raise CannotRun(f"{path}: {why}")
    contents, guess = {}, None
    for file in files:
        with naming_file(file):
            contents[file] = _content(file, context, Scratch())
        if context.guesses and not guess:
            guess = replace(context.guesses[0], file=str(file))
    with naming_file(path):
        content = contents[path] if files == [path] else combine_files(path, contents, context)
        table = content if isinstance(content, Table) else typed_table(content, context)
    return replace(
        table,
        file=path,
        format=context.format,
        assumed=tuple(context.assumed),
        encoding_guess=guess,
    )


def _unpacked(path: Path, context: ReadContext, scratch: Scratch) -> tuple[Path, FileFormat]:
    if (kind := sniff_format(path)) == "zip":
        kind = sniff_format(path := unzipped(path, context, scratch))
    if kind == "gzip":
        kind = sniff_format(path := scratch.unpack(gzip_chunks(path), "gunzipped"))
    return path, kind


def _content(original: Path, context: ReadContext, scratch: Scratch) -> Table | Cells:
    path, kind = _unpacked(original, context, scratch)
    if path != original and sniff_format(original) == "zip":
        context = replace(context, format=context.format.with_settings(layer=None))
    if kind == "csv":
        return delimited_cells(path, context, scratch)
    if kind == "parquet":
        return open_parquet(path) if path == original else open_parquet(path).in_memory()
    if path.stat().st_size > MAX_BYTES_IN_MEMORY:
        raise DataError(f"only Parquet and CSV may be larger than {MAX_BYTES_IN_MEMORY >> 30} GB")
    # Each of these loads a library that the others can do without.
    if kind == "json":
        from table_io.readers.json_file import json_cells

        return json_cells(path, context, scratch)
    if kind == "workbook":
        from table_io.readers.workbook import workbook_cells

        return workbook_cells(path, context)
    if kind in ("gpkg", "shapefile"):
        from table_io.readers.layers import geopackage_cells, shapefile_cells

        return (geopackage_cells if kind == "gpkg" else shapefile_cells)(path, context)
    raise DataError("it is an archive inside another; unpack it first")
