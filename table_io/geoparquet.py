"""Stream a `Table` to Parquet, or to GeoParquet if it has geometry."""

import base64
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from table_io.table import Table
from table_io.wkb import geometry_types, shapes_of

_TRAILER_BYTES = 8
"""After the footer come its length and the mark PAR1, with which a file also starts."""
_GROUP_ROWS = 131_072
_GROUP_BYTES = 64 * 2**20
_DICTIONARY_BYTES = 48 * 2**10
"""A column with more distinct values than fit in this is stored plainly, which is faster."""


def write_parquet(table: Table, path: Path, metadata: dict[bytes, bytes] | None = None) -> None:
    """Write the table one row group at a time, without the metadata that it came with."""
    schema = table.schema.remove_metadata()
    extents = {name: _Extent() for name in table.geometry}
    options = {
        "compression": "zstd",
        "dictionary_pagesize_limit": _DICTIONARY_BYTES,
        "write_batch_size": 4096,
    }
    with pq.ParquetWriter(path, schema, **options) as writer, ThreadPoolExecutor(1) as thread:
        writing = thread.submit(lambda: None)
        for group in _row_groups(table.batches(), schema):
            writing.result()
            writing = thread.submit(writer.write_table, group)  # while the next one is read
            for name, extent in extents.items():
                extent.add(group[name])
        writing.result()
        metadata = dict(metadata or {})
        if extents:
            columns = {name: extents[name].metadata(crs) for name, crs in table.geometry.items()}
            geo = {"version": "1.0.0", "primary_column": next(iter(columns)), "columns": columns}
            metadata[b"geo"] = json.dumps(geo).encode()
        # Arrow's readers take the metadata from the stored schema, so that is replaced too.
        stored = base64.b64encode(schema.with_metadata(metadata).serialize())
        writer.add_key_value_metadata(metadata | {b"ARROW:schema": stored})


def annotate_parquet(
    path: Path, metadata: Mapping[str, str], columns: Mapping[str, Mapping[str, str]]
) -> None:
    """Add metadata to a file from `write_parquet`, and set that of its columns.

    Only the footer is written again, so this takes no longer for a large file.
    """
    old = pq.read_metadata(path)
    stored = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(old.metadata[b"ARROW:schema"])))
    fields = [each.with_metadata(columns.get(each.name, {})) for each in stored]
    added = {key.encode(): value.encode() for key, value in metadata.items()}
    empty, footer = pa.BufferOutputStream(), pa.BufferOutputStream()
    pq.ParquetWriter(empty, pa.schema(fields, (stored.metadata or {}) | added)).close()
    new = pq.read_metadata(pa.BufferReader(empty.getvalue()))
    new.append_row_groups(old)
    new.write_metadata_file(footer)
    with path.open("r+b") as file:
        file.seek(-(old.serialized_size + _TRAILER_BYTES), os.SEEK_END)
        file.write(footer.getvalue()[len(b"PAR1") :])
        file.truncate()


def _row_groups(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    """Yield the rows in groups of `_GROUP_ROWS`, or of fewer once they take `_GROUP_BYTES`."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        rest = pa.record_batch(batch.columns, schema=schema)
        while len(rest):
            room = min(_GROUP_ROWS - rows, _GROUP_BYTES * len(rest) // (rest.nbytes or 1) + 1)
            held.append(piece := rest.slice(0, room))
            rows, size, rest = rows + len(piece), size + piece.nbytes, rest.slice(len(piece))
            if rows == _GROUP_ROWS or size >= _GROUP_BYTES:
                yield pa.Table.from_batches(held)
                held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


@dataclass
class _Extent:
    """The geometry types and bounding boxes seen so far in one column."""

    types: set[str] = field(default_factory=set)
    corners: list[np.ndarray] = field(default_factory=list)

    def add(self, wkb: pa.ChunkedArray) -> None:
        import shapely

        values = wkb.drop_null().combine_chunks()
        shapes = shapes_of(values)
        kinds = zip(geometry_types(values).to_pylist(), shapely.has_z(shapes).tolist(), strict=True)
        self.types |= {kind + " Z" * has_z for kind, has_z in set(kinds)}
        boxes = shapely.bounds(shapes)
        if len(boxes := boxes[np.isfinite(boxes).all(axis=1)]):
            self.corners += [boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]

    def metadata(self, crs: str | None) -> dict[str, Any]:
        import pyproj

        column = {
            "encoding": "WKB",
            "crs": crs and pyproj.CRS(crs).to_json_dict(),
            # An empty list says "unknown".
            "geometry_types": [] if "unreadable" in self.types else sorted(self.types),
        }
        if self.corners:
            column["bbox"] = np.r_[np.min(self.corners, 0), np.max(self.corners, 0)].tolist()
        return column
