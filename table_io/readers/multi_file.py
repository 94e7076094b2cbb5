"""Combine the files of a folder into one table, with the columns that its subfolders name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from ridescore_core import DataError
from table_io.concatenation import concatenated
from table_io.readers.cells import Cells, text_schema
from table_io.readers.context import ReadContext, naming_file
from table_io.readers.discovery import partition_values
from table_io.readers.type_inference import typed_table
from table_io.table import Part, Table


def combine_files(
    path: Path, parts: Mapping[Path, Table | Cells], context: ReadContext
) -> Table | Cells:
    """Concatenate the parts. Text is typed afterwards, so `7` stays text if another has `0042`."""
    values = {
        file: {k: v for k, v in partition_values(path, file).items() if k not in part.schema.names}
        for file, part in parts.items()
    }
    columns = {file: {*part.schema.names, *values[file]} for file, part in parts.items()}
    (first, template), *_ = parts.items()
    for file, part in parts.items():
        if isinstance(part, Cells) and not part.text_only and len(parts) > 1:
            raise DataError(
                f"{file} cannot be a part of a table, as only Parquet, CSV and sheets can"
            )
        if type(part) is not type(template):
            raise DataError(
                f"its parts {first} and {file} are in different formats; save them alike"
            )
        if odd := columns[file] ^ columns[first]:
            raise DataError(f"only one of its parts {first} and {file} has a column {min(odd)!r}")
    schema = text_schema(list(values[first]))
    keys = [pa.RecordBatch.from_pylist([each], schema) for each in values.values()]
    if isinstance(template, Cells):
        return _cells({file: p for file, p in parts.items() if isinstance(p, Cells)}, keys)
    tables = [part for part in parts.values() if isinstance(part, Table)]
    if schema.names:
        typed = typed_table(Cells(schema, lambda: iter([pa.concat_batches(keys)])), context).read()
        tables = list(map(_with_keys, tables, typed.to_batches(max_chunksize=1)))
    return concatenated(tables)


def _cells(parts: Mapping[Path, Cells], keys: list[pa.RecordBatch]) -> Cells:
    template = next(iter(parts.values()))

    def batches() -> Iterator[pa.RecordBatch]:
        for (file, part), key in zip(parts.items(), keys, strict=True):
            with naming_file(file):
                for batch in part.batches():
                    yield _append_constants(batch.select(template.schema.names), key)

    schema = pa.schema([*template.schema, *keys[0].schema])
    delimiters = "".join({part.delimiter for part in parts.values()})
    return replace(template, schema=schema, batches=batches, delimiter=delimiters)


def _with_keys(table: Table, key: pa.RecordBatch) -> Table:
    def part(own: Part, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        wanted = schema.names if columns is None else list(columns)
        stored = [name for name in wanted if name not in key.schema.names]
        for batch in own(stored or table.schema.names[:1]):
            yield _append_constants(batch, key).select(wanted)

    schema = pa.schema([*table.schema, *key.schema])
    return replace(table, schema=schema, parts=[partial(part, own) for own in table.parts])


def _append_constants(batch: pa.RecordBatch, key: pa.RecordBatch) -> pa.RecordBatch:
    for name in key.schema.names:
        batch = batch.append_column(name, pa.repeat(key[name][0], len(batch)))
    return batch
