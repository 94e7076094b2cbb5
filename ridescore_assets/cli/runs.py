"""Run a job in this process for a command, printing its progress and none of Dagster's events."""

import logging
import os
import sys

import dagster as dg

from ridescore_assets.project import data_lock
from ridescore_assets.settings import Settings
from table_io.errors import CannotRun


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
    name: str, source: str | None = None, run_date: str | None = None
) -> dg.ExecuteInProcessResult:
    """The run is recorded in Dagster's history where DAGSTER_HOME names one."""
    from ridescore_assets.definitions import gather

    data_lock(Settings.from_environment().data)  # An unusable data folder is said plainly, first.
    job = gather().resolve_job_def(name)
    config = {
        "resources": {"project": {"config": {"source": source, "run_date": run_date}}},
        "loggers": {"progress": {}},
    }
    with _instance() as instance:
        return job.execute_in_process(config, instance=instance, raise_on_error=False)


def _instance() -> dg.DagsterInstance:
    if not (home := os.environ.get("DAGSTER_HOME")):
        return dg.DagsterInstance.ephemeral()
    try:
        return dg.DagsterInstance.get()
    except Exception as error:  # Each kind of storage raises errors of its own.
        raise CannotRun(f"could not open Dagster's history in {home}: {error}") from None
