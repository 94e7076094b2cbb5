"""The asset that publishes a project's described assets as a package."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks import RUN_LAST, DescribedAssets, failed_checks, is_ui, plain_failures
from data_package.dagster_metadata import (
    asset_description,
    check_result,
    plan_metadata,
    refusal_report,
    release_metadata,
)
from data_package.manifest import Manifest
from data_package.stores.opening import resolve_location
from ridescore_core import CannotRun, UserError

if TYPE_CHECKING:
    from data_package.bundle import Plan

CHECK = "fit_to_publish"
_CHECK_DESCRIPTION = """\
Every dataset passes its checks, and nothing looks damaged beside the last version. A draft \
gives a warning.

If no reason is given below, the run failed before it got here. The timestamp leads to its log."""
_ACCEPT_DESCRIPTION = (
    "The id of a held package that you have looked at. Exactly that content is released."
)


def package_definitions(
    data: DescribedAssets,
    manifest: str | Path = "package.yaml",
    into: str | Path = "packages",
    *,
    name: str | None = None,
    group: str = "package",
    resources: Iterable[str] = (),
    automation_condition: dg.AutomationCondition[dg.AssetKey] | None = None,
    prepare: "Callable[[dg.AssetExecutionContext, Plan], Plan] | None" = None,
) -> dg.Definitions:
    """Return an asset that checks the datasets and publishes them in the folder or bucket `into`.

    It is called `name`: by default `data_package`, or `data_package_x` for a manifest `x.yaml`.
    `prepare` may change each run's plan, to add facts, raw files or objections. Its context offers
    the `resources` that are named here or in `data`.
    """
    path, folder = Path(manifest).resolve(), resolve_location(into)
    is_main = path.stem == "package"
    name = name or ("data_package" if is_main else further_package_asset(path))
    try:
        chosen, problem = Manifest.read(path).chosen(data.specs), None
    except UserError as error:  # The asset shows this and fails with it, and all else still loads.
        chosen, problem = list(data.specs), error

    spec = dg.AssetSpec(
        name,
        deps=[data.specs[dataset].key for dataset in chosen],
        description=asset_description(name, problem),
        group_name=group,
        kinds={"parquet", "json"},
        skippable=True,
        automation_condition=automation_condition,
    )

    @dg.multi_asset(
        name=name,
        specs=[spec],
        check_specs=[dg.AssetCheckSpec(CHECK, asset=name, description=_CHECK_DESCRIPTION)],
        can_subset=True,  # or no job could select all checks, or assets without theirs
        op_tags=RUN_LAST,
        required_resource_keys={*data.resources, *resources},
        config_schema={"accept": dg.Field(str, default_value="", description=_ACCEPT_DESCRIPTION)},
    )
    def data_package(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
        from data_package.bundle import Plan
        from data_package.gate import check_datasets, publish_if_valid
        from data_package.publisher import dry_run

        published, origin = None, {}
        accept = context.op_execution_context.op_config["accept"].strip()
        with plain_failures(context):
            try:
                current = Manifest.read(path)
                plan = Plan(
                    current,
                    current.chosen(data.specs),
                    folder,
                    code={dataset: spec.code_version for dataset, spec in data.specs.items()},
                    accept=accept,
                    is_main=is_main,
                )
                plan = prepare(context, plan) if prepare else plan
                failed = failed_checks(context, {data.specs[each].key for each in plan.datasets})
                plan = replace(plan, objections=[*plan.objections, *failed])
                origin = plan_metadata(plan)
                if context.selected_asset_keys:
                    published = publish_if_valid(plan, data.in_step(context), context.log.info)
                    draft_because = published.descriptor.draft_because
                elif plan.accept:
                    raise CannotRun(f"accept released nothing: materialize {name}, not its check")
                else:
                    draft_because = dry_run(check_datasets(plan, data.in_step(context)))
            except (UserError, OSError) as error:
                report, hold = refusal_report(error, name, is_ui(context))
                if context.selected_asset_check_keys:
                    yield dg.AssetCheckResult(
                        passed=False, description=report, metadata=origin | hold
                    )
                if not (context.selected_asset_keys or accept):
                    return
                # For the Events tab, and for the Overview until a first package is published.
                observed = {"not published": dg.MetadataValue.md(report), **origin, **hold}
                context.log_event(dg.AssetObservation(name, metadata=observed))
                raise
        if published:
            for line in published.lines():
                context.log.info(line)
            metadata = release_metadata(published, name, origin["source"])
            yield dg.MaterializeResult(
                data_version=dg.DataVersion(published.digest), metadata=metadata
            )
        if context.selected_asset_check_keys:
            yield check_result(draft_because, origin)

    return dg.Definitions(assets=[data_package])


def further_package_asset(manifest: Path) -> str:
    """Return the asset's name for a manifest other than the project's main one."""
    return "data_package_" + re.sub(r"\W", "_", manifest.stem, flags=re.ASCII)


def held_in(result: dg.ExecuteInProcessResult) -> object:
    """Return the id and reasons of the package that the run held, or None."""
    checks = (each for each in result.get_asset_check_evaluations() if each.check_name == CHECK)
    return next((each.metadata["held"].value for each in checks if "held" in each.metadata), None)
