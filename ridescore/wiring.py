"""One call that adds descriptions, checks, a package and the weekly job to any `Definitions`."""

import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.definitions.external_asset import create_external_asset_from_source_asset

from asset_checks import DescribedAssets
from data_package import package_definitions
from drift import drift_definitions

_DEFAULT_EXECUTOR = dg.multi_or_in_process_executor


@dg.configured(_DEFAULT_EXECUTOR, _DEFAULT_EXECUTOR.config_schema.as_field())
def _one_at_a_time(config: dict[str, Any]) -> dict[str, Any]:
    """Dagster's default executor, running one step at a time unless the run's config asks for more.

    A step that writes to a DuckDB file fails if it starts while a check is reading that file.
    """
    if (options := config.get("multiprocess")) is None or options.get("max_concurrent") is not None:
        return config
    return {"multiprocess": {**options, "max_concurrent": 1}}


def with_descriptions(
    defs: dg.Definitions | Callable[[], dg.Definitions],
    descriptions: str | Path = "descriptions",
    *,
    path: str | Path | Mapping[str, str | Path] | None = None,
    load: Callable[..., object] | None = None,
    database: str | dg.EnvVar | None = None,
    resources: Iterable[str] = (),
    blocking: bool | Collection[str] = False,
    package: str | Path | None = None,
    into: str | Path = "packages",
    automation_condition: dg.AutomationCondition[dg.AssetKey] | None = None,
    watch: str | Path | bool | None = None,
) -> dg.Definitions:
    """Return the definitions with metadata and checks for each asset that has a description.

    `path`, `load`, `database`, `resources` and `blocking` are as for `DescribedAssets`. Given a
    `package` manifest, an asset with the `automation_condition` publishes the datasets `into` a
    folder or bucket. Given a `watch` list, or True, the weekly job watches them too.
    """
    given = defs if isinstance(defs, dg.Definitions) else defs()
    listed = [*(given.assets or ()), *(given.asset_checks or ())]
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        schedules = [_without_assets(each, listed) for each in given.schedules or ()]
        sensors = [_without_assets(each, listed) for each in given.sensors or ()]
    assets = [
        create_external_asset_from_source_asset(each) if isinstance(each, dg.SourceAsset) else each
        for each in {id(each): each for each in listed}.values()
    ]
    loaded = (dg.AssetsDefinition, dg.AssetSpec)
    data = DescribedAssets(
        [each for each in assets if isinstance(each, loaded)],
        descriptions,
        path=path,
        load=load,
        database=database,
        resources=resources,
        blocking=blocking,
        skip_undescribed=True,
    )
    url = database.get_value() if isinstance(database, dg.EnvVar) else database
    rest = dg.Definitions(
        assets=[each for each in assets if not isinstance(each, loaded)],
        schedules=schedules,
        sensors=sensors,
        jobs=given.jobs,
        resources=given.resources,
        executor=given.executor or (_one_at_a_time if str(url).startswith("duckdb:") else None),
        loggers=given.loggers,
        metadata=given.metadata,
        component_tree=given.component_tree,
    )
    parts = [rest, data.definitions()]
    if package:
        parts.append(
            package_definitions(data, package, into, automation_condition=automation_condition)
        )
    if watch:
        parts.append(drift_definitions(data, None if watch is True else watch))
    return dg.Definitions.merge(*parts)


def _without_assets(trigger: Any, assets: list[Any]) -> Any:
    """Return a schedule or sensor that names its assets by key, and add those to `assets`.

    One that was given an asset as its `target` holds a copy, which would have no description.
    """
    if isinstance(trigger, dg.ScheduleDefinition) and trigger.target.assets_defs:
        assets += trigger.target.assets_defs
        return trigger.with_updated_job(trigger.target.job_def)
    if isinstance(trigger, dg.SensorDefinition) and any(t.assets_defs for t in trigger.targets):
        assets += [asset for target in trigger.targets for asset in target.assets_defs]
        return trigger.with_updated_jobs([target.job_def for target in trigger.targets])
    return trigger
