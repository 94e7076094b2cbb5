"""The weekly job: `schema_snapshots`, then `drift_report` with its policy check."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks import DescribedAssets
from drift.weekly.capture_assets import capture_assets
from drift.weekly.report_asset import report_asset
from drift.weekly.resolve_job import resolve_job

if TYPE_CHECKING:
    from drift.weekly.scope import Scope

JOB = "weekly_drift"
_DAYS_LOOKED_AT = (70, 5000)
"""Days of a schedule to search for its longest gap. Only a rare schedule needs the second."""
_UNSTORED = dg.IOManagerDefinition(lambda _: dg.InMemoryIOManager())  # type: ignore[no-untyped-call]
"""The report goes to whoever started the run, and the history keeps it. All jobs share this one
object, or their definitions could not be merged."""


def drift_definitions(
    data: DescribedAssets | None = None,
    watch: str | Path | None = None,
    *,
    cron: str = "15 6 * * 1",
    timezone: str = "UTC",
    shards: int | None = None,
    name: str | None = None,
    prepare: "Callable[[dg.AssetExecutionContext, Scope], Scope] | None" = None,
) -> dg.Definitions:
    """Return a scheduled job that watches the assets in `data` and the watch list at `watch`.

    `shards` splits the watch list into so many steps: by default `RIDESCORE_DRIFT_SHARDS`, or 1.
    `prepare` may change what each run looks at, to add the raw files behind the assets.
    `name` sets one job apart from a project's others: it prefixes the jobs, assets and histories.
    """
    if not (data or watch or prepare):
        raise dg.DagsterInvalidDefinitionError("drift_definitions needs data, watch or both")
    watch_list = Path(watch).resolve() if watch else None
    prefix = [name] if name else []
    resources = data.resources if data else set()

    def scope_of(context: dg.AssetExecutionContext) -> "Scope":
        from drift.weekly.scope import ASSETS, OwnData, Scope, with_watch_list

        own = OwnData("_".join([*prefix, ASSETS]))
        scope = Scope(watch_list, own, "this project") if data else Scope(watch_list)
        scope = prepare(context, scope) if prepare else scope
        return with_watch_list(replace(scope, name=name or ""))

    captures = capture_assets(data, scope_of, shards, prefix)
    report = report_asset(captures[-1], scope_of, resources, prefix)
    # On the captures too, since resolving a finding renews the report though the schedule stopped.
    fresh = _freshness(cron)
    steps = dg.map_asset_specs(
        lambda spec: spec.replace_attributes(freshness_policy=fresh), [*captures, report]
    )
    job = dg.define_asset_job(
        "_".join([*prefix, JOB]), steps, description="Capture every table, and report on drift."
    )
    schedule = dg.ScheduleDefinition(
        job=job,
        cron_schedule=cron,
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(
        steps,
        jobs=[job, resolve_job(scope_of, resources, prefix)],
        schedules=[schedule],
        resources={"unstored": _UNSTORED},
    )


def _freshness(cron: str) -> dg.FreshnessPolicy:
    """Return a policy that fails once a run is late by a day, or by its interval if shorter."""
    start = datetime(2024, 1, 1)
    ticks = dg.TimeWindowPartitionsDefinition(start=start, cron_schedule=cron, fmt="%Y-%m-%dT%H:%M")
    spans = (ticks.get_partition_keys(start + timedelta(days)) for days in _DAYS_LOOKED_AT)
    times = map(datetime.fromisoformat, next(span for span in spans if len(span) > 2))
    interval = max(later - earlier for earlier, later in pairwise(times))
    return dg.FreshnessPolicy.time_window(interval + min(interval, timedelta(days=1)))
