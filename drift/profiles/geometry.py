"""Where sampled shapes lie, which is all that a snapshot keeps of them but their hashes."""

import numpy as np
import pyarrow as pa

from drift.snapshot import Floats
from table_io import shapes_of


def boxes(wkb: pa.Array) -> Floats:
    """For each shape its least x and y, then its greatest; NaN for none."""
    import shapely  # Slow to import, and most tables have no geometry.

    if not pa.types.is_large_binary(wkb.type):
        return np.full((len(wkb), 4), np.nan)
    bounds: Floats = shapely.bounds(shapes_of(wkb))
    return np.where(np.isfinite(bounds), bounds, np.nan)


def centres_and_size(boxes: Floats) -> tuple[Floats, float]:
    """The middle of each box, and the diagonal of a typical one."""
    low, high = boxes[:, :2], boxes[:, 2:]
    diagonals = np.hypot(*(high - low).T)
    known = diagonals[np.isfinite(diagonals)]
    return (low + high) / 2, float(np.median(known)) if len(known) else 0.0
