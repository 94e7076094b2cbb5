"""Draw geometries as a PNG map."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from data_package.maps.projection import Frame, Kind, Paths

INK = "#24557f"
PAPER = "#ffffff"
_FINE = 2  # Pillow draws jagged edges, so draw larger and then reduce
_BROAD = 6  # a pen this wide needs round ends and joints, or short lines become slivers


def plain_png(strokes: Paths, size: int) -> bytes:
    """In one ink, within `size` pixels each way."""
    inks = np.zeros(len(strokes.sizes), int)
    image = _drawn(strokes, inks, [INK], Frame.around(strokes), size * _FINE)
    return _png(image.convert("RGB").reduce(_FINE).quantize(method=Image.Quantize.FASTOCTREE))


def coloured_png(
    strokes: Paths, inks: np.ndarray, colours: Sequence[str], frame: Frame, size: int
) -> bytes:
    """Each stroke in turn, in the colour that its ink numbers. Show it smaller, to smooth it."""
    return _png(_drawn(strokes, inks, colours, frame, size))


def data_address(png: bytes) -> str:
    """The picture as an address that a page or Markdown can show with no request."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _drawn(
    strokes: Paths, inks: np.ndarray, colours: Sequence[str], frame: Frame, size: int
) -> Image.Image:
    width, height = np.round(frame.size / frame.size.max() * size).astype(int).tolist()
    paper = len(colours)
    image = Image.new("P", (width, height), paper)
    image.putpalette([part for colour in (*colours, PAPER) for part in ImageColor.getrgb(colour)])
    draw = ImageDraw.Draw(image)
    # The more there is to draw, the finer the pen.
    pen = math.ceil(size / np.clip(5 * math.sqrt(len(inks)), 130, 500))
    strokes = strokes.thinned(pen * frame.size.max() / size)
    flat = (frame.shares(strokes.points) * (width, height)).round().ravel().tolist()
    each = np.column_stack([2 * strokes.starts, 2 * strokes.sizes, strokes.kinds, inks])
    for start, length, kind, ink in each.tolist():
        stroke = flat[start : start + length]
        if length == 2:
            draw.circle(stroke, pen * 0.9, fill=ink)
        elif kind == Kind.LINE:
            draw.line(stroke, fill=ink, width=pen)
            for at in range(0, length, 2) if pen >= _BROAD else ():
                draw.circle(stroke[at : at + 2], pen / 2, fill=ink)
        else:
            # An outline parts neighbours of one colour, but would blot out a small polygon.
            outline = paper if max(stroke[::2]) - min(stroke[::2]) > 3 * pen else None
            draw.polygon(stroke, fill=ink if kind == Kind.SHELL else paper, outline=outline)
    return image


def _png(image: Image.Image) -> bytes:
    picture = io.BytesIO()
    image.save(picture, "PNG", compress_level=3)
    return picture.getvalue()
