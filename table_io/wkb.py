"""Geometry types and coordinates, read straight from WKB values."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from table_io.buffers import arrow_of, byte_ends

WKB_CODES = {
    "Point": 1,
    "LineString": 2,
    "Polygon": 3,
    "MultiPoint": 4,
    "MultiLineString": 5,
    "MultiPolygon": 6,
    "GeometryCollection": 7,
}
Box = tuple[float, float, float, float]
"""West, south, east and north."""
Indices = NDArray[np.int64]

_NAMES = ["unreadable", *WKB_CODES]
_SHORTEST = 9  # byte order, type and a count of zero
_EWKB_FLAGS = 0xE0000000
_VERTEX = 16
_HEADERS = np.array([0, 5, 9, 13, 0, 18, 22, 0])
"""By type code, the bytes before the vertices of a flat shape that has one part and one ring."""


def geometry_types(wkb: pa.Array) -> pa.Array:
    """Each value's type, such as `LineString` with or without Z and M. Nulls stay null."""
    nulls = wkb.is_null().to_numpy(zero_copy_only=False)
    return pa.array(_NAMES).take(pa.array(_codes(wkb), mask=nulls))


def types_among(wkb: pa.Array) -> list[str]:
    """The distinct `geometry_types`."""
    return [_NAMES[code] for code in np.flatnonzero(np.bincount(_codes(wkb.drop_null())))]


def stray_vertices(
    wkb: pa.Array, box: Box, types: Collection[str] = WKB_CODES
) -> tuple[Indices, NDArray[np.float64]]:
    """The index of each shape of those types that leaves the box, and a vertex that does."""
    west, south, east, north = box
    found = [(np.empty(0, np.int64), np.empty((0, 2)))]
    for shapes, counts, vertices in _vertices(wkb, types):
        x, y = vertices.T
        outside = np.flatnonzero((x < west) | (x > east) | (y < south) | (y > north))
        if len(outside):
            owners = np.repeat(shapes, counts)[outside]
            is_first = np.diff(owners, prepend=-1) > 0
            found.append((owners[is_first], vertices[outside[is_first]]))
    indices, strays = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.argsort(indices)
    return indices[order], strays[order]


def _vertices(
    wkb: pa.Array, types: Collection[str]
) -> Iterator[tuple[Indices, Indices, NDArray[np.float64]]]:
    """Shapes by index, how many vertices each has, and those vertices.

    Most shapes are a header and one run of vertices, which is copied out without building them.
    """
    data, ends = byte_ends(wkb)
    lengths = np.diff(ends)
    wanted = np.array([name in types for name in _NAMES])[_codes(wkb)]
    shapes = np.flatnonzero(wanted & (lengths >= _HEADERS[1] + _VERTEX))
    if not len(shapes):
        return
    starts, sizes = ends[shapes], lengths[shapes]
    words, code = _words(data), _words(data)[starts + 1]
    header = _HEADERS[np.minimum(code, len(_HEADERS) - 1)]
    counts = np.where(code == 1, 1, words[starts + np.clip(header, 4, sizes) - 4]).astype(np.int64)
    simple = (data[starts] == 1) & (header > 0) & (header + _VERTEX * counts == sizes)
    if simple.any():
        edges = np.column_stack([starts + header, starts + sizes])[simple].ravel()
        buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
        pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
        runs, run_ends = byte_ends(pieces.take(arrow_of(np.arange(0, len(edges), 2))))
        yield shapes[simple], counts[simple], runs[: run_ends[-1]].view("<f8").reshape(-1, 2)
    if not simple.all():
        import shapely

        others = wkb.take(arrow_of(shapes[~simple])).to_numpy(zero_copy_only=False)
        with np.errstate(invalid="ignore"):
            try:
                built = shapely.from_wkb(others, on_invalid="ignore")
            except NotImplementedError:  # Curves within a collection, which shapely lacks.
                return
        yield shapes[~simple], shapely.get_num_coordinates(built), shapely.get_coordinates(built)


def _codes(wkb: pa.Array) -> NDArray[np.uint32]:
    data, ends = byte_ends(wkb)
    whole = np.diff(ends) >= _SHORTEST
    starts = ends[:-1][whole]
    order, words = data[starts], _words(data)[starts + 1]
    # ISO WKB adds thousands to the code for Z and M, where PostGIS sets flags.
    code = (np.where(order == 1, words, words.byteswap()) & ~np.uint32(_EWKB_FLAGS)) % 1000
    codes = np.zeros(len(wkb), np.uint32)
    codes[whole] = np.where((order <= 1) & (code < len(_NAMES)), code, 0)
    return codes


def _words(data: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """The little-endian word that starts at each byte."""
    return np.ndarray(max(len(data) - 3, 0), "<u4", data, strides=1)
