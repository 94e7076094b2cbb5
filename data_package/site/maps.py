"""The page's maps: the network coloured by score, and where each dataset's rows lie."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
import shapely

from asset_checks.map_picture import data_address, map_png
from data_package.dataset import Dataset
from descriptions.model import Column
from table_io.crs import LON_LAT
from table_io.types import NUMERIC_TYPES

SCORE = "ridescore_v1"
# Steps of viridis. They lighten steadily, so their order holds for every kind of colour vision.
CLASSES = (
    ("under 20 (least safe)", "#440154"),
    ("20 to 40", "#414d9b"),
    ("40 to 60", "#21918c"),
    ("60 to 80", "#6ccb5a"),
    ("80 and over (safest)", "#e8d21b"),
    ("no score", "#c4c9cf"),
)
BREAKS = (20, 40, 60, 80)
LARGE, SMALL = 1100, 300


@dataclass(frozen=True)
class ScoreMap:
    picture: str
    score: Column
    legend: tuple[tuple[str, str, int], ...]
    """Each class's label, colour and number of rows."""


def score_map(datasets: Mapping[str, Dataset]) -> ScoreMap | None:
    """None where no dataset has the score, or none says where the scored rows lie."""
    for scored in datasets.values():
        score = next((c for c in scored.columns if c.name == SCORE), None)
        if score is None or score.type not in NUMERIC_TYPES:
            continue
        geometries = _geometries(scored) if _is_mappable(scored) else _joined(scored, datasets)
        if geometries is None:
            continue
        scores = scored.rows[SCORE].to_numpy().astype(float)
        classes = np.where(np.isnan(scores), len(CLASSES) - 1, np.digitize(scores, BREAKS))
        order = np.argsort(-classes, kind="stable")  # the least safe streets end up on top
        picture = map_png(geometries[order], [CLASSES[n][1] for n in classes[order]], LARGE)
        counts = np.bincount(classes, minlength=len(CLASSES) - 1).tolist()
        legend = tuple((*CLASSES[n], count) for n, count in enumerate(counts))
        return ScoreMap(data_address(picture), score, legend)
    return None


def small_map(dataset: Dataset) -> str | None:
    return (
        data_address(map_png(_geometries(dataset), size=SMALL)) if _is_mappable(dataset) else None
    )


def _is_mappable(dataset: Dataset) -> bool:
    return dataset.geometry is not None and dataset.geometry["crs"] == LON_LAT


def _geometries(dataset: Dataset) -> np.ndarray:
    assert dataset.geometry is not None
    wkb = dataset.rows[dataset.geometry["column"]].to_numpy()
    with np.errstate(invalid="ignore"):  # a NaN coordinate is left off the map
        return np.asarray(shapely.from_wkb(wkb, on_invalid="ignore"))


def _joined(scored: Dataset, datasets: Mapping[str, Dataset]) -> np.ndarray | None:
    """For each scored row, the geometry of the row that it references."""
    for reference in scored.description.references:
        network = datasets[reference.dataset]
        if _is_mappable(network) and len(reference.columns) == 1:
            keys = network.rows[network.description.key[0]]
            rows = pc.index_in(scored.rows[reference.columns[0]].cast(keys.type), keys)
            positions = np.asarray(rows.fill_null(-1), dtype=np.intp)
            return np.append(_geometries(network), [None])[positions]
    return None
