"""A run reads the project afresh, while Dagster's UI shows it as it was last loaded."""

import hashlib

import dagster as dg

from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings

_TAG = "ridescore/definitions"
_HINT = (
    "A stage, description or package was added or edited since the UI loaded this project. To see"
    " it here, choose Reload definitions. Runs and checks follow the files as they are now."
)


def loaded_tags() -> dict[str, str]:
    """For the steps of a job, so that a run can tell what its launcher had loaded."""
    settings = Settings.from_environment()
    digest = hashlib.sha256(ascii([(s.name, s.parameters) for s in all_stages().values()]).encode())
    for path in (*sorted(settings.descriptions.glob("*.yaml")), *settings.packages.values()):
        digest.update(path.read_bytes() if path.is_file() else b"")
    return {_TAG: digest.hexdigest()[:16]}


def reload_hint(context: dg.AssetExecutionContext) -> str | None:
    if not (context.run.remote_job_origin and (launched := context.run.job_snapshot_id)):
        return None
    steps = context.instance.get_job_snapshot(launched).node_defs_snapshot.op_def_snaps
    loaded = {step.tags[_TAG] for step in steps if _TAG in step.tags}
    return _HINT if loaded - {loaded_tags()[_TAG]} else None
