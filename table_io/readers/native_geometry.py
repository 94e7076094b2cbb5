"""Convert GeoParquet's native encodings, which are nested lists of coordinates, to WKB."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.types import GEOMETRY_TYPES

_CODES = {name.lower(): code for code, name in enumerate(GEOMETRY_TYPES, 1)}
_DIMENSIONS = {"xy": 0, "xyz": 1000, "xym": 2000, "xyzm": 3000}


def native_to_wkb(shapes: pa.Array, encoding: str) -> pa.Array:
    coordinates = shapes.type
    while not pa.types.is_struct(coordinates):
        coordinates = coordinates.value_type
    dimensions = _DIMENSIONS["".join(field.name for field in coordinates)]
    header = struct.pack("<BI", 1, _CODES[encoding] + dimensions)
    if encoding.startswith("multi"):
        body = _length_prefixed(
            shapes, native_to_wkb(shapes.flatten(), encoding.removeprefix("multi"))
        )
    else:
        body = _nested(shapes)
    return pc.if_else(shapes.is_null(), None, pc.binary_join_element_wise(header, body, b""))


def _nested(shapes: pa.Array) -> pa.Array:
    if pa.types.is_struct(shapes.type):
        axes = [axis.to_numpy(zero_copy_only=False) for axis in shapes.flatten()]
        return _bytes(np.column_stack(axes).astype("<f8"))
    return _length_prefixed(shapes, _nested(shapes.flatten()))


def _length_prefixed(lists: pa.Array, members: pa.Array) -> pa.Array:
    """Encode each list as its length followed by its members."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    joined = pc.binary_join(pa.ListArray.from_arrays(offsets, members), b"")
    return pc.binary_join_element_wise(_bytes(lengths.astype("<u4")[:, None]), joined, b"")


def _bytes(rows: np.ndarray) -> pa.Array:
    kind = pa.binary(rows.shape[1] * rows.itemsize)
    buffers = [None, pa.py_buffer(rows.tobytes())]
    return pa.Array.from_buffers(kind, len(rows), buffers).cast(pa.binary())
