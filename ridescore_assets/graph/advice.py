"""What to tell someone who launched a run from Dagster's UI, and not from a terminal."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from asset_checks.launcher import is_ui, loaded_values
from asset_checks.stored_values import StepContext
from drift.definitions import JOB
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings
from table_io.errors import UserError

_JOBS = {"build": "build", "drift run": JOB}
_TAG = "ridescore/definitions"
_HINT = (
    "A stage, description or package was added or edited since the UI loaded this project. Choose"
    " Reload definitions to see it, and to have a new stage launched with the others."
)


def loaded_tags() -> dict[str, str]:
    """For the steps of a job, so that a run can tell what its launcher had loaded."""
    settings = Settings.from_environment()
    digest = hashlib.sha256(ascii([(s.name, s.parameters) for s in all_stages().values()]).encode())
    for path in (*sorted(settings.descriptions.glob("*.yaml")), *settings.packages.values()):
        digest.update(path.read_bytes() if path.is_file() else b"")
    return {_TAG: digest.hexdigest()[:16]}


def reload_hint(context: StepContext) -> str | None:
    loaded = loaded_values(context, _TAG)
    return _HINT if loaded and loaded != {loaded_tags()[_TAG]} else None


def advised(text: str, context: StepContext | None) -> str:
    """The UI is told of the job that a command would run."""
    if not (context and is_ui(context)):
        return text
    for command, job in _JOBS.items():
        text = text.replace(f"run: ridescore {command}", f"launch the job {job}")
    return "\n".join(filter(None, [text, reload_hint(context)]))


@contextmanager
def advising(context: StepContext | None) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.args = (advised(str(error), context),)
        raise
