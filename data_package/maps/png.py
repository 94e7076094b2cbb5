"""Draw geometries as a PNG map."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from data_package.maps.projection import Frame, PathKind, Paths

DEFAULT_COLOUR = "#24557f"
BACKGROUND = "#ffffff"
_SUPERSAMPLING = 2  # Pillow draws jagged edges, so draw larger and then reduce
_ROUND_JOIN_WIDTH = 6  # a line this wide needs round ends and joints, or short lines become slivers


def plain_png(paths: Paths, size: int) -> bytes:
    """Draw the paths in one colour, within `size` pixels each way."""
    colour_indices = np.zeros(len(paths.sizes), int)
    image = _draw(
        paths, colour_indices, [DEFAULT_COLOUR], Frame.around(paths), size * _SUPERSAMPLING
    )
    return _png(
        image.convert("RGB").reduce(_SUPERSAMPLING).quantize(method=Image.Quantize.FASTOCTREE)
    )


def coloured_png(
    paths: Paths, colour_indices: np.ndarray, colours: Sequence[str], frame: Frame, size: int
) -> bytes:
    """Draw the paths in order, each in its own colour. Show the result scaled down to smooth it."""
    return _png(_draw(paths, colour_indices, colours, frame, size))


def swatch_png(colour: str) -> bytes:
    """Draw a small block of one colour, for a legend."""
    return _png(Image.new("RGB", (24, 12), colour))


def data_url(png: bytes) -> str:
    """Return a PNG as a data URL, which a page or Markdown can show with no request."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _draw(
    paths: Paths, colour_indices: np.ndarray, colours: Sequence[str], frame: Frame, size: int
) -> Image.Image:
    width, height = np.round(frame.size / frame.size.max() * size).astype(int).tolist()
    background = len(colours)
    image = Image.new("P", (width, height), background)
    image.putpalette(
        [part for colour in (*colours, BACKGROUND) for part in ImageColor.getrgb(colour)]
    )
    draw = ImageDraw.Draw(image)
    # The more there is to draw, the thinner the lines.
    line_width = math.ceil(size / np.clip(5 * math.sqrt(len(colour_indices)), 130, 500))
    paths = paths.thinned(line_width * frame.size.max() / size)
    flat = (frame.fractions(paths.points) * (width, height)).round().ravel().tolist()
    path_table = np.column_stack([2 * paths.starts, 2 * paths.sizes, paths.kinds, colour_indices])
    for start, length, kind, colour_index in path_table.tolist():
        path = flat[start : start + length]
        if length == 2:
            draw.circle(path, line_width * 0.9, fill=colour_index)
        elif kind == PathKind.LINE:
            draw.line(path, fill=colour_index, width=line_width)
            for at in range(0, length, 2) if line_width >= _ROUND_JOIN_WIDTH else ():
                draw.circle(path[at : at + 2], line_width / 2, fill=colour_index)
        else:
            # An outline separates neighbours of one colour, but would blot out a small polygon.
            outline = background if max(path[::2]) - min(path[::2]) > 3 * line_width else None
            draw.polygon(
                path, fill=colour_index if kind == PathKind.SHELL else background, outline=outline
            )
    return image


def _png(image: Image.Image) -> bytes:
    picture = io.BytesIO()
    image.save(picture, "PNG", compress_level=3)
    return picture.getvalue()
