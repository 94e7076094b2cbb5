import io

import numpy as np
import pytest
import shapely
from PIL import Image, ImageColor

from data_package.maps.png import DEFAULT_COLOUR, plain_png
from data_package.maps.projection import Paths


def pixels_of(geometries):
    png = plain_png(Paths.of(geometries), 400)
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


@pytest.mark.parametrize(
    "wkt",
    [
        "POINT (-77 39)",
        "LINESTRING Z (0 0 0, 0 1 0)",
        "MULTIPOLYGON (((0 0, 4 0, 4 4, 0 0), (2 1, 3 1, 3 2, 2 1)))",
        "GEOMETRYCOLLECTION (MULTIPOINT (0 0, 1 1), POLYGON EMPTY)",
        "POLYGON ((-180 -90, 180 -90, 0 -60, -180 -90))",
    ],
)
def test_any_geometry_is_drawn(wkt):
    pixels = pixels_of(shapely.from_wkt([None, "POINT EMPTY", wkt]))
    assert max(pixels.shape) <= 400
    assert (np.abs(pixels - ImageColor.getrgb(DEFAULT_COLOUR)) < 12).all(axis=2).any()


def test_nothing_to_draw_gives_a_blank():
    assert (pixels_of(np.array([])) > 250).all()
