"""A dataset's geometries, as shapes and paths to draw, and as one point for each shape."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import shapely

from data_package.dataset import Dataset
from data_package.maps.projection import Paths, lon_lat
from table_io import shapes_of

DECIMALS = 6
"""The decimal places of a degree that are kept, which is about ten centimetres."""
MAX_ROWS = 1_048_575
MAX_BYTES = 192 * 2**20
"""A map is drawn in memory, so a dataset beyond either limit is drawn from a sample of its rows."""


@dataclass(frozen=True)
class Features:
    """The shapes to draw from one geometry column of a dataset."""

    dataset: Dataset
    column: str
    crs: str
    positions: pa.Array
    """The rows that are drawn."""

    @cached_property
    def shapes(self) -> np.ndarray:
        return shapes_of(self.dataset.rows.take(self.positions, [self.column])[0])

    @cached_property
    def paths(self) -> Paths:
        return Paths.of(self.shapes, self.crs)


def sample_of(dataset: Dataset, at_least: int = 1) -> tuple[int, pa.Array]:
    """Return the step between the rows that a map has room for, and the positions of those rows."""
    size = sum(batch.nbytes for batch in dataset.table.batches())
    step = math.ceil(max(at_least, dataset.row_count / MAX_ROWS, size / MAX_BYTES))
    return step, pa.array(np.arange(0, dataset.row_count, step))


def coordinates_of(shapes: np.ndarray, crs: str) -> dict[str, np.ndarray]:
    """Return the coordinates of one point on each shape, or NaN. A line gives its midpoint."""
    inside = shapes.copy()
    is_line = shapely.get_type_id(inside) == shapely.GeometryType.LINESTRING
    with np.errstate(invalid="ignore"):
        inside[is_line] = shapely.line_interpolate_point(inside[is_line], 0.5, normalized=True)
        inside[~is_line] = shapely.point_on_surface(inside[~is_line])
    found, rows = shapely.get_coordinates(inside, return_index=True)
    points = np.full((len(inside), 2), np.nan)
    points[rows] = found
    degrees = lon_lat(points, crs)
    if degrees is None:
        return dict(zip(("x", "y"), points.T, strict=True))
    return dict(zip(("longitude", "latitude"), degrees.round(DECIMALS).T, strict=True))


def features_in(datasets: Mapping[str, Dataset]) -> dict[str, Features]:
    """Return the main geometry column of each dataset that has one."""
    return {
        name: Features(dataset, geometry.column, geometry.crs, sample_of(dataset)[1])
        for name, dataset in datasets.items()
        if (geometry := dataset.description.geometry)
    }
