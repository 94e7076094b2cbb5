"""The code location: RideScore DC's stages, wired to the toolkit as any project's assets are."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks import DescribedAssets
from data_package import Manifest, package_definitions
from descriptions import description_path
from drift import drift_definitions
from ridescore_assets.graph.datasets import (
    built_file,
    dataset_asset,
    plausibility_check,
    with_stage_error,
)
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource, build_lock
from ridescore_assets.graph.ui_hints import loaded_tags, with_reload_hint
from ridescore_assets.project import HINTS
from ridescore_assets.runner.plausibility import ROADS
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings
from ridescore_core import UserError

if TYPE_CHECKING:
    from data_package import Plan
    from drift import Scope


def gather() -> dg.Definitions:
    """Return all of RideScore DC's definitions, for the settings in the environment."""
    settings, stages, tags = Settings.from_environment(), all_stages(), loaded_tags()
    folder = settings.descriptions
    assets = {name: dataset_asset(stage, folder, tags) for name, stage in stages.items()}
    published = _published(settings.packages.values(), stages)
    described = [n for n in stages if n in published or description_path(folder, n).exists()]

    def data(names: Collection[str], load: Callable[..., Path] = built_file) -> DescribedAssets:
        chosen = [assets[name] for name in names]
        return DescribedAssets(chosen, folder, load=load, resources=["project"], hints=HINTS)

    packages = (
        package_definitions(
            data(stages),
            manifest,
            name=name,
            group="build",
            resources=["build_lock"],
            prepare=partial(_plan, name),
        )
        for name, manifest in settings.packages.items()
    )
    build = dg.define_asset_job(
        "build", dg.AssetSelection.groups("build"), description="From the source to a package."
    )
    checked = data(described).definitions()
    datasets = [each for each in checked.assets or () if isinstance(each, dg.AssetsDefinition)]
    datasets += [assets[name] for name in stages if name not in described]
    return dg.Definitions.merge(
        dg.Definitions(asset_checks=checked.asset_checks),
        *packages,
        drift_definitions(
            data(stages, _watched_file), settings.watch, timezone="America/New_York", prepare=_scope
        ),
        dg.Definitions(
            assets=[dc_snapshot, *dg.map_asset_specs(partial(with_stage_error, stages), datasets)],
            asset_checks=[plausibility_check(published)] if ROADS in published else [],
            jobs=[build],
            resources={"project": ProjectResource(), "build_lock": build_lock},
            # The steps are short and sequential, so a process for each would cost more than their
            # work. One process also holds the data folder's lock for the whole build.
            executor=dg.in_process_executor,
        ),
    )


def _published(manifests: Iterable[Path], datasets: Collection[str]) -> Collection[str]:
    """Return the datasets that are in any package."""
    try:
        return {name for path in manifests for name in Manifest.read(path).chosen(datasets)}
    except UserError:  # The package's asset fails with this.
        return datasets


def _watched_file(name: str, context: dg.AssetExecutionContext) -> Path:
    project: ProjectResource = context.resources.project
    return project.open().watched().built_file(name)


def _plan(asset: str, context: dg.AssetExecutionContext, plan: "Plan") -> "Plan":
    from ridescore_assets.graph.package import prepare_package

    with with_reload_hint(context):
        return prepare_package(asset, context, plan)


def _scope(context: dg.AssetExecutionContext, _: "Scope") -> "Scope":
    from ridescore_assets.graph.drift_scope import scope_of

    return scope_of(context.resources.project.open(), context.resources.project.day())


defs = dg.definitions(gather)
