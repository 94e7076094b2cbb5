"""The dataset that the manifest maps, joined with its label, its colour and its features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from data_package.cell_text import distinct_texts
from data_package.dataset import Dataset
from data_package.joined import JoinedColumn, joined_columns, joined_datasets
from data_package.manifest import MapSettings
from data_package.maps.features import Features

UNNAMED = "(no name)"


@dataclass(frozen=True)
class MapData:
    """The columns and geometries that a map shows for each row of its dataset."""

    dataset: Dataset
    label: JoinedColumn | None
    """The manifest's label column, or else the first column of the key."""
    colour: JoinedColumn | None
    shown: tuple[JoinedColumn, ...]
    """The columns that a row shows under its label: the colour first, and the key last."""
    joined: tuple[JoinedColumn, ...]
    """The label, all of the dataset's own columns, and the others that are shown."""
    features: Features
    feature_of_row: np.ndarray
    """Each row's index in `features`, or -1 if it has no geometry."""

    @classmethod
    def of(
        cls,
        settings: MapSettings,
        datasets: Mapping[str, Dataset],
        features: Mapping[str, Features],
    ) -> Self | None:
        """Join the mapped dataset to its geometry. Returns None if no joined dataset has any."""
        dataset, columns = datasets[settings.dataset], joined_columns(settings.dataset, datasets)
        reached = joined_datasets(settings.dataset, datasets)
        located = next((each for each in reached if each.dataset.name in features), None)
        if located is None:
            return None
        key, own = dataset.description.key, dataset.rows.column_names
        label = settings.label or next(iter(key), "")
        others = [name for name in settings.show or own if name not in key]
        shown = [name for name in (settings.colour, *others, *key) if name != label]

        def named(*names: str | None) -> tuple[JoinedColumn, ...]:
            return tuple(columns[name] for name in dict.fromkeys(names) if name in columns)

        return cls(
            dataset=dataset,
            label=columns.get(label),
            colour=columns.get(settings.colour or ""),
            shown=named(*shown),
            joined=named(label, *own, *shown),
            features=features[located.dataset.name],
            feature_of_row=located.positions.fill_null(-1).to_numpy(),
        )


def labels_of(map_data: MapData) -> tuple[list[str], np.ndarray]:
    """Return the distinct labels, and each row's index among them."""
    if map_data.label:
        return distinct_texts(map_data.label.values, UNNAMED)
    rows = np.arange(len(map_data.feature_of_row))
    return [f"Row {n + 1}" for n in rows], rows
