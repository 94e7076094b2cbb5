"""The code location: RideScore DC's stages, wired to the toolkit as any project's assets are."""

from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks import DescribedAssets
from data_package import package_definitions
from drift import drift_definitions
from ridescore_assets.graph.datasets import dataset_asset, plausibility_check
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource, build_lock
from ridescore_assets.project import HINTS
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings

if TYPE_CHECKING:
    from data_package.gate import Plan
    from drift.weekly.scope import Scope


def gather() -> dg.Definitions:
    settings, stages = Settings.from_environment(), all_stages()
    data = DescribedAssets(
        [dataset_asset(stage, settings.descriptions) for stage in stages.values()],
        settings.descriptions,
        load=_built_file,
        resources=["project"],
        hints=HINTS,
    )
    build = dg.define_asset_job(
        "build", dg.AssetSelection.groups("build"), description="From the source to a package."
    )
    return dg.Definitions.merge(
        data.definitions(),
        package_definitions(
            data, settings.package, group="build", resources=["build_lock"], prepare=_plan
        ),
        drift_definitions(data, settings.watch, timezone="America/New_York", prepare=_scope),
        dg.Definitions(
            assets=[dc_snapshot],
            asset_checks=[plausibility_check(list(stages))] if "road_segment" in stages else [],
            jobs=[build],
            resources={"project": ProjectResource(), "build_lock": build_lock},
            # The steps are short and in a line: a process for each would cost more than their work.
            executor=dg.in_process_executor,
        ),
    )


def _built_file(name: str, context: dg.AssetExecutionContext | None) -> Path:
    project: ProjectResource = context.resources.project if context else ProjectResource()
    return project.open().built_file(name)


def _plan(context: dg.AssetExecutionContext, plan: "Plan") -> "Plan":
    from ridescore_assets.graph.package import prepare_package

    return prepare_package(context, plan)


def _scope(context: dg.AssetExecutionContext, _: "Scope") -> "Scope":
    from ridescore_assets.graph.watched import drift_scope

    return drift_scope(context.resources.project.open(), context.resources.project.day())


defs = dg.definitions(gather)
