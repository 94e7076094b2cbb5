"""A digest of what a table holds, whatever bytes it is stored in."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import comparable, decimal_text


def content_digest(table: pa.Table) -> str:
    """Return a hash of the column names and values, in order.

    Packages are compared by it across releases, so it rests on the values alone: not on chunks,
    compression, metadata, a timestamp's unit, a decimal's scale or what lies under a null. NaN
    counts as null.
    """
    digest = hashlib.sha256(json.dumps([table.column_names, table.num_rows]).encode())
    for column in table.columns:
        for piece in _canonical(column):
            digest.update(piece)
    return digest.hexdigest()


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
    values = column.filter(pc.invert(missing))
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
        strings = values.cast(pa.large_binary()).combine_chunks()
        yield pc.binary_length(strings).to_numpy().astype("<i8").tobytes()
        whole = pa.LargeListArray.from_arrays([0, len(strings)], strings)
        yield pc.binary_join(whole, pa.scalar(b"", pa.large_binary()))[0].as_py()
    else:  # A type that the grammar lacks is still built, so that its check can name it.
        yield repr(values.to_pylist()).encode()


_BYTE_STRINGS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.binary_view())
