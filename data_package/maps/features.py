"""Where a dataset's rows lie."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from data_package.dataset import Dataset
from data_package.maps.projection import Paths, lon_lat
from table_io import shapes_of

DECIMALS = 6
"""Of a degree: about ten centimetres."""


@dataclass(frozen=True)
class Features:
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
        """One point on each row's shape, or NaN. A line gives its middle."""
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
    """Of each dataset that has geometry."""
    return {
        name: Features(dataset, geometry.column, geometry.crs)
        for name, dataset in datasets.items()
        if (geometry := dataset.description.geometry)
    }
