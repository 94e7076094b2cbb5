"""The manifest's map, as a picture and as data for the script of the map page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from data_package.dataset import Dataset
from data_package.maps.annotations import MapAnnotations
from data_package.maps.features import Features
from data_package.maps.legend import Legend, LegendClass, legend_of, meanings
from data_package.maps.map_data import UNNAMED, MapData, labels_of
from data_package.maps.png import DEFAULT_COLOUR, coloured_png, data_url
from data_package.maps.projection import METRES_PER_DEGREE, Frame, PathKind, Paths

CONTEXT_COLOUR = "#c3c9d0"
PIXELS = 1400
"""The picture's size, which is about twice that at which it is shown."""
MAX_ROWS_WITH_NAMES = 100
"""Up to this many rows, the picture has room for names."""
MAX_CONTEXT_ROWS = 20_000
"""A larger dataset would bury the map that it lies under."""
MAX_CELLS = 3_000_000
"""The limit on rows times shown columns. A browser could not open a longer listing."""
MAX_POINTS = 500_000
"""The script gets about this many points, or 3 MB. More are thinned, though never visibly."""
_GRID = 2**22
"""The script's coordinates are whole numbers, up to about this one."""
_MIN_UNIT = 0.25 / METRES_PER_DEGREE


@dataclass(frozen=True)
class Map:
    """The paths of a map, with their colours and the legend."""

    map_data: MapData
    legend: Legend
    context: tuple[Dataset, ...]
    """The package's other datasets with geometry, which are drawn faintly underneath."""
    frame: Frame
    paths: Paths
    """The paths in drawing order. Those of the context have the geometry index -1."""
    colour_indices: np.ndarray
    """Each path's index in `colours`, whose last entry is for the context."""

    @classmethod
    def of(cls, map_data: MapData, features: Mapping[str, Features]) -> Self:
        rows = len(map_data.feature_of_row)
        one_colour = Legend((LegendClass("", DEFAULT_COLOUR),), np.zeros(rows, int))
        legend = legend_of(map_data.colour) if map_data.colour else one_colour
        context_class = len(legend.classes)
        # A feature with several rows takes their lowest class, and one with none is context.
        class_of_feature = np.full(len(map_data.features.shapes) + 1, context_class)
        np.minimum.at(class_of_feature, map_data.feature_of_row, legend.class_of_row)
        own = map_data.features.paths
        with np.errstate(invalid="ignore"):
            areas = shapely.area(map_data.features.shapes)[own.geometry_indices]
        # Small polygons lie on large ones, and low classes on high ones.
        own = own.take(np.lexsort((-class_of_feature[own.geometry_indices], -areas)))
        context = [
            other
            for other in features.values()
            if other is not map_data.features
            and 0 < len(other.shapes) <= MAX_CONTEXT_ROWS
            and own.on_earth
            and other.paths.on_earth
        ]
        paths = own.over([_as_context(other.paths) for other in context])
        datasets, colour_indices = (
            tuple(other.dataset for other in context),
            class_of_feature[paths.geometry_indices],
        )
        return cls(map_data, legend, datasets, Frame.around(own), paths, colour_indices)

    @property
    def colours(self) -> list[str]:
        return [*(each.colour for each in self.legend.classes), CONTEXT_COLOUR]

    @property
    def is_searchable(self) -> bool:
        return 0 < len(self.map_data.feature_of_row) * (1 + len(self.map_data.shown)) <= MAX_CELLS

    @property
    def unplaced(self) -> int:
        """How many rows have no shape to draw."""
        drawn = self.map_data.features.paths.geometry_indices
        return int(np.isin(self.map_data.feature_of_row, drawn, invert=True).sum())

    @property
    def shares_features(self) -> bool:
        """Whether any geometry belongs to more than one row."""
        features = self.map_data.feature_of_row
        return bool(np.bincount(features[features >= 0]).max(initial=0) > 1)

    @cached_property
    def picture(self) -> str:
        """The map as a PNG in a data URL."""
        return data_url(
            coloured_png(self.paths, self.colour_indices, self.colours, self.frame, PIXELS)
        )

    @cached_property
    def annotations(self) -> MapAnnotations:
        return MapAnnotations.of(self.frame, self.paths.on_earth, self._label_points())

    def for_script(self, order: np.ndarray) -> dict[str, Any]:
        """Return the data for the page's script, with rows in the listing's `order`.

        Each point is given as its offset from the one before, which makes the page smaller.
        """
        paths, longest = self.paths, float(self.frame.size.max())
        unit = max(longest / _GRID, _MIN_UNIT if paths.on_earth else 0)
        cell = unit
        while len(paths.points) > MAX_POINTS and cell < longest / PIXELS / 2:
            paths = paths.thinned(cell := 2 * cell)
        size = self.frame.size / unit
        points = (self.frame.fractions(paths.points) * size).round().astype(np.int64)
        return {
            "size": size.round().tolist(),
            "corner": self.frame.corner.round(9).tolist(),
            "unit": unit,
            "metresPerDegree": METRES_PER_DEGREE if paths.on_earth else None,
            "colours": self.colours,
            "columns": [
                {"label": c.label or c.name, "unit": c.unit, "meanings": meanings(c)}
                for c in (each.column for each in self.map_data.shown)
            ],
            "unnamed": UNNAMED,
            "featureOfRow": self.map_data.feature_of_row[order].tolist(),
            "inkOfRow": self.legend.class_of_row[order].tolist(),
            "sizes": paths.sizes.tolist(),
            "kinds": paths.kinds.tolist(),
            "features": paths.geometry_indices.tolist(),
            "inks": self.colour_indices.tolist(),
            "steps": np.diff(points, axis=0, prepend=0).ravel().tolist(),
        }

    def _label_points(self) -> Iterator[tuple[np.ndarray, str]]:
        """Yield a point for each label, those with the most rows first."""
        if len(self.map_data.feature_of_row) > MAX_ROWS_WITH_NAMES or not self.map_data.label:
            return
        labels, label_of_row = labels_of(self.map_data)
        paths = self.map_data.features.paths
        for label in np.argsort(-np.bincount(label_of_row), kind="stable"):
            features = self.map_data.feature_of_row[label_of_row == label]
            found = np.flatnonzero(np.isin(paths.geometry_indices, features))
            if len(found) and labels[label] != UNNAMED:
                middle = paths.take(found[[len(found) // 2]])
                yield middle.points.mean(axis=0), labels[label]


def _as_context(paths: Paths) -> Paths:
    """Return the paths as background: polygons become outlines, and none can be tapped."""
    kinds = np.minimum(paths.kinds, PathKind.LINE)
    return replace(paths, kinds=kinds, geometry_indices=np.full(len(kinds), -1))
