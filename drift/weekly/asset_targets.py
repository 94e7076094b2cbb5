"""A project's described assets as resources to capture: each as it was last materialized."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from asset_checks import Datasets, Partition
from descriptions import DescriptionError
from drift.watch.resource import Failure, Resource, Target, failure
from drift.weekly.scope import OwnData
from ridescore_core import Unavailable
from table_io import DEFAULT_FORMAT, open_table, write_parquet

_IO_MANAGER = "dagster"
"""The parser version of a value that its IO manager read back."""


def asset_targets(
    project: Datasets,
    code_versions: Mapping[str, str | None],
    was_made: Callable[[str, Partition], bool],
    own: OwnData,
) -> Iterator[Target]:
    """`code_versions` has every dataset, with that of its last materialization where known."""

    def fetch(
        name: str, dataset: str, partition: Partition, scratch: Path
    ) -> Iterator[Resource | Failure]:
        try:
            data = project.fetch(dataset, partition)
        except Unavailable as error:
            if was_made(dataset, partition):
                yield Failure(name, "unreachable", failure(name, error).detail)
            return
        key, format = tuple[str, ...](), DEFAULT_FORMAT
        with suppress(DescriptionError):  # Its own check says so. Here a key is inferred instead.
            key, format = project.description(dataset).key, project.description(dataset).format
        if isinstance(data, str | Path):
            path = Path(data)
        else:
            write_parquet(open_table(data), path := scratch / "value.parquet")
            format = DEFAULT_FORMAT
        made_by, series = (_IO_MANAGER, code_versions[dataset]), partition is not None
        yield own.annotate(
            Resource(name, path, "dataset", key=key, format=format, made_by=made_by, series=series)
        )

    for dataset in code_versions:
        for partition in project.partitions(dataset):
            name = "/".join(filter(None, [own.history, dataset, partition]))
            yield Target(name, partial(fetch, name, dataset, partition))
