"""What a run knows of whoever launched it.

A run reads the project's files afresh, while Dagster's UI shows them as they were last loaded.
"""

import dagster as dg

from asset_checks.stored_values import StepContext


def is_ui(context: StepContext | None) -> bool:
    """Whether the run came from the UI or a schedule, where no terminal is at hand."""
    return bool(context and context.run.remote_job_origin)


def loaded_values(context: StepContext, tag: str) -> set[str]:
    """What the job's steps had under a tag when the UI loaded them."""
    run: dg.DagsterRun = context.run
    if not (is_ui(context) and run.job_snapshot_id):
        return set()
    steps = context.instance.get_job_snapshot(run.job_snapshot_id).node_defs_snapshot.op_def_snaps
    return {step.tags[tag] for step in steps if tag in step.tags}
