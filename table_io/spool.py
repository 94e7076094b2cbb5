"""Keep a stream's rows in temporary files, so that they can be read many times."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import pyarrow as pa

from table_io.scratch import Scratch
from table_io.table import Part

PART_BYTES = 32 << 20
"""A file takes batches until they come to this size in memory."""


def spooled(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> list[Part]:
    """Read a stream to its end, and return parts whose files last as long as they do."""
    folder, parts, stream = Scratch(), list[Part](), iter(batches)
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    for first in stream:
        path, size = str(folder.path(f"{len(parts)}.arrows")), 0
        with pa.ipc.new_stream(path, schema, options=options) as writer:
            for batch in chain([first], stream):
                writer.write_batch(batch)
                if (size := size + batch.nbytes) >= PART_BYTES:
                    break
        parts.append(partial(_read, folder, path, schema))
    return parts


def _read(
    _folder: Scratch, path: str, schema: pa.Schema, columns: Sequence[str] | None
) -> Iterator[pa.RecordBatch]:
    names = schema.names if columns is None else list(columns)
    options = pa.ipc.IpcReadOptions(included_fields=[*map(schema.get_field_index, {*names})])
    with pa.OSFile(path) as file:
        for batch in pa.ipc.open_stream(file, options=options):
            yield batch.select(names)
