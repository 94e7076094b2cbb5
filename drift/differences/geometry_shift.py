"""Notice that a geometry column's shapes are somewhere else."""

import numpy as np

from drift.changes import ValueShift
from drift.differences.column_pair import ColumnPair
from drift.differences.examples import number
from drift.snapshot import Floats
from drift.thresholds import Thresholds

CORRECTION_METRES = 25
"""A shape that moved less was surveyed again, rounded, or put on another datum."""
CORRECTION_OF_SIZE = 0.1
"""So was one that moved by this share of a typical shape's size, as a simplified outline does."""
_METRES_A_DEGREE = 111_000


def displacement(pair: ColumnPair, thresholds: Thresholds) -> ValueShift | None:
    old, new = pair.old, pair.new
    if old.crs != new.crs:
        crs = f"the CRS went from {old.crs or 'unknown'} to {new.crs or 'unknown'}"
        return ValueShift(new.name, "crs", crs)
    if not (old.packed_places and new.packed_places):
        return None
    in_degrees = np.nanmax(np.abs(old.places)) <= 360
    metre = 1 / _METRES_A_DEGREE if in_degrees else 1
    slack = max(CORRECTION_METRES * metre, CORRECTION_OF_SIZE * old.shape_size)

    was, now = old.places[pair.alignment.before], new.places[pair.alignment.after]
    distances = np.hypot(*(now - was).T)
    moved, placed = np.flatnonzero(distances > slack), int(np.isfinite(distances).sum())
    if thresholds.have_moved(len(moved), placed) and not thresholds.series:
        example = f"one from {_place(was[moved[0]])} to {_place(now[moved[0]])}"
        return ValueShift(
            new.name, "moved", f"{len(moved) / placed:.0%} of its shapes moved, {example}"
        )
    # Where rows cannot be paired, most of each side must lie clear of the other.
    (low, middle, high), (new_low, new_middle, new_high) = (
        np.nanquantile(column.places, [0.05, 0.5, 0.95], axis=0) for column in (old, new)
    )
    reach = np.maximum(high - low, slack) / 2 if old.filled > 1 else slack
    if ((new_low > high + reach) | (new_high < low - reach)).any():
        detail = f"its shapes lay around {_place(middle)}, now around {_place(new_middle)}"
        return ValueShift(new.name, "moved", detail)
    return None


def _place(point: Floats) -> str:
    return f"({' '.join(map(number, point))})"
