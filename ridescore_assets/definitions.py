"""The code location."""

import dagster as dg

from data_package.definitions import package_asset, plausibility_check
from drift import definitions
from ridescore_assets.cli.runs import progress_logger
from ridescore_assets.graph.datasets import dataset_asset, dataset_checks
from ridescore_assets.graph.raw import dc_snapshot
from ridescore_assets.graph.resources import ProjectResource, build_lock
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings
from table_io.errors import CannotRun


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
    return dg.Definitions.merge(build, definitions.definitions)


defs = dg.definitions(gather)
