"""Parse the rows that PostgreSQL's COPY writes as CSV."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa
from pyarrow import csv

TYPES = {
    "bool": pa.bool_(),
    "date": pa.date32(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
"""The Arrow type that each of these is parsed as."""
TEXTS, SHAPES, JSON = ("text", "varchar", "bpchar"), ("geometry", "geography"), ("json", "jsonb")
BLOCK = 4 << 20
"""The number of bytes that are parsed at once, unless a row is longer."""


def parse(
    source: pa.NativeFile, types: Mapping[str, pa.DataType], block_size: int
) -> Iterator[pa.RecordBatch]:
    yield from csv.open_csv(
        source,
        csv.ReadOptions(column_names=list(types), block_size=block_size),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=types,
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def parse_rows(
    rows: Iterable[bytes | bytearray | memoryview], types: Mapping[str, pa.DataType]
) -> Iterator[pa.RecordBatch]:
    """Parse rows as they arrive, a block at a time."""
    block = bytearray(b"\xef\xbb\xbf")  # Arrow drops one such mark, which must not be a value's.
    for row in rows:
        block += row
        if len(block) >= BLOCK:
            yield from parse(pa.BufferReader(block), types, len(block))
            block = block[:3]
    if block[3:]:
        yield from parse(pa.BufferReader(block), types, len(block))
