"""The manifest's map, as a picture and as data for the script of the map page."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
import shapely

from data_package.cell_text import distinct_texts
from data_package.dataset import Dataset
from data_package.joined import JoinedColumn, joined_columns, reachable, referenced_rows
from data_package.manifest import MapSettings
from data_package.maps.annotations import MapAnnotations
from data_package.maps.features import Features, sample_of
from data_package.maps.legend import Legend, LegendClass, legend_of
from data_package.maps.png import DEFAULT_COLOUR, coloured_png, data_url
from data_package.maps.projection import METRES_PER_DEGREE, Frame, PathKind, Paths

UNNAMED = "(no name)"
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
    """The mapped dataset, joined with its label, its colour and its geometries."""

    dataset: Dataset
    label: JoinedColumn | None
    """The manifest's label column, or else the first column of the key."""
    colour: JoinedColumn | None
    shown: tuple[JoinedColumn, ...]
    """The columns that a row shows under its label: the colour first, and the key last."""
    listed: tuple[JoinedColumn, ...]
    """The shown columns, then those that explain them: parts of a sum, and recorded values."""
    joined: tuple[JoinedColumn, ...]
    """The label, all of the dataset's own columns, and the others that are shown."""
    features: Features
    feature_of_row: np.ndarray
    """Each row's index in `features`, or -1 if it has no geometry."""
    other_features: tuple[Features, ...]
    step: int
    """The map has one row in this many, which is 1 unless the dataset is too large."""

    @classmethod
    def of(
        cls,
        settings: MapSettings,
        datasets: Mapping[str, Dataset],
        features: Mapping[str, Features],
    ) -> Self | None:
        """Join the mapped dataset to its geometry. Returns None if no joined dataset has any."""
        dataset = datasets[settings.dataset]
        located = (features.get(each.name) for each in reachable(dataset, datasets))
        if not (drawn := next(filter(None, located), None)):
            return None
        # The rows may refer to no more shapes than there is room for.
        room = len(drawn.positions)
        is_sampled = room < drawn.dataset.row_count
        step, own_rows = sample_of(dataset, -(-dataset.row_count // room) if is_sampled else 1)
        key, own = dataset.description.key, dataset.rows.schema.names
        rows = dataset.rows.take(own_rows)
        referenced = list(referenced_rows(dataset, rows, datasets))
        positions = next((at for each, at in referenced if each is drawn.dataset), own_rows)
        others_drawn = tuple(each for each in features.values() if each is not drawn)
        if (is_sampled or step > 1) and not positions.equals(drawn.positions):
            drawn = replace(drawn, positions=positions.drop_null().unique())
        label = settings.label or next(iter(key), "")
        others = [name for name in settings.show or own if name not in key]
        shown = [name for name in (settings.colour, *others, *key) if name != label]
        recorded = (settings.assumed.get(name or "") for name in shown)
        listed = [*shown, *settings.parts, *recorded]
        columns = joined_columns(dataset, rows, referenced, [label, *own, *listed])

        def named(*names: str | None) -> tuple[JoinedColumn, ...]:
            return tuple(columns[name] for name in dict.fromkeys(names) if name in columns)

        return cls(
            dataset=dataset,
            label=columns.get(label),
            colour=columns.get(settings.colour or ""),
            shown=named(*shown),
            listed=named(*listed),
            joined=named(label, *own, *shown),
            features=drawn,
            feature_of_row=pc.index_in(positions, drawn.positions).fill_null(-1).to_numpy(),
            other_features=others_drawn,
            step=step,
        )

    @cached_property
    def labels(self) -> tuple[list[str], np.ndarray]:
        """The distinct labels, and each row's index among them."""
        if self.label:
            return distinct_texts(self.label.values, UNNAMED, exact=True)
        rows = np.arange(len(self.feature_of_row))
        return [f"Row {n + 1}" for n in rows], rows

    @cached_property
    def legend(self) -> Legend:
        if self.colour:
            return legend_of(self.colour)
        return Legend((LegendClass("", DEFAULT_COLOUR),), np.zeros(len(self.feature_of_row), int))

    @cached_property
    def context(self) -> list[Features]:
        """The geometries of the package's other datasets, which are drawn faintly underneath."""
        small = (
            each for each in self.other_features if 0 < each.dataset.row_count <= MAX_CONTEXT_ROWS
        )
        return [each for each in small if self.features.paths.on_earth and each.paths.on_earth]

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(self.features.paths)

    @cached_property
    def paths(self) -> Paths:
        """The paths in drawing order. Those of the context have the geometry index -1."""
        own = self.features.paths
        with np.errstate(invalid="ignore"):
            areas = shapely.area(self.features.shapes)[own.geometry_indices]
        # Small polygons lie on large ones, and low classes on high ones.
        own = own.take(np.lexsort((-self._colour_indices(own), -areas)))
        return own.over([_as_context(other.paths) for other in self.context])

    def _colour_indices(self, paths: Paths) -> np.ndarray:
        """Return each path's index in `colours`, whose last entry is for the context."""
        # A feature with several rows takes their lowest class, and one with none is context.
        class_of_feature = np.full(len(self.features.shapes) + 1, len(self.legend.classes))
        np.minimum.at(class_of_feature, self.feature_of_row, self.legend.class_of_row)
        return np.asarray(class_of_feature[paths.geometry_indices])

    @property
    def colours(self) -> list[str]:
        return [*(each.colour for each in self.legend.classes), CONTEXT_COLOUR]

    @property
    def is_searchable(self) -> bool:
        return self.step == 1 and 0 < len(self.feature_of_row) * (1 + len(self.listed)) <= MAX_CELLS

    @property
    def unplaced(self) -> int:
        """How many rows have no shape to draw."""
        drawn = self.features.paths.geometry_indices
        return int(np.isin(self.feature_of_row, drawn, invert=True).sum())

    @property
    def shares_features(self) -> bool:
        """Whether any geometry belongs to more than one row."""
        features = self.feature_of_row
        return bool(np.bincount(features[features >= 0]).max(initial=0) > 1)

    def picture(self, size: int = PIXELS) -> str:
        """Return the map as a PNG in a data URL."""
        colour_indices = self._colour_indices(self.paths)
        return data_url(coloured_png(self.paths, colour_indices, self.colours, self.frame, size))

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
            "unnamed": UNNAMED,
            "featureOfRow": self.feature_of_row[order].tolist(),
            "classOfRow": self.legend.class_of_row[order].tolist(),
            "sizes": paths.sizes.tolist(),
            "kinds": paths.kinds.tolist(),
            "features": paths.geometry_indices.tolist(),
            "colourIndices": self._colour_indices(paths).tolist(),
            "steps": np.diff(points, axis=0, prepend=0).ravel().tolist(),
        }

    def _label_points(self) -> Iterator[tuple[np.ndarray, str]]:
        """Yield a point for each label, those with the most rows first."""
        if len(self.feature_of_row) > MAX_ROWS_WITH_NAMES or not self.label:
            return
        labels, label_of_row = self.labels
        paths = self.features.paths
        for label in np.argsort(-np.bincount(label_of_row), kind="stable"):
            features = self.feature_of_row[label_of_row == label]
            found = np.flatnonzero(np.isin(paths.geometry_indices, features))
            if len(found) and labels[label] != UNNAMED:
                middle = paths.take(found[[len(found) // 2]])
                yield middle.points.mean(axis=0), labels[label]


def _as_context(paths: Paths) -> Paths:
    """Return the paths as background: polygons become outlines, and none can be tapped."""
    kinds = np.minimum(paths.kinds, PathKind.LINE)
    return replace(paths, kinds=kinds, geometry_indices=np.full(len(kinds), -1))
