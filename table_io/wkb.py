"""Geometry types, read from the headers of WKB values without building any geometry."""

import numpy as np
import pyarrow as pa

WKB_CODES = {
    "Point": 1,
    "LineString": 2,
    "Polygon": 3,
    "MultiPoint": 4,
    "MultiLineString": 5,
    "MultiPolygon": 6,
    "GeometryCollection": 7,
}
_NAMES = ["unreadable", *WKB_CODES]
_SHORTEST = 9  # byte order, type and a count of zero
_EWKB_FLAGS = 0xE0000000


def geometry_types(wkb: pa.Array) -> pa.Array:
    """Each value's type, such as `LineString` with or without Z and M. Nulls stay null."""
    values = wkb.cast(pa.large_binary())
    _, offsets, data = values.buffers()
    codes = np.zeros(len(values), np.uint32)
    if len(values) and data:
        ends = np.frombuffer(offsets, np.int64, len(values) + 1, values.offset * 8)
        whole = np.diff(ends) >= _SHORTEST
        starts = ends[:-1][whole]
        order = np.frombuffer(data, np.uint8)[starts]
        words = np.ndarray(max(data.size - 3, 0), "<u4", data, strides=1)[starts + 1]
        # ISO WKB adds thousands to the code for Z and M, where PostGIS sets flags.
        code = (np.where(order == 1, words, words.byteswap()) & ~np.uint32(_EWKB_FLAGS)) % 1000
        codes[whole] = np.where((order <= 1) & (code < len(_NAMES)), code, 0)
    nulls = values.is_null().to_numpy(zero_copy_only=False)
    return pa.array(_NAMES).take(pa.array(codes, mask=nulls))
