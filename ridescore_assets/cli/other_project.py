"""Another Dagster project's described assets, for the commands that take `-m`."""

import os
import shlex
from dataclasses import replace

import click
import dagster as dg

from asset_checks import (
    Datasets,
    DescribedAssets,
    Hints,
    Partition,
    Storage,
    load_definitions,
    referenced_by,
    step_failures,
)
from descriptions import description_path, nearest
from ridescore_assets.cli.runs import open_instance, run_quietly
from ridescore_core import CannotRun, Unavailable


def described_in(definitions: dg.Definitions, module: str) -> dict[str, DescribedAssets]:
    """By each dataset's name."""
    found = {
        key.path[-1]: data
        for key in sorted(definitions.resolve_all_asset_keys())
        if (data := DescribedAssets.by_key.get(key))
    }
    if not found:
        raise CannotRun(f"{module} has no DescribedAssets among its definitions")
    return found


def datasets_of(module: str, dataset: str, build: bool) -> Datasets:
    definitions = load_definitions(module)
    described = described_in(definitions, module)
    if dataset not in described:
        hint = nearest(dataset, described) or f"; they are {', '.join(described)}"
        raise CannotRun(f"{dataset} is none of the described assets in {module}{hint}")
    data, context = described[dataset], click.get_current_context()
    instance = context.with_resource(open_instance())
    has_home = bool(os.environ.get("DAGSTER_HOME"))  # Without one, Dagster keeps nothing.
    if build:
        needed = {dataset, *referenced_by(description_path(data.descriptions, dataset))}
        _materialize(definitions, [data.specs[n].key for n in needed & data.specs.keys()], instance)
    project = data.datasets(
        Storage(instance, definitions.resolve_implicit_global_asset_job_def().resource_defs)
    )

    def fetch(name: str, partition: Partition) -> object:
        try:
            return project.fetch(name, partition)
        except Unavailable as error:
            again = shlex.join([str(context.info_name), dataset, "-m", module, "--build"])
            cause = error.message
            if not has_home:
                cause += "\nDAGSTER_HOME is not set, so no earlier run is known"
            raise Unavailable(f"{cause}\nrun: ridescore {again}") from None

    forgets = build and not has_home
    hints = Hints(("-m", module, *["--build"] * forgets))
    return replace(project, fetch=fetch, hints=lambda _: hints)


def _materialize(
    definitions: dg.Definitions, keys: list[dg.AssetKey], instance: dg.DagsterInstance
) -> None:
    """Every partition of the assets and of those that they rest on, with no checks."""
    graph = definitions.resolve_asset_graph()
    needed = dg.AssetSelection.assets(*keys).upstream().resolve(graph)
    for key in graph.toposorted_asset_keys:
        if key not in needed or not (node := graph.get(key)).is_materializable:
            continue
        selection = dg.AssetSelection.assets(key).without_checks()
        job = dg.define_asset_job("ridescore_build", selection.required_multi_asset_neighbors())
        with_job = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
        resolved, scheme = with_job.resolve_job_def(job.name), node.partitions_def
        for partition in scheme.get_partition_keys(None, instance) if scheme else [None]:
            click.echo(f"building {key.to_user_string()} {partition or ''}".rstrip(), err=True)
            if failed := step_failures(run_quietly(resolved, instance, partition=partition)):
                raise CannotRun("\n".join(message for message, _ in failed))
