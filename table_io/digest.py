"""A digest of what a table holds, whatever bytes it is stored in."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import comparable, decimal_text
from table_io.buffers import bytes_and_offsets

_IN_MEMORY_BYTES = 64 * 2**20


def content_digest(table: pa.Table | pa.RecordBatchReader) -> str:
    """Return a hash of the column names and values, in order.

    Packages are compared by it across releases, so it rests on the values alone: not on chunks,
    compression, metadata, a timestamp's unit, a decimal's scale or what lies under a null. NaN
    counts as null.
    """
    names, rows = table.schema.names, 0
    # The hash takes one column after another, so each batch's pieces wait in a file until the end.
    extents: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        for batch in _whole_bytes(table):
            rows += len(batch)
            for position, column in enumerate(batch.columns):
                for part, piece in enumerate(_canonical(column)):
                    extents[position, part].append((spool.tell(), spool.write(piece)))
        digest = hashlib.sha256(json.dumps([names, rows]).encode())
        for _, pieces in sorted(extents.items()):
            for start, size in pieces:
                spool.seek(start)
                digest.update(spool.read(size))
    return digest.hexdigest()


def _whole_bytes(table: pa.Table | pa.RecordBatchReader) -> Iterator[pa.Table]:
    """Yield the rows in multiples of eight but for the last, so that their null masks join up."""
    rest = table if isinstance(table, pa.Table) else pa.Table.from_batches([], table.schema)
    for batch in () if isinstance(table, pa.Table) else table:
        rest = pa.Table.from_batches([*rest.to_batches(), batch])
        if whole := len(rest) // 8 * 8:
            yield rest[:whole]
            rest = rest[whole:]
    yield rest


def _canonical(column: pa.ChunkedArray) -> Iterator[bytes]:
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        column = column.cast(kind.storage_type)
    column = comparable(column)
    if pa.types.is_decimal(column.type):
        column = decimal_text(column)
    elif pa.types.is_time(column.type):
        column = column.cast(pa.time64("ns")).cast(pa.int64())
    kind = column.type
    missing = pc.is_null(column, nan_is_null=True)
    yield np.packbits(missing.to_numpy()).tobytes()
    values = column.filter(pc.invert(missing)) if pc.any(missing).as_py() else column
    if pa.types.is_floating(kind):
        yield (values.to_numpy().astype("<f8") + 0.0).tobytes()  # adding zero turns -0.0 into 0.0
    elif pa.types.is_timestamp(kind):
        timestamps = values.to_numpy()
        seconds = timestamps.astype("datetime64[s]")
        yield seconds.astype("<i8").tobytes()
        yield (timestamps - seconds).astype("timedelta64[ns]").astype("<i8").tobytes()
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date(kind):
        yield values.to_numpy().astype("<i8").tobytes()
    elif kind in _BYTE_STRINGS:
        data, offsets = bytes_and_offsets(values.cast(pa.large_binary()).combine_chunks())
        yield np.diff(offsets).astype("<i8").tobytes()
        yield data[offsets[0] : offsets[-1]].tobytes()
    else:  # A type that the grammar lacks is still built, so that its check can name it.
        yield repr(values.to_pylist()).encode()


_BYTE_STRINGS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.binary_view())
