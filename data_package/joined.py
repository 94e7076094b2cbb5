"""A dataset's rows, with the columns that its references lead to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from data_package.dataset import Dataset
from data_package.manifest import MapSettings
from descriptions import Column


@dataclass(frozen=True)
class JoinedDataset:
    """A dataset that the first one leads to, or the first itself."""

    dataset: Dataset
    positions: pa.Array
    """For each row of the first dataset, the row that it leads to here, or null."""


@dataclass(frozen=True)
class JoinedColumn:
    column: Column
    values: pa.ChunkedArray
    """One for each row of the first dataset."""


def joined_datasets(name: str, datasets: Mapping[str, Dataset]) -> Iterator[JoinedDataset]:
    """The dataset and all that its references lead to, the nearest first."""
    queue = [JoinedDataset(datasets[name], pa.array(np.arange(len(datasets[name].rows))))]
    for here in queue:
        yield here
        for reference in here.dataset.description.references:
            other = datasets.get(reference.dataset)
            if other and all(each.dataset is not other for each in queue):
                found = _positions(
                    here.dataset.rows.select(reference.columns),
                    other.rows.select(other.description.key),
                )
                queue.append(JoinedDataset(other, found.take(here.positions)))


def joined_columns(name: str, datasets: Mapping[str, Dataset]) -> dict[str, JoinedColumn]:
    """Every column within a dataset's reach. Of two with one name, the nearer is meant."""
    columns: dict[str, JoinedColumn] = {}
    for each in joined_datasets(name, datasets):
        for column in each.dataset.columns:
            if column.name not in columns and column.type != "geometry":
                values = each.dataset.rows[column.name].take(each.positions)
                columns[column.name] = JoinedColumn(column, values)
    return columns


def label_of(
    name: str, datasets: Mapping[str, Dataset], settings: MapSettings | None
) -> pa.ChunkedArray | None:
    """The map's label for each row of any dataset that has it within reach."""
    if settings and settings.label:
        for each in joined_datasets(name, datasets):
            if settings.label in each.dataset.rows.column_names:
                return each.dataset.rows[settings.label].take(each.positions)
    return None


def _positions(wanted: pa.Table, keys: pa.Table) -> pa.Array:
    names = [str(n) for n in range(keys.num_columns)]
    sides = [side.rename_columns(names) for side in (wanted, keys)]
    both = pa.concat_tables(sides, promote_options="permissive")  # such as int32 with int64
    both = both.append_column("row", [np.r_[: len(wanted), : len(keys)]])
    pairs = both[: len(wanted)].join(both[len(wanted) :], names, right_suffix=" found")
    return pairs.sort_by("row")["row found"].combine_chunks()
