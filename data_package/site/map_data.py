"""The dataset that the manifest maps, joined with its label, its colour and its features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from data_package.dataset import Dataset
from data_package.joined import JoinedColumn, joined_columns, reached_from
from data_package.manifest import MapChoice
from data_package.site.features import Features


@dataclass(frozen=True)
class MapData:
    dataset: Dataset
    label: JoinedColumn | None
    """The chosen one, or else the first column of the key."""
    colour: JoinedColumn | None
    shown: tuple[JoinedColumn, ...]
    """What a row shows under its label: the colour first, and the key last."""
    joined: tuple[JoinedColumn, ...]
    """The label, all of the dataset's own columns, and the others that are shown."""
    features: Features
    feature_of_row: np.ndarray
    """-1 for a row that leads to none."""

    @classmethod
    def of(
        cls, choice: MapChoice, datasets: Mapping[str, Dataset], features: Mapping[str, Features]
    ) -> Self | None:
        """None where nothing says where the rows lie."""
        dataset, columns = datasets[choice.dataset], joined_columns(choice.dataset, datasets)
        reached = reached_from(choice.dataset, datasets)
        located = next((each for each in reached if each.dataset.name in features), None)
        if located is None:
            return None
        key, own = dataset.description.key, dataset.rows.column_names
        label = choice.label or next(iter(key), "")
        others = [name for name in choice.show or own if name not in key]
        shown = [name for name in (choice.colour, *others, *key) if name != label]

        def named(*names: str | None) -> tuple[JoinedColumn, ...]:
            return tuple(columns[name] for name in dict.fromkeys(names) if name in columns)

        return cls(
            dataset=dataset,
            label=columns.get(label),
            colour=columns.get(choice.colour or ""),
            shown=named(*shown),
            joined=named(label, *own, *shown),
            features=features[located.dataset.name],
            feature_of_row=located.positions.fill_null(-1).to_numpy(),
        )
