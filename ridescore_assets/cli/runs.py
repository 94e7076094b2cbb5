"""Run a job in this process for a command, printing its progress and none of Dagster's events."""

import logging
import os
import sys
from collections.abc import Mapping

import dagster as dg

from ridescore_assets.definitions import gather
from ridescore_assets.project import data_lock
from ridescore_assets.settings import Settings
from ridescore_core import CannotRun, expand_home


@dg.logger
def progress_logger(_: dg.InitLoggerContext) -> logging.Logger:
    """The steps' own progress messages, on standard error."""

    def own_message(record: logging.LogRecord) -> bool:
        meta = getattr(record, "dagster_meta", {})
        record.msg, record.args = meta.get("orig_message"), ()
        return record.levelno == logging.INFO and not meta.get("dagster_event")

    logger = logging.Logger("ridescore", logging.INFO)
    logger.addFilter(own_message)
    logger.addHandler(logging.StreamHandler(sys.stderr))
    return logger


def run_job(
    name: str,
    source: str | None = None,
    run_date: str | None = None,
    force: bool = False,
    accept: str | None = None,
) -> dg.ExecuteInProcessResult:
    """One of RideScore DC's jobs."""
    settings = Settings.from_environment()
    data_lock(settings.data)  # An unusable data folder is said plainly, first.
    project = {"source": source, "run_date": run_date, "force": force}
    config = {
        "resources": {"project": {"config": project}},
        "ops": {asset: {"config": {"accept": accept}} for asset in settings.packages if accept},
    }
    with open_instance() as instance:
        return run_quietly(gather().resolve_job_def(name), instance, config)


def run_quietly(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    config: Mapping[str, object] | None = None,
    partition: str | None = None,
) -> dg.ExecuteInProcessResult:
    return job.with_logger_defs({"progress": progress_logger}).execute_in_process(
        {**(config or {}), "loggers": {"progress": {}}},
        instance=instance,
        partition_key=partition,
        raise_on_error=False,
    )


def open_instance() -> dg.DagsterInstance:
    """Runs are recorded in Dagster's history where DAGSTER_HOME names one."""
    if not (home := os.environ.get("DAGSTER_HOME")):
        return dg.DagsterInstance.ephemeral()
    try:
        folder = expand_home(home).resolve(strict=True)
        # This opens the lasting instance in that folder, with these settings over its own.
        return dg.DagsterInstance.local_temp(str(folder), {"telemetry": {"enabled": False}})
    except Exception as error:  # Each kind of storage raises errors of its own.
        raise CannotRun(f"could not open Dagster's history in {home}: {error}") from None
