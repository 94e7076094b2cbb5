"""The weekly job's first step in Dagster: `schema_snapshots`, and the shards that feed it."""

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks import DescribedAssets, plain_failures
from ridescore_core import CannotRun

if TYPE_CHECKING:
    from drift.weekly.scope import Scope
    from drift.weekly.shards import Shard

_SHARDS = "RIDESCORE_DRIFT_SHARDS"
_MAX_SHARDS = 256


def capture_assets(
    data: DescribedAssets | None,
    scope_of: "Callable[[dg.AssetExecutionContext], Scope]",
    shards: int | None,
    prefix: list[str],
) -> list[dg.AssetsDefinition]:
    """Return the shards' assets, if there are any, and last `schema_snapshots`."""
    resources = data.resources if data else set()
    step = partial(
        dg.asset,
        key_prefix=prefix,
        group_name="drift",
        kinds={"python", "sql"},
        required_resource_keys=resources,
    )
    count = _shard_count(shards)
    indexes = range(count if count > 1 else 0)

    def shard_of(context: dg.AssetExecutionContext, index: int) -> "Shard":
        from drift.weekly.shards import Shard

        return Shard(index, count, context.run.root_run_id or context.run.run_id)

    def shard_asset(index: int) -> dg.AssetsDefinition:
        @step(
            name=f"schema_snapshots_shard_{index}",
            description=f"One of {count} shares of the watch list, captured side by side.",
        )
        def shard(context: dg.AssetExecutionContext) -> None:
            from drift.weekly.capture import capture_shard

            with plain_failures(context):
                capture_shard(scope_of(context), shard_of(context, index), context.log.info)

        return shard

    shard_assets = list(map(shard_asset, indexes))

    @step(deps=shard_assets)
    def schema_snapshots(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """A bounded profile of each table that has changed: this project's own data as last
        built, and the tables in the watch list.

        It rests on no other asset, and so runs even while the build is broken.
        """
        from drift.weekly.asset_targets import asset_targets
        from drift.weekly.capture import capture_everything

        with plain_failures(context):
            scope = scope_of(context)
            context.log.info(f"source: {scope.label}")
            own = asset_targets(context, data, scope.own) if data and scope.own else iter(())
            shares = [shard_of(context, index) for index in indexes]
            counts = capture_everything(scope, own, context.log.info, shares)
        numbers = {name: counts[name] for name in ("profiled", "unchanged", "failed", "skipped")}
        context.log.info(", ".join(f"{count:,} {name}" for name, count in numbers.items()))
        return dg.MaterializeResult(metadata={"source": scope.label, **numbers})

    return [*shard_assets, schema_snapshots]


def _shard_count(shards: int | None) -> int:
    given = (os.environ.get(_SHARDS) or "1") if shards is None else str(shards)
    if not (given.strip().isdecimal() and 1 <= int(given) <= _MAX_SHARDS):
        setting = _SHARDS if shards is None else "shards"
        raise CannotRun(f"{setting} must be a whole number from 1 to {_MAX_SHARDS}")
    return int(given)
