"""The page's maps: the one that the manifest chooses, and where each dataset's rows lie."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from asset_checks.map_picture import INK, data_address, map_png
from data_package.dataset import Dataset
from data_package.manifest import MapChoice
from data_package.site.charts import exact, rounded
from descriptions.model import Column
from table_io.crs import LON_LAT
from table_io.types import NUMERIC_TYPES

# Steps of viridis. They lighten steadily, so their order holds for every kind of colour vision.
COLOURS = ("#440154", "#414d9b", "#21918c", "#6ccb5a", "#e8d21b")
OTHER = "#c4c9cf"
LARGE, SMALL = 1100, 300


@dataclass(frozen=True)
class ColouredMap:
    picture: str
    column: Column | None
    legend: tuple[tuple[str, str, int], ...]
    """Each class's label, colour and number of rows."""


def coloured_map(choice: MapChoice, datasets: Mapping[str, Dataset]) -> ColouredMap | None:
    """None where nothing says where the rows lie, in longitude and latitude."""
    joined = _joined(datasets[choice.dataset], datasets)
    located = next(((d, rows) for d, rows in joined if _is_mappable(d)), None)
    if located is None:
        return None
    shapes = _shapes(located[0], located[1])
    for dataset, rows in joined:
        for column in (c for c in dataset.columns if c.name == choice.colour):
            labels, classes = _classes(column, rows[column.name])
            colours = [*COLOURS[: len(labels)], OTHER]
            order = np.argsort(-classes, kind="stable")  # the lowest end up on top
            picture = map_png(shapes[order], [colours[n] for n in classes[order]], LARGE)
            counts = np.bincount(classes, minlength=len(labels)).tolist()
            legend = zip([*labels, "other or missing"], colours, counts, strict=False)
            return ColouredMap(data_address(picture), column, tuple(legend))
    return ColouredMap(data_address(map_png(shapes, [INK] * len(shapes), LARGE)), None, ())


def small_map(dataset: Dataset) -> str | None:
    if not _is_mappable(dataset):
        return None
    return data_address(map_png(_shapes(dataset, dataset.rows), size=SMALL))


def _classes(column: Column, values: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """Even steps of a number's range, or else the commonest values; and each row's class."""
    if column.type not in NUMERIC_TYPES or column.values or values.null_count == len(values):
        counts = pc.value_counts(values.drop_null())
        common = counts.field("values").take(np.argsort(-np.asarray(counts.field("counts"))))
        common = common[: len(COLOURS)]
        classes = pc.index_in(values, common).fill_null(len(common))
        return list(map(exact, common.to_pylist())), np.asarray(classes)
    numbers = values.to_numpy().astype(float)
    low, high = column.bounds or (None, None)
    ends = np.nanmin(numbers) if low is None else low, np.nanmax(numbers) if high is None else high
    least, most = np.nan_to_num(ends)
    steps = np.linspace(least, most, len(COLOURS) + 1)
    labels = [f"{rounded(a)} to {rounded(b)}" for a, b in pairwise(steps.tolist())]
    return labels, np.where(np.isnan(numbers), len(COLOURS), np.digitize(numbers, steps[1:-1]))


def _is_mappable(dataset: Dataset) -> bool:
    return dataset.geometry is not None and dataset.geometry["crs"] == LON_LAT


def _shapes(dataset: Dataset, rows: pa.Table) -> np.ndarray:
    assert dataset.geometry is not None
    wkb = rows[dataset.geometry["column"]].to_numpy()
    with np.errstate(invalid="ignore"):  # a NaN coordinate is left off the map
        return np.asarray(shapely.from_wkb(wkb, on_invalid="ignore"))


def _joined(mapped: Dataset, datasets: Mapping[str, Dataset]) -> list[tuple[Dataset, pa.Table]]:
    """The mapped dataset's rows, and for each the row that it references in every other."""
    joined = [(mapped, mapped.rows)]
    for reference in mapped.description.references:
        other = datasets[reference.dataset]
        if len(reference.columns) == 1:
            keys = other.rows[other.description.key[0]]
            rows = pc.index_in(mapped.rows[reference.columns[0]].cast(keys.type), keys)
            joined.append((other, other.rows.take(rows)))
    return joined
