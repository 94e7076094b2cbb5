"""Draw geometries as a small PNG map."""

import base64
import io
import itertools
import math
from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageDraw

INK = "#24557f"
PAPER = "#ffffff"
_FINE = 2  # Pillow draws jagged edges, so draw larger and then reduce
_BROAD = 6  # a pen this wide needs round ends and joints, or short streets become slivers
_FIRST_COLLECTION = shapely.GeometryType.MULTIPOINT


def map_png(geometries: np.ndarray, colours: Sequence[str] | None = None, size: int = 480) -> bytes:
    """Shapely geometries in longitude and latitude, north up, within `size` pixels each way.

    They are drawn in order, each in its colour. Polygons are drawn as outlines.
    """
    strokes, owners = _strokes(geometries)
    points, stroke_of = shapely.get_coordinates(strokes, return_index=True)
    on_earth = (np.abs(points) <= 360).all(axis=1)
    pixels, canvas = _project(points[on_earth], size * _FINE)
    stroke_of = stroke_of[on_earth]

    image = Image.new("RGB", canvas, PAPER)
    draw = ImageDraw.Draw(image)
    # The more there is to draw, the finer the pen.
    pen = math.ceil(size * _FINE / np.clip(5 * math.sqrt(len(strokes)), 130, 600))
    flat = pixels.ravel().tolist()
    starts = np.flatnonzero(np.diff(stroke_of, prepend=-1))
    spans = itertools.pairwise([*starts.tolist(), len(pixels)])
    for owner, (start, end) in zip(owners[stroke_of[starts]].tolist(), spans, strict=True):
        colour = INK if colours is None else colours[owner]
        stroke = flat[2 * start : 2 * end]
        if end - start == 1:
            draw.circle(stroke, pen, fill=colour)
            continue
        draw.line(stroke, fill=colour, width=pen)
        if pen >= _BROAD:
            for vertex in pixels[start:end].tolist():
                draw.circle(vertex, pen / 2, fill=colour)

    picture = io.BytesIO()
    image.reduce(_FINE).quantize(method=Image.Quantize.FASTOCTREE).save(picture, "PNG")
    return picture.getvalue()


def data_address(png: bytes) -> str:
    """The picture as an address that a page or Markdown can show with no request."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _strokes(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and lines alone, and the position of the geometry that each came from."""
    strokes, owners = np.array(geometries, dtype=object), np.arange(len(geometries))
    while True:
        kinds = shapely.get_type_id(strokes)
        polygons = kinds == shapely.GeometryType.POLYGON
        if not (polygons | (kinds >= _FIRST_COLLECTION)).any():
            return strokes, owners
        strokes[polygons] = shapely.boundary(strokes[polygons])
        strokes, origins = shapely.get_parts(strokes, return_index=True)
        owners = owners[origins]


def _project(points: np.ndarray, size: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Pixel positions, and a canvas that holds them and is no mere sliver."""
    if not len(points):
        return points, (size, size // 3)
    plane = points * (math.cos(math.radians(points[:, 1].mean())), -1)
    low, high = plane.min(axis=0), plane.max(axis=0)
    margin = size * 0.03
    scale = (size - 2 * margin) / max((high - low).max(), 1e-9)
    canvas = np.maximum((high - low) * scale + 2 * margin, size / 3).round()
    return (plane - (low + high) / 2) * scale + canvas / 2, (int(canvas[0]), int(canvas[1]))
