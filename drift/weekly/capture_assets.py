"""The weekly job's first step in Dagster: `schema_snapshots`."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.described_assets import DescribedAssets
from asset_checks.stored_values import Storage

if TYPE_CHECKING:
    from drift.watch.resource import Target
    from drift.weekly.scope import Scope


def capture_assets(
    data: DescribedAssets | None, scope_of: "Callable[[dg.AssetExecutionContext], Scope]"
) -> list[dg.AssetsDefinition]:
    """The last of them is `schema_snapshots`."""
    resources = data.resources if data else set()

    def assets(context: dg.AssetExecutionContext, scope: "Scope") -> Iterator["Target"]:
        from drift.weekly.asset_targets import asset_targets

        if data and scope.own:
            keys = {name: spec.key for name, spec in data.specs.items()}
            made_by = context.instance.get_latest_materialization_code_versions(keys.values())
            # Dagster stands the run's id in for a code version that was never declared.
            versions = {n: s.code_version and made_by.get(s.key) for n, s in data.specs.items()}

            def was_made(name: str, partition: str | None) -> bool:
                return Storage.of(context).has_made(keys[name], partition)

            yield from asset_targets(data.in_step(context), versions, was_made, scope.own)

    @dg.asset(group_name="drift", kinds={"python", "sql"}, required_resource_keys=resources)
    def schema_snapshots(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """A bounded profile of each table that has changed: this project's own data as last
        built, and the tables in the watch list.

        It rests on no other asset, and so runs even while the build is broken.
        """
        from drift.weekly.history import HistoryPlace
        from drift.weekly.job import capture_everything

        with plain_failures():
            scope, place = scope_of(context), HistoryPlace.from_environment()
            context.log.info(f"source: {scope.label}")
            counts = capture_everything(place, scope, assets(context, scope), context.log.info)
        numbers = {name: counts[name] for name in ("profiled", "unchanged", "failed")}
        context.log.info(", ".join(f"{count:,} {name}" for name, count in numbers.items()))
        return dg.MaterializeResult(metadata={"source": scope.label, **numbers})

    return [schema_snapshots]
