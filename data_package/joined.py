"""Join a dataset to the datasets that it references, directly or through others."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from data_package.dataset import Dataset
from data_package.manifest import MapSettings
from descriptions import Column


@dataclass(frozen=True)
class JoinedColumn:
    """A column of a joined dataset, with a value for each row of the starting dataset."""

    column: Column
    values: pa.ChunkedArray


def joined_datasets(
    name: str, datasets: Mapping[str, Dataset]
) -> Iterator[tuple[Dataset, pa.Array]]:
    """Yield the dataset and all that it references, directly or not, the nearest first.

    With each comes, for every row of the first dataset, the index of its matching row, or null.
    """
    queue = [(datasets[name], pa.array(np.arange(len(datasets[name].rows))))]
    for dataset, positions in queue:
        yield dataset, positions
        for reference in dataset.description.references:
            other = datasets.get(reference.dataset)
            if other and all(seen is not other for seen, _ in queue):
                keys = other.rows.select(reference.to or other.description.key)
                found = _positions(dataset.rows.select(reference.columns), keys)
                queue.append((other, found.take(positions)))


def joined_columns(name: str, datasets: Mapping[str, Dataset]) -> dict[str, JoinedColumn]:
    """Return the joined datasets' non-geometry columns. If a name repeats, the nearest wins."""
    columns: dict[str, JoinedColumn] = {}
    for dataset, positions in joined_datasets(name, datasets):
        for column in dataset.columns:
            if column.name not in columns and column.type != "geometry":
                values = dataset.rows[column.name].take(positions)
                columns[column.name] = JoinedColumn(column, values)
    return columns


def label_of(
    name: str, datasets: Mapping[str, Dataset], settings: MapSettings | None
) -> pa.ChunkedArray | None:
    """Return each row's map label, if the dataset or one that it references has that column."""
    if settings and settings.label:
        for dataset, positions in joined_datasets(name, datasets):
            if settings.label in dataset.rows.column_names:
                return dataset.rows[settings.label].take(positions)
    return None


def _positions(wanted: pa.Table, keys: pa.Table) -> pa.Array:
    """Return the index in `keys` of each row of `wanted`, or null where there is none."""
    names = [str(n) for n in range(keys.num_columns)]
    sides = [side.rename_columns(names) for side in (wanted, keys)]
    both = pa.concat_tables(sides, promote_options="permissive")  # such as int32 with int64
    both = both.append_column("row", [np.r_[: len(wanted), : len(keys)]])
    pairs = both[: len(wanted)].join(both[len(wanted) :], names, right_suffix=" found")
    first = pairs.group_by("row").aggregate([("row found", "min")])  # `unique` may be tolerant
    return first.sort_by("row")["row found_min"].combine_chunks()
