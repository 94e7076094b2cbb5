"""Where sampled shapes lie, which is all that a snapshot keeps of them but their hashes."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from drift.snapshot import Floats
from table_io.wkb import geometry_types


def boxes(wkb: pa.Array) -> Floats:
    """For each shape its least x and y, then its greatest; NaN for none."""
    import shapely  # Slow to import, and most tables have no geometry.

    if not pa.types.is_large_binary(wkb.type):
        return np.full((len(wkb), 4), np.nan)
    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkb(_readable(wkb), on_invalid="ignore")
    bounds: Floats = shapely.bounds(shapes)
    return np.where(np.isfinite(bounds), bounds, np.nan)


def centres_and_size(boxes: Floats) -> tuple[Floats, float]:
    """The middle of each box, and the diagonal of a typical one."""
    low, high = boxes[:, :2], boxes[:, 2:]
    diagonals = np.hypot(*(high - low).T)
    known = diagonals[np.isfinite(diagonals)]
    return (low + high) / 2, float(np.median(known)) if len(known) else 0.0


def _readable(wkb: pa.Array) -> NDArray[np.object_]:
    """Curves have no place here: shapely refuses a whole array for one of them."""
    values: NDArray[np.object_] = wkb.to_numpy(zero_copy_only=False)
    values[geometry_types(wkb).to_numpy(zero_copy_only=False) == "unreadable"] = None
    return values
