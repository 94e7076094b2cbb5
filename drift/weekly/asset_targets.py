"""A project's described assets as targets to capture, each as it was last materialized."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import dagster as dg

from asset_checks import DescribedAssets, Partition, Storage
from descriptions import DescriptionError
from drift.watch.resource import Failure, Resource, Target, failure
from drift.weekly.scope import OwnData
from ridescore_core import DataError, Unavailable, UserError
from table_io import DEFAULT_FORMAT, DatabaseTable, open_table, write_parquet

_IO_MANAGER = "dagster"
"""The parser version of a value that its IO manager read back."""


def asset_targets(
    context: dg.AssetExecutionContext, data: DescribedAssets, own: OwnData
) -> Iterator[Target]:
    """Yield a target for each described asset, or for each of its partitions."""
    keys = {name: spec.key for name, spec in data.specs.items()}
    latest = context.instance.get_latest_materialization_code_versions(keys.values())
    # Dagster stands the run's id in for a code version that was never declared.
    code_versions = {n: s.code_version and latest.get(s.key) for n, s in data.specs.items()}
    project = data.in_step(context)

    def fetch(
        name: str, dataset: str, partition: Partition, scratch: Path
    ) -> Iterator[Resource | Failure]:
        try:
            data = project.fetch(dataset, partition)
        except Unavailable as error:
            if Storage.of(context).is_materialized(keys[dataset], partition):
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
        made_by = _IO_MANAGER, code_versions[dataset]
        series = partition is not None and not isinstance(data, DatabaseTable)
        yield own.annotate(
            Resource(name, path, "dataset", key=key, format=format, made_by=made_by, series=series)
        )

    def parts(dataset: str) -> dict[Partition, Partition]:
        """Return what to name each target after, and the partition to fetch for it."""
        listed = project.partitions(dataset)
        if any(listed):  # One table of a database holds them all.
            event = context.instance.get_latest_materialization_event(keys[dataset])
            built = event and event.asset_materialization
            probe = built.partition if built and built.partition in listed else listed[0]
            try:
                if isinstance(project.fetch(dataset, probe), DatabaseTable):
                    return {None: probe}
            except UserError as error:
                if not isinstance(error, Unavailable | DataError):  # The database is down.
                    return {None: probe}
        return {partition: partition for partition in listed}

    for dataset in code_versions:
        for label, partition in parts(dataset).items():
            name = "/".join(filter(None, [own.history, dataset, label]))
            yield Target(name, partial(fetch, name, dataset, partition))
