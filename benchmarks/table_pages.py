"""What the tables' pages in Dagster add to the weekly job, in CPU seconds."""

import os
import sys
import tempfile
import time
from contextlib import chdir, nullcontext
from pathlib import Path
from unittest.mock import patch

import dagster as dg

from benchmarks.watch import write_files
from drift import drift_definitions

QUIET = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}


def runs(watch: Path, with_pages: bool) -> list[float]:
    """Return the cost of a first run and of an unchanged one, on a lasting instance."""
    job, costs = drift_definitions(watch=watch).resolve_job_def("weekly_drift"), []
    with (
        tempfile.TemporaryDirectory() as home,
        chdir(home),
        patch.dict(os.environ, RIDESCORE_DATA=home),
        dg.DagsterInstance.local_temp(home, {"telemetry": {"enabled": False}}) as instance,
        nullcontext() if with_pages else patch("drift.weekly.table_pages.observe_tables"),
    ):
        for _ in range(2):
            start = time.process_time()
            job.execute_in_process(QUIET, instance=instance)
            costs.append(time.process_time() - start)
    return costs


def main(count: str = "500") -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_files(f"{folder}/files", count)
        watch = Path(folder, "watch.yaml")
        watch.write_text("resources: [{id: files, path: files/0.csv}]")
        runs(watch, with_pages=True)  # The imports are paid for here.
        watch.write_text("resources: [{id: files, path: 'files/*.csv'}]")
        for with_pages in (False, True):
            first, unchanged = runs(watch, with_pages)
            label = "with pages" if with_pages else "without pages"
            print(f"{count} tables {label}: first run {first:.1f} s, unchanged {unchanged:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
