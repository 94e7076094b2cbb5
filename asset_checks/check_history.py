"""What Dagster's history says of an asset's latest data: its failed checks, and its size."""

import time
from collections.abc import Collection, Iterator, Sequence
from graphlib import TopologicalSorter

import dagster as dg
from dagster._core.execution.stats import StepEventStatus
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecord
from dagster._core.storage.asset_check_execution_record import (
    AssetCheckExecutionRecordStatus as Status,
)

from asset_checks.check_results import latest_materialization
from ridescore_core import first_few

RECHECKED = "ridescore/checked_again_by_the_package"
"""The metadata key that marks a check that the package runs again by itself."""
RUN_LAST = {"dagster/priority": "-100"}
"""The tags of a step that waits for checks, so that it never takes the place that they need."""

_POLL_SECONDS = 1
_MAX_WAIT_SECONDS = 3600
_ALL = 2**31 - 1
_PARTITIONS_NAMED = 6


def failed_checks(context: dg.AssetExecutionContext, assets: Collection[dg.AssetKey]) -> list[str]:
    """Return a line for each check that stands failed with severity ERROR for the latest data.

    The checks that are part of this run are waited for.
    """
    job_graph = context.job_def.asset_layer.asset_graph
    graph = getattr(job_graph, "source_asset_graph", job_graph)
    checks = [
        check
        for check in sorted(graph.asset_check_keys)
        if check.asset_key in assets and RECHECKED not in graph.get_check_spec(check).metadata
    ]
    deadline = time.monotonic() + _MAX_WAIT_SECONDS
    while checks and (steps := _unfinished_steps(context, checks)):
        if time.monotonic() > deadline:
            return [f"the checks in {', '.join(steps)} gave no result within an hour"]
        time.sleep(_POLL_SECONDS)
    lines = []
    for check in checks:
        scheme = graph.get(check.asset_key).partitions_def
        if failed := list(standing_failures(context.instance, check, scheme)):
            named = ", ".join(first_few(sorted(filter(None, failed)), _PARTITIONS_NAMED))
            lines.append(
                f"{check.asset_key.to_user_string()}: the check {check.name} failed"
                f"{f' in {named}' if named else ''}; correct the data, or execute the check again"
            )
    return lines


def _unfinished_steps(
    context: dg.AssetExecutionContext, checks: Collection[dg.AssetCheckKey]
) -> list[str]:
    """Return the steps of this run that are still to evaluate any of the checks.

    Dagster orders a step only after blocking checks, so it cannot do this waiting.
    """
    plan = context.instance.get_execution_plan_snapshot(
        context.run.execution_plan_snapshot_id or ""
    )
    steps = {step.key: step for step in plan.steps if step.key in plan.step_keys_to_execute}
    status = {s.step_key: s.status for s in context.instance.get_run_step_stats(context.run.run_id)}
    upstream = {
        key: {other for each in step.inputs for other in each.upstream_step_keys}
        for key, step in steps.items()
    }
    stopped = {context.get_step_execution_context().step.key}
    for key in TopologicalSorter(upstream).static_order():
        if status.get(key) == StepEventStatus.FAILURE or stopped & upstream.get(key, set()):
            stopped.add(key)
    return [
        key
        for key, step in steps.items()
        if key not in stopped
        and status.get(key) not in (StepEventStatus.SUCCESS, StepEventStatus.SKIPPED)
        and any(out.properties and out.properties.asset_check_key in checks for out in step.outputs)
    ]


def standing_failures(
    instance: dg.DagsterInstance, check: dg.AssetCheckKey, scheme: dg.PartitionsDefinition | None
) -> Iterator[str | None]:
    """Yield each partition, or None for the whole asset, whose last result is a current error.

    A check whose step failed before it gave a result counts as an error.
    """
    history = instance.event_log_storage.get_asset_check_execution_history
    records = [*history(check, _ALL, status={Status.PLANNED})]
    if not (records or history(check, 1, status={Status.FAILED})):
        return
    records += history(check, _ALL if scheme else 1, status={Status.FAILED, Status.SUCCEEDED})
    seen: set[str | None] = set()
    for record in sorted(records, key=lambda each: -each.id):
        result = None if record.status == Status.PLANNED else record.evaluation
        partitions: Sequence[str | None] = [result.partition if result else record.partition]
        # A check with no partitions of its own is about those that its run was for.
        if scheme and not partitions[0] and (run := instance.get_run_by_id(record.run_id)):
            partitions = partitions_of_run(instance, run, scheme) or partitions
        for partition in (each for each in partitions if each not in seen):
            if result and (result.passed or result.severity != dg.AssetCheckSeverity.ERROR):
                seen.add(partition)
                continue
            made = latest_materialization(instance, check.asset_key, partition)
            is_current = not made or _is_about(record, result, made)
            if result or (is_current and _has_crashed(instance, record, made)):
                seen.add(partition)
                if is_current:
                    yield partition
        if None in seen:  # A result for the whole asset replaces all before it.
            return


def _has_crashed(
    instance: dg.DagsterInstance, record: AssetCheckExecutionRecord, made: dg.EventLogRecord | None
) -> bool:
    """Return whether a planned check's step failed, other than in computing the asset anew."""
    run = instance.get_run_by_id(record.run_id)
    if not (run and run.execution_plan_snapshot_id):
        return False
    for step in instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id).steps:
        outputs = [each.properties for each in step.outputs if each.properties]
        if any(each.asset_check_key == record.key for each in outputs):
            is_of_asset = any(each.asset_key == record.key.asset_key for each in outputs)
            if is_of_asset and not (made and made.run_id == run.run_id):
                return False
            stats = instance.get_run_step_stats(run.run_id, [step.key])
            return any(each.status == StepEventStatus.FAILURE for each in stats)
    return False


def recorded_rows(
    instance: dg.DagsterInstance, key: dg.AssetKey, partition: str | None
) -> int | None:
    """Return the row count that was observed since a partition's last materialization, if any."""
    if not (partition and (made := latest_materialization(instance, key, partition))):
        return None
    since = dg.AssetRecordsFilter(key, [partition], after_storage_id=made.storage_id)
    for record in instance.fetch_observations(since, limit=1).records:
        metadata = record.asset_observation.metadata if record.asset_observation else {}
        if isinstance(count := metadata.get("dagster/partition_row_count"), dg.IntMetadataValue):
            return count.value
    return None


def partitions_of_run(
    instance: dg.DagsterInstance, run: dg.DagsterRun, scheme: dg.PartitionsDefinition
) -> Sequence[str] | None:
    """Return the partitions that a run is for, or None if it names none."""
    start, end = (run.tags.get(f"dagster/asset_partition_range_{e}") for e in ("start", "end"))
    if start and end:
        with dg.partition_loading_context(dynamic_partitions_store=instance):
            return scheme.get_partition_keys_in_range(dg.PartitionKeyRange(start, end))
    if not (key := run.tags.get("dagster/partition")):
        return None
    is_multi = isinstance(scheme, dg.MultiPartitionsDefinition)
    return [scheme.get_partition_key_from_str(key) if is_multi else key]  # type: ignore[attr-defined]


def _is_about(
    record: AssetCheckExecutionRecord,
    result: dg.AssetCheckEvaluation | None,
    made: dg.EventLogRecord,
) -> bool:
    """Return whether a check is about the data of this materialization, and not older data."""
    if record.run_id and record.run_id == made.run_id:  # A step may report its checks first.
        return True
    if result and (target := result.target_materialization_data):
        return target.storage_id >= made.storage_id
    return (record.event.timestamp if record.event else record.create_timestamp) > made.timestamp
