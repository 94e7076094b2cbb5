"""Geometry types and coordinates, read straight from WKB values."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from table_io.buffers import bytes_and_offsets, from_numpy
from table_io.types import GEOMETRY_TYPES, Box

Indices = NDArray[np.int64]

_NAMES = ["unreadable", *GEOMETRY_TYPES]
_SHORTEST = 9  # byte order, type and a count of zero
_EWKB_FLAGS = 0xE0000000
_VERTEX = 16
_VERTICES_IN_A_ROW = 256
_HEADERS = {1: 5, 2: 9, 3: 13, 5: 18, 6: 22}
"""By type code, the bytes before the vertices of a flat shape that has one part and one ring."""


def geometry_types(wkb: pa.Array) -> pa.Array:
    """Return each value's type, such as `LineString`, ignoring Z and M. Nulls stay null."""
    nulls = wkb.is_null().to_numpy(zero_copy_only=False)
    return pa.array(_NAMES).take(pa.array(_codes(wkb), mask=nulls))


def shapes_of(wkb: pa.Array | pa.ChunkedArray) -> NDArray[np.object_]:
    """Return shapely geometries, with None for a null, a damaged value or a curve."""
    import shapely  # Slow to import, and most tables have no geometry.

    wkb = wkb.combine_chunks() if isinstance(wkb, pa.ChunkedArray) else wkb
    values, codes = wkb.to_numpy(zero_copy_only=False), _codes(wkb)
    values[codes == 0] = None  # shapely refuses a whole array for one curve.
    with np.errstate(invalid="ignore"):
        shapes: NDArray[np.object_] = shapely.from_wkb(values, on_invalid="ignore")
    for row in np.flatnonzero(codes == _NAMES.index("GeometryCollection")):
        try:
            shapely.get_coordinates(shapes[row])
        except (NotImplementedError, shapely.GEOSException):
            shapes[row] = None
    return shapes


def vertices_outside(
    wkb: pa.Array, box: Box, types: Collection[str] = GEOMETRY_TYPES
) -> tuple[Indices, NDArray[np.float64]]:
    """Return the index of each shape of those types that leaves the box, and a vertex outside."""
    west, south, east, north = box
    found = [(np.empty(0, np.int64), np.empty((0, 2)))]
    for shapes, counts, vertices in _vertices(wkb, types):
        if not _is_inside(vertices, box):
            x, y = vertices.T  # NaN, as in an empty point, is nowhere outside.
            outside = np.flatnonzero((x < west) | (x > east) | (y < south) | (y > north))
            owners = np.repeat(shapes, counts)[outside]
            is_first = np.diff(owners, prepend=-1) > 0
            found.append((owners[is_first], vertices[outside[is_first]]))
    indices, strays = (np.concatenate(each) for each in zip(*found, strict=True))
    order = np.argsort(indices)
    return indices[order], strays[order]


def _is_inside(vertices: NDArray[np.float64], box: Box) -> bool:
    """Whether all vertices are in the box. They are reshaped, as NumPy reduces wide rows faster."""
    whole = len(vertices) - len(vertices) % _VERTICES_IN_A_ROW
    rows = vertices[:whole].reshape(-1, _VERTICES_IN_A_ROW, 2)
    ends = [rows.min(axis=0), rows.max(axis=0)] if whole else []
    extremes = np.concatenate([*ends, vertices[whole:]])
    return bool(((extremes >= box[:2]) & (extremes <= box[2:])).all())


def _vertices(
    wkb: pa.Array, types: Collection[str]
) -> Iterator[tuple[Indices, Indices, NDArray[np.float64]]]:
    """Yield the indices of some shapes, their numbers of vertices, and those vertices.

    Most shapes are a header and one run of vertices, which is copied out without building them.
    """
    data, ends = bytes_and_offsets(wkb)
    shapes = np.flatnonzero(np.diff(ends) >= _HEADERS[1] + _VERTEX)
    starts, stops = ends[shapes], ends[shapes + 1]
    for head, among in _group_by_header(data, starts):
        if _NAMES[_code(head)] not in types:
            continue
        others, header = shapes[among], _HEADERS.get(head >> 8 if head & 0xFF == 1 else 0)
        if header:
            first, last = starts[among] + header, stops[among]
            counts = _words(data, "<u4")[np.minimum(first, last) - 4].astype(np.int64)
            counts = np.ones_like(counts) if header == _HEADERS[1] else counts
            simple = first + _VERTEX * counts == last
            if simple.any():
                runs = _join_ranges(data, first[simple], last[simple])
                yield others[simple], counts[simple], runs.view("<f8").reshape(-1, 2)
            others = others[~simple]
        if len(others):
            yield others, *_built_vertices(wkb.take(from_numpy(others)))


def _join_ranges(data: NDArray[np.uint8], starts: Indices, stops: Indices) -> NDArray[np.uint8]:
    """Concatenate those byte ranges, by taking every other value of an array with the gaps."""
    edges = np.column_stack([starts, stops]).ravel()
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.large_binary(), len(edges) - 1, buffers)
    runs, ends = bytes_and_offsets(pieces.take(from_numpy(np.arange(0, len(edges), 2))))
    return runs[: ends[-1]]


def _built_vertices(wkb: pa.Array) -> tuple[Indices, NDArray[np.float64]]:
    import shapely

    built = shapes_of(wkb)
    return shapely.get_num_coordinates(built), shapely.get_coordinates(built)


def _codes(wkb: pa.Array) -> NDArray[np.uint8]:
    data, ends = bytes_and_offsets(wkb)
    whole = np.flatnonzero(np.diff(ends) >= _SHORTEST)
    codes = np.zeros(len(wkb), np.uint8)
    for head, among in _group_by_header(data, ends[whole]):
        codes[whole[among]] = _code(head)
    return codes


def _group_by_header(
    data: NDArray[np.uint8], starts: Indices
) -> Iterator[tuple[int, Indices | slice]]:
    """Yield each distinct byte order and type, as one number, with the values that have it."""
    heads = _words(data, "<u8")[starts] & np.uint64(2**40 - 1)
    if len(heads) and (heads == heads[0]).all():
        yield int(heads[0]), slice(None)
    elif len(heads):
        order = np.argsort(heads, kind="stable")
        for among in np.split(order, np.flatnonzero(np.diff(heads[order])) + 1):
            yield int(heads[among[0]]), among


def _code(head: int) -> int:
    """Return the type code without Z and M: ISO adds thousands for them, and PostGIS sets flags."""
    order, word = head & 0xFF, head >> 8
    word = word if order else int.from_bytes(word.to_bytes(4, "little"), "big")
    code = (word & ~_EWKB_FLAGS) % 1000
    return code if order <= 1 and code < len(_NAMES) else 0


def _words(data: NDArray[np.uint8], kind: str) -> NDArray[np.uint64]:
    """Return a view with the word that starts at each byte."""
    return np.ndarray(max(len(data) - np.dtype(kind).itemsize + 1, 0), kind, data, strides=1)
