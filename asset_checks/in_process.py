"""Run a job in this process for a command, printing its progress and none of Dagster's events."""

import logging
import os
import sys
from collections.abc import Mapping

import dagster as dg

from asset_checks.dagster_failures import step_failures
from ridescore_core import CannotRun, expand_home


@dg.logger
def _progress_logger(_: dg.InitLoggerContext) -> logging.Logger:
    """Print the steps' own progress messages on standard error."""

    def own_message(record: logging.LogRecord) -> bool:
        meta = getattr(record, "dagster_meta", {})
        record.msg, record.args = meta.get("orig_message"), ()
        return record.levelno == logging.INFO and not meta.get("dagster_event")

    logger = logging.Logger("ridescore", logging.INFO)
    logger.addFilter(own_message)
    logger.addHandler(logging.StreamHandler(sys.stderr))
    return logger


def run_quietly(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    config: Mapping[str, object] | None = None,
    partition: str | None = None,
    tags: Mapping[str, str] | None = None,
) -> dg.ExecuteInProcessResult:
    """Run a job in this process. A failure is in the result, and is not raised."""
    return job.with_logger_defs({"progress": _progress_logger}).execute_in_process(
        {**(config or {}), "loggers": {"progress": {}}},
        instance=instance,
        partition_key=partition,
        raise_on_error=False,
        tags=tags,
    )


def open_instance() -> dg.DagsterInstance:
    """Open the Dagster instance in DAGSTER_HOME, or a temporary one if that is not set."""
    if not (home := os.environ.get("DAGSTER_HOME")):
        return dg.DagsterInstance.ephemeral()
    try:
        folder = expand_home(home).resolve(strict=True)
        # This opens the lasting instance in that folder, with these settings over its own.
        return dg.DagsterInstance.local_temp(str(folder), {"telemetry": {"enabled": False}})
    except Exception as error:  # Each kind of storage raises errors of its own.
        raise CannotRun(f"could not open Dagster's history in {home}: {error}") from None


def materialize_upstream(
    definitions: dg.Definitions,
    keys: list[dg.AssetKey],
    instance: dg.DagsterInstance,
    built: set[dg.AssetKey],
) -> None:
    """Materialize every partition of these assets and of those upstream, with no checks.

    Those in `built` are left out, and the others are added to it.
    """
    graph = definitions.resolve_asset_graph()
    needed = dg.AssetSelection.assets(*keys).upstream().resolve(graph)
    for key in graph.toposorted_asset_keys:
        if key not in needed or key in built or not (node := graph.get(key)).is_materializable:
            continue
        together = node.execution_set_entity_keys  # what its step cannot leave out
        assets = dg.AssetSelection.assets(*(k for k in together if isinstance(k, dg.AssetKey)))
        checks = dg.AssetSelection.checks(*(k for k in together if isinstance(k, dg.AssetCheckKey)))
        job = dg.define_asset_job("ridescore_build", assets.without_checks() | checks)
        with_job = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job]))
        resolved, scheme = with_job.resolve_job_def(job.name), node.partitions_def
        for partition in scheme.get_partition_keys(None, instance) if scheme else [None]:
            print(f"building {key.to_user_string()} {partition or ''}".rstrip(), file=sys.stderr)
            if failed := step_failures(run_quietly(resolved, instance, partition=partition)):
                raise CannotRun("\n".join(message for message, _ in failed))
        built |= needed & together
