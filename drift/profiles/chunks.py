"""Stream a table in bounded chunks, with each column reduced to its distinct values and hashes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from drift.snapshot import Floats, Positions
from table_io import Hashes, Table, comparable, decoded, hash_values

CHUNK_ROWS = 65_536
CHUNK_BYTES = 16 * 2**20
_LONGEST_KEPT = 1000


@dataclass(frozen=True)
class Encoded:
    """One column of one chunk."""

    array: pa.Array
    values: pa.Array
    """The distinct values, in the same order as `hashes` and `counts`."""
    hashes: Hashes
    counts: NDArray[np.int64]
    cells: Hashes
    """Each row's hash; 0 for a null."""


def encoded_chunks(table: Table) -> Iterator[list[Encoded]]:
    """Yield at least one chunk. The first is as full as it can be, however the file was batched."""
    for chunk in bounded_chunks(table):
        yield [_encode(simplified(column)) for column in chunk.columns]


def is_number(kind: pa.DataType) -> bool:
    return any(
        is_a(kind) for is_a in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    )


def as_floats(numbers: pa.Array) -> Floats:
    floats: Floats = numbers.cast(pa.float64(), safe=False).to_numpy()
    return floats


def take_truncated(array: pa.Array, rows: Positions) -> pa.Array:
    """Return these rows' values, with long ones truncated so that keeping them is cheap."""
    values = array.take(rows)
    if pa.types.is_large_string(values.type):
        return pc.utf8_slice_codeunits(values, 0, _LONGEST_KEPT)
    is_bytes = pa.types.is_large_binary(values.type)
    return pc.binary_slice(values, 0, _LONGEST_KEPT) if is_bytes else values


def bounded_chunks(table: Table) -> Iterator[pa.Table]:
    """Yield the rows in at least one chunk, each of bounded rows and bytes."""
    pending: list[pa.RecordBatch] = []
    fullness = 0.0
    for batch in table.batches():
        per_row = max(1 / CHUNK_ROWS, batch.nbytes / max(len(batch), 1) / CHUNK_BYTES)
        while len(batch):
            if fullness >= 1:
                yield pa.Table.from_batches(pending)
                pending, fullness = [], 0.0
            room = int(np.ceil((1 - fullness) / per_row))
            pending.append(batch.slice(0, room))
            fullness += len(pending[-1]) * per_row
            batch = batch.slice(len(pending[-1]))
    yield pa.Table.from_batches(pending) if pending else pa.Table.from_batches([], table.schema)


def simplified(column: pa.ChunkedArray) -> pa.Array:
    """Convert any type to numbers, timestamps, text or bytes, with NaN and empty text as null."""
    array, kind = column.combine_chunks(), column.type
    if isinstance(kind, pa.BaseExtensionType):
        return simplified(pa.chunked_array([array.storage]))
    if pa.types.is_dictionary(kind):
        return simplified(pa.chunked_array([array.dictionary])).take(array.indices)
    if pa.types.is_integer(kind):
        return array
    if pa.types.is_decimal(kind):
        return decoded(array)
    if pa.types.is_floating(kind):
        return _null_where(pc.is_nan, array.cast(pa.float64(), safe=False))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_nested(kind):
        try:  # Stored snapshots hashed Python's spelling, which has none for a far year.
            array = pa.array([v if v is None else repr(v) for v in array.to_pylist()], pa.string())
        except OverflowError:
            array = comparable(array)
    binary = "binary" in str(array.type)
    array = array.cast(pa.large_binary() if binary else pa.large_string())
    return _null_where(lambda a: pc.invert(pc.binary_length(a).cast(pa.bool_())), array)


def _null_where(is_blank: Callable[[pa.Array], pa.Array], array: pa.Array) -> pa.Array:
    blank = is_blank(array)
    return pc.if_else(blank, pa.scalar(None, array.type), array) if blank.true_count else array


def _encode(array: pa.Array) -> Encoded:
    encoded = array.dictionary_encode()
    values = encoded.dictionary
    codes = encoded.indices.fill_null(len(values)) if array.null_count else encoded.indices
    codes = codes.to_numpy().astype(np.intp)
    hashes = hash_values(values)
    counts = np.bincount(codes, minlength=len(values))[: len(values)]
    return Encoded(array, values, hashes, counts, np.append(hashes, np.uint64(0))[codes])
