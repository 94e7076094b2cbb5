"""The parts in a folder, one below the other, with the columns that their subfolders name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from ridescore_core import DataError
from table_io.concatenation import concatenated
from table_io.readers.cells import Cells, text_schema
from table_io.readers.parts import partition_values
from table_io.readers.request import Request, reading
from table_io.readers.type_inference import typed_table
from table_io.table import Part, Table


def stacked(path: Path, parts: Mapping[Path, Table | Cells], request: Request) -> Table | Cells:
    """Parts of text are typed together, so that `7` in one and `0042` in another are both text."""
    values = {
        file: {k: v for k, v in partition_values(path, file).items() if k not in part.schema.names}
        for file, part in parts.items()
    }
    columns = {file: {*part.schema.names, *values[file]} for file, part in parts.items()}
    (first, model), *_ = parts.items()
    for file, part in parts.items():
        if type(part) is not type(model):
            raise DataError(f"its parts {first} and {file} are in different formats")
        if odd := columns[file] ^ columns[first]:
            raise DataError(f"only one of its parts {first} and {file} has a column {min(odd)!r}")
    schema = text_schema(list(values[first]))
    keys = [pa.RecordBatch.from_pylist([each], schema) for each in values.values()]
    if isinstance(model, Cells):
        return _cells({file: p for file, p in parts.items() if isinstance(p, Cells)}, keys)
    tables = [part for part in parts.values() if isinstance(part, Table)]
    if schema.names:
        typed = typed_table(Cells(schema, lambda: iter([pa.concat_batches(keys)])), request).read()
        tables = list(map(_with_keys, tables, typed.to_batches(max_chunksize=1)))
    return concatenated(tables)


def _cells(parts: Mapping[Path, Cells], keys: list[pa.RecordBatch]) -> Cells:
    model = next(iter(parts.values()))
    if not all(part.text_only for part in parts.values()) and len(parts) > 1:
        raise DataError("only Parquet and CSV files can be the parts of one table")

    def batches() -> Iterator[pa.RecordBatch]:
        for (file, part), key in zip(parts.items(), keys, strict=True):
            with reading(file):
                for batch in part.batches():
                    yield _beside(batch.select(model.schema.names), key)

    return replace(model, schema=pa.schema([*model.schema, *keys[0].schema]), batches=batches)


def _with_keys(table: Table, key: pa.RecordBatch) -> Table:
    def part(own: Part, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        stored = columns and (
            [c for c in columns if c not in key.schema.names] or table.schema.names[:1]
        )
        for batch in own(stored):
            yield _beside(batch, key).select(schema.names if columns is None else list(columns))

    schema = pa.schema([*table.schema, *key.schema])
    return replace(table, schema=schema, parts=[partial(part, own) for own in table.parts])


def _beside(batch: pa.RecordBatch, key: pa.RecordBatch) -> pa.RecordBatch:
    for name in key.schema.names:
        batch = batch.append_column(name, pa.repeat(key[name][0], len(batch)))
    return batch
