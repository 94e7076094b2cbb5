"""A dataset's geometries, as shapes, as paths to draw and as one point for each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from data_package.dataset import Dataset
from data_package.maps.projection import Paths, lon_lat
from table_io import shapes_of

DECIMALS = 6
"""The decimal places of a degree that are kept, which is about ten centimetres."""


@dataclass(frozen=True)
class Features:
    """One geometry column of a dataset."""

    dataset: Dataset
    column: str
    crs: str

    @cached_property
    def shapes(self) -> np.ndarray:
        return shapes_of(self.dataset.rows[self.column])

    @cached_property
    def paths(self) -> Paths:
        return Paths.of(self.shapes, self.crs)

    @cached_property
    def coordinates(self) -> dict[str, np.ndarray]:
        """The coordinates of one point on each row's shape, or NaN. A line gives its midpoint."""
        inside = self.shapes.copy()
        is_line = shapely.get_type_id(inside) == shapely.GeometryType.LINESTRING
        with np.errstate(invalid="ignore"):
            inside[is_line] = shapely.line_interpolate_point(inside[is_line], 0.5, normalized=True)
            inside[~is_line] = shapely.point_on_surface(inside[~is_line])
        found, rows = shapely.get_coordinates(inside, return_index=True)
        points = np.full((len(inside), 2), np.nan)
        points[rows] = found
        degrees = lon_lat(points, self.crs)
        if degrees is None:
            return dict(zip(("x", "y"), points.T, strict=True))
        return dict(zip(("longitude", "latitude"), degrees.round(DECIMALS).T, strict=True))


def features_in(datasets: Mapping[str, Dataset]) -> dict[str, Features]:
    """Return the main geometry column of each dataset that has one."""
    return {
        name: Features(dataset, geometry.column, geometry.crs)
        for name, dataset in datasets.items()
        if (geometry := dataset.description.geometry)
    }
