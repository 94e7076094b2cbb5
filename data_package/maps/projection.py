"""Project geometries of any type and CRS onto a flat map with north up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np
import shapely

from table_io import LON_LAT, crs_name

METRES_PER_DEGREE = 111_320
_MAX_LATITUDE = 89.9  # Mercator's poles lie at infinity
_MARGIN = 0.05
_MIN_METRES = 200  # a lone point still gets some ground around it


class PathKind(IntEnum):
    POINT, LINE, SHELL, HOLE = range(4)


@dataclass(frozen=True)
class Paths:
    """Points, lines and polygon rings on a plane, stored as flat arrays.

    The plane is Mercator's, in degrees at the equator, or that of a CRS that is not tied to Earth.
    """

    points: np.ndarray
    sizes: np.ndarray
    """The number of points in each path."""
    kinds: np.ndarray
    geometry_indices: np.ndarray
    """The index of the geometry that each path came from."""
    on_earth: bool

    @classmethod
    def of(cls, geometries: np.ndarray, crs: str = LON_LAT) -> Self:
        """Project geometries into paths, leaving out coordinates that cannot be placed."""
        parts, geometry_indices = _parts(geometries)
        is_polygon = shapely.get_type_id(parts) == shapely.GeometryType.POLYGON
        rings, ring_of = shapely.get_rings(parts[is_polygon], return_index=True)
        others = parts[~is_polygon]
        kinds = np.r_[
            np.where(np.diff(ring_of, prepend=-1), PathKind.SHELL, PathKind.HOLE),
            np.where(shapely.get_dimensions(others), PathKind.LINE, PathKind.POINT),
        ]
        geometry_indices = np.r_[
            geometry_indices[is_polygon][ring_of], geometry_indices[~is_polygon]
        ]

        points, path_of = shapely.get_coordinates(np.r_[rings, others], return_index=True)
        degrees = lon_lat(points, crs)
        placed = np.isfinite(points if degrees is None else degrees).all(axis=1)
        points = points[placed] if degrees is None else _mercator(degrees[placed])
        sizes = np.bincount(path_of[placed], minlength=len(kinds))
        drawn = sizes > 0
        return cls(points, sizes[drawn], kinds[drawn], geometry_indices[drawn], degrees is not None)

    @property
    def starts(self) -> np.ndarray:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def take(self, indices: np.ndarray) -> Self:
        """Return the paths at these indices."""
        sizes = self.sizes[indices]
        shift = np.repeat(self.starts[indices] - (np.cumsum(sizes) - sizes), sizes)
        points = self.points[np.arange(len(shift)) + shift]
        kinds, geometry_indices = self.kinds[indices], self.geometry_indices[indices]
        return type(self)(points, sizes, kinds, geometry_indices, self.on_earth)

    def over(self, others: Sequence[Self]) -> Self:
        """Return the others' paths followed by these, so that these are drawn on top."""
        layers = [
            (each.points, each.sizes, each.kinds, each.geometry_indices) for each in (*others, self)
        ]
        points, sizes, kinds, geometry_indices = map(np.concatenate, zip(*layers, strict=True))
        return type(self)(points, sizes, kinds, geometry_indices, self.on_earth)

    def thinned(self, cell: float) -> Self:
        """Drop each point that is in the same grid cell as the one before it, except the ends."""
        x, y = np.diff(np.floor(self.points / cell), axis=0, prepend=np.nan).T
        kept, starts = (x != 0) | (y != 0), self.starts
        kept[starts] = kept[starts + self.sizes - 1] = True
        sizes = np.add.reduceat(kept, starts, dtype=int)
        return replace(self, points=self.points[kept], sizes=sizes)


@dataclass(frozen=True)
class Frame:
    """The part of the plane that a map shows."""

    corner: np.ndarray
    """The top left corner."""
    size: np.ndarray

    @classmethod
    def around(cls, paths: Paths) -> Self:
        """Return a frame around the paths, with a margin, and no narrower than half its length."""
        x, y = paths.points.T if len(paths.points) else np.zeros((2, 1))
        low, high = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
        least = _MIN_METRES / METRES_PER_DEGREE if paths.on_earth else 1
        longest = max(*(high - low), least)
        size = np.maximum(high - low, longest / 2) + 2 * _MARGIN * longest
        return cls((low + high) / 2 + size * (-0.5, 0.5), size)

    def fractions(self, points: np.ndarray) -> np.ndarray:
        """Return how far across and how far down the frame each point lies, from 0 to 1."""
        return np.asarray((points - self.corner) / (self.size * (1, -1)))


def lon_lat(points: np.ndarray, crs: str) -> np.ndarray | None:
    """Convert points to degrees, with NaN for any off the Earth. A local CRS gives None."""
    if crs_name(crs) != LON_LAT:
        import pyproj  # only now, since it is slow to load

        try:
            transformer = pyproj.Transformer.from_crs(crs, LON_LAT, always_xy=True)
        except pyproj.exceptions.ProjError:
            return None
        points = np.column_stack(transformer.transform(*points.T.tolist()))
    return np.where(np.abs(points) <= (360, 90), points, np.nan)


def northing(latitude: np.ndarray | float) -> np.ndarray:
    """Return the Mercator y of a latitude, in degrees at the equator."""
    return np.asarray(np.degrees(np.arcsinh(np.tan(np.radians(latitude)))))


def latitude(northing: float) -> float:
    """Return the latitude of a Mercator y."""
    return float(np.degrees(np.arctan(np.sinh(np.radians(northing)))))


def _mercator(degrees: np.ndarray) -> np.ndarray:
    x, y = degrees.T
    if len(x) and np.ptp(x) > 180 > np.ptp(x % 360):  # it straddles the date line
        x = x % 360
    return np.column_stack([x, northing(y.clip(-_MAX_LATITUDE, _MAX_LATITUDE))])


def _parts(geometries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split geometries into single points, lines and polygons, each with its geometry's index."""
    parts, geometry_indices = np.array(geometries, dtype=object), np.arange(len(geometries))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts, origins = shapely.get_parts(parts, return_index=True)
        geometry_indices = geometry_indices[origins]
    return parts, geometry_indices
