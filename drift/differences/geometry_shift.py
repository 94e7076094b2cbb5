"""Detect that a geometry column's CRS changed, or that its shapes moved."""

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import ColumnPair
from drift.differences.examples import number
from drift.snapshot import Floats
from drift.thresholds import Thresholds

CORRECTION_METRES = 25
"""A shape that moved less was surveyed again, rounded, or put on another datum."""
CORRECTION_OF_SIZE = 0.1
"""A move by less than this share of a typical shape's size is ignored, as after simplifying."""
_METRES_A_DEGREE = 111_000


def geometry_shift(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    old, new = pair.old, pair.new
    if old.crs != new.crs:
        crs = f"the CRS went from {old.crs or 'unknown'} to {new.crs or 'unknown'}"
        return ValueShift(new.name, "crs", crs)
    if not (old.packed_places and new.packed_places):
        return None
    tolerance = least_move(old.centres, old.shape_size)
    was, now = old.centres[pair.alignment.before], new.centres[pair.alignment.after]
    distances = np.hypot(*(now - was).T)
    moved, placed = np.flatnonzero(distances > tolerance), int(np.isfinite(distances).sum())
    if thresholds.have_moved(len(moved), placed) and not thresholds.series:
        example = f"one from {_point(was[moved[0]])} to {_point(now[moved[0]])}"
        detail = f"{len(moved) / placed:.0%} of its shapes moved, {example}"
        return ValueShift(new.name, "moved", detail)
    # Where rows cannot be paired, most of each side must lie clear of the other.
    (low, middle, high), (new_low, new_middle, new_high) = (
        np.nanquantile(column.centres, [0.05, 0.5, 0.95], axis=0) for column in (old, new)
    )
    reach = np.maximum(high - low, tolerance) / 2 if old.filled > 1 else tolerance
    if ((new_low > high + reach) | (new_high < low - reach)).any():
        detail = f"its shapes lay around {_point(middle)}, now around {_point(new_middle)}"
        return ValueShift(new.name, "moved", detail)
    return None


def least_move(coordinates: Floats, shape_size: float) -> float:
    """Return the distance from which a shape has moved, in the coordinates' own unit."""
    metre = 1 / _METRES_A_DEGREE if np.nanmax(np.abs(coordinates)) <= 360 else 1
    return max(CORRECTION_METRES * metre, CORRECTION_OF_SIZE * shape_size)


def _point(point: Floats) -> str:
    return f"({' '.join(map(number, point))})"
