"""The code location."""

import dagster as dg

from ridescore_assets.assets import drift
from ridescore_assets.assets.datasets import dataset_asset, dataset_checks
from ridescore_assets.assets.package import package_asset, plausibility_check
from ridescore_assets.assets.resource import ProjectResource, build_lock
from ridescore_assets.assets.running import progress_logger
from ridescore_assets.assets.snapshot import dc_snapshot
from ridescore_assets.errors import CannotRun
from ridescore_assets.settings import Settings
from ridescore_assets.stage import all_stages


def gather() -> dg.Definitions:
    descriptions = Settings.from_environment().descriptions
    try:
        stages = all_stages()
    except CannotRun:  # `data_package` fails with this error, and the weekly job still runs.
        stages = {}
    assets = [
        dc_snapshot,
        *(dataset_asset(stage, descriptions) for stage in stages.values()),
        package_asset(list(stages)),
    ]
    build = dg.Definitions(
        assets=assets,
        asset_checks=[
            *(dataset_checks(stage, descriptions) for stage in stages.values()),
            *([plausibility_check(list(stages))] if stages else []),
        ],
        jobs=[dg.define_asset_job("build", assets, description="From the source to a package.")],
        resources={"project": ProjectResource(), "build_lock": build_lock},
        loggers={"console": dg.colored_console_logger, "progress": progress_logger},
        # The steps are short and in a line: a process for each would cost more than their work.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(build, drift.definitions)


defs = dg.definitions(gather)
