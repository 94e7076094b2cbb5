"""Detect that a project was edited since Dagster's UI loaded it.

A run reads the project's files afresh, while Dagster's UI shows them as they were last loaded.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from asset_checks.io_manager_loader import StepContext

RELOAD = (
    "The project was edited since the UI loaded it, and this run follows the edit. Choose Reload"
    " definitions in the Catalog, to show the edit here and to launch a new asset with the others."
)


def is_ui(context: StepContext | None) -> bool:
    """Return whether the run came from the UI or a schedule, where no terminal is at hand."""
    return bool(context and context.run.remote_job_origin)


def state_of(files: Iterable[Path], extra: object = None) -> str:
    """Return a short hash of some files and any other value, for a step to carry as a tag."""
    state = [(path.name, path.is_file() and path.read_bytes()) for path in files]
    return hashlib.sha256(ascii([state, extra]).encode()).hexdigest()[:16]


def loaded_states(context: StepContext, tag: str) -> set[str]:
    """Return the values that the job's steps had under a tag when the UI loaded them."""
    if not (is_ui(context) and (snapshot := context.run.job_snapshot_id)):
        return set()
    steps = context.instance.get_job_snapshot(snapshot).node_defs_snapshot.op_def_snaps
    return {step.tags[tag] for step in steps if tag in step.tags}
