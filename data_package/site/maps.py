"""The map that the manifest chooses: as a picture, and as the numbers that the script draws."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import shapely

from data_package.dataset import Dataset
from data_package.maps.annotations import MapAnnotations
from data_package.maps.png import INK, coloured_png, data_address
from data_package.maps.projection import METRES_PER_DEGREE, Frame, Kind, Paths
from data_package.site.features import Features
from data_package.site.legend import Class, Legend, legend_of, meanings
from data_package.site.listing import UNNAMED, labels_of
from data_package.site.map_data import MapData

CONTEXT = "#c3c9d0"
PIXELS = 1400
"""About twice the size at which the picture is shown."""
SPARSE = 100
"""Up to this many rows, the picture has room for names."""
MAX_CONTEXT_ROWS = 20_000
"""A larger dataset would bury the map that it lies under."""
MAX_CELLS = 3_000_000
"""Rows times shown columns. A browser could not open a longer listing."""
MAX_POINTS = 500_000
"""About 3 MB. Shapes with more are thinned, though never so that it shows in the picture."""
_GRID = 2**22
"""The script's coordinates are whole numbers, up to about this one."""
_FINEST = 0.25 / METRES_PER_DEGREE


@dataclass(frozen=True)
class Map:
    mapped: MapData
    legend: Legend
    context: tuple[Dataset, ...]
    """The package's other datasets with geometry, which are drawn faintly underneath."""
    frame: Frame
    strokes: Paths
    """In the order of drawing. Those of the context have the owner -1."""
    inks: np.ndarray
    """Each stroke's class. The one after the last is the context's."""

    @classmethod
    def of(cls, mapped: MapData, features: Mapping[str, Features]) -> Self:
        rows = len(mapped.feature_of_row)
        one_colour = Legend((Class("", INK),), np.zeros(rows, int))
        legend = legend_of(mapped.colour) if mapped.colour else one_colour
        faint = len(legend.classes)
        # A feature with several rows takes their lowest class, and one with none is context.
        ink_of_feature = np.full(len(mapped.features.shapes) + 1, faint)
        np.minimum.at(ink_of_feature, mapped.feature_of_row, legend.class_of_row)
        own = mapped.features.strokes
        with np.errstate(invalid="ignore"):
            areas = shapely.area(mapped.features.shapes)[own.owners]
        # Small polygons lie on large ones, and low classes on high ones.
        own = own.take(np.lexsort((-ink_of_feature[own.owners], -areas)))
        context = [
            other
            for other in features.values()
            if other is not mapped.features
            and 0 < len(other.shapes) <= MAX_CONTEXT_ROWS
            and own.on_earth
            and other.strokes.on_earth
        ]
        strokes = own.over([_as_context(other.strokes) for other in context])
        datasets, inks = tuple(other.dataset for other in context), ink_of_feature[strokes.owners]
        return cls(mapped, legend, datasets, Frame.around(own), strokes, inks)

    @property
    def colours(self) -> list[str]:
        return [*(each.colour for each in self.legend.classes), CONTEXT]

    @property
    def is_searchable(self) -> bool:
        return 0 < len(self.mapped.feature_of_row) * (1 + len(self.mapped.shown)) <= MAX_CELLS

    @property
    def unplaced(self) -> int:
        """How many rows have no shape to draw."""
        drawn = self.mapped.features.strokes.owners
        return int(np.isin(self.mapped.feature_of_row, drawn, invert=True).sum())

    @property
    def shares_features(self) -> bool:
        features = self.mapped.feature_of_row
        return bool(np.bincount(features[features >= 0]).max(initial=0) > 1)

    @cached_property
    def picture(self) -> str:
        return data_address(coloured_png(self.strokes, self.inks, self.colours, self.frame, PIXELS))

    @cached_property
    def bearings(self) -> MapAnnotations:
        return MapAnnotations.of(self.frame, self.strokes.on_earth, self._named())

    def for_script(self, order: np.ndarray) -> dict[str, Any]:
        """`order` is that of the listing. Each point is given as its step from the one before."""
        strokes, longest = self.strokes, float(self.frame.size.max())
        unit = max(longest / _GRID, _FINEST if strokes.on_earth else 0)
        cell = unit
        while len(strokes.points) > MAX_POINTS and cell < longest / PIXELS / 2:
            strokes = strokes.thinned(cell := 2 * cell)
        size = self.frame.size / unit
        points = (self.frame.shares(strokes.points) * size).round().astype(np.int64)
        return {
            "size": size.round().tolist(),
            "corner": self.frame.corner.round(9).tolist(),
            "unit": unit,
            "metresPerDegree": METRES_PER_DEGREE if strokes.on_earth else None,
            "colours": self.colours,
            "columns": [
                {"label": c.label or c.name, "unit": c.unit, "meanings": meanings(c)}
                for c in (each.column for each in self.mapped.shown)
            ],
            "unnamed": UNNAMED,
            "featureOfRow": self.mapped.feature_of_row[order].tolist(),
            "inkOfRow": self.legend.class_of_row[order].tolist(),
            "sizes": strokes.sizes.tolist(),
            "kinds": strokes.kinds.tolist(),
            "features": strokes.owners.tolist(),
            "inks": self.inks.tolist(),
            "steps": np.diff(points, axis=0, prepend=0).ravel().tolist(),
        }

    def _named(self) -> Iterator[tuple[np.ndarray, str]]:
        """A point for each label, those with the most rows first."""
        if len(self.mapped.feature_of_row) > SPARSE or not self.mapped.label:
            return
        labels, label_of_row = labels_of(self.mapped)
        strokes = self.mapped.features.strokes
        for label in np.argsort(-np.bincount(label_of_row), kind="stable"):
            features = self.mapped.feature_of_row[label_of_row == label]
            found = np.flatnonzero(np.isin(strokes.owners, features))
            if len(found) and labels[label] != UNNAMED:
                middle = strokes.take(found[[len(found) // 2]])
                yield middle.points.mean(axis=0), labels[label]


def _as_context(strokes: Paths) -> Paths:
    """Polygons become outlines, and nothing can be tapped."""
    kinds = np.minimum(strokes.kinds, Kind.LINE)
    return replace(strokes, kinds=kinds, owners=np.full(len(kinds), -1))
