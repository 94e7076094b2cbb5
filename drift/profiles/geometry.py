"""Reduce sampled shapes to the centres and the typical size that a snapshot keeps."""

import numpy as np
import pyarrow as pa

from drift.snapshot import Floats
from table_io import shapes_of


def boxes(wkb: pa.Array) -> Floats:
    """Return each shape's bounding box, or NaN where there is no shape."""
    import shapely  # Slow to import, and most tables have no geometry.

    if not pa.types.is_large_binary(wkb.type):
        return np.full((len(wkb), 4), np.nan)
    bounds: Floats = shapely.bounds(shapes_of(wkb))
    return np.where(np.isfinite(bounds), bounds, np.nan)


def centres_and_size(boxes: Floats) -> tuple[Floats, float]:
    """Return the centre of each box, and the median diagonal."""
    low, high = boxes[:, :2], boxes[:, 2:]
    diagonals = np.hypot(*(high - low).T)
    known = diagonals[np.isfinite(diagonals)]
    return (low + high) / 2, float(np.median(known)) if len(known) else 0.0
