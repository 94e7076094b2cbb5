"""What to tell someone who launched a run from Dagster's UI, and not from a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from asset_checks import RELOAD, StepContext, is_ui, loaded_states, state_of
from drift import JOB
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings
from ridescore_core import UserError

_JOBS = {"build": "build", "drift run": JOB}
_TAG = "ridescore/definitions"


def loaded_tags() -> dict[str, str]:
    """For the steps of a job, so that a run can tell what its launcher had loaded."""
    settings = Settings.from_environment()
    files = [*sorted(settings.descriptions.glob("*.yaml")), *settings.packages.values()]
    return {_TAG: state_of(files, [(s.name, s.parameters) for s in all_stages().values()])}


def reload_hint(context: StepContext) -> str | None:
    loaded = loaded_states(context, _TAG)
    return RELOAD if loaded and loaded_tags()[_TAG] not in loaded else None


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
        error.args, error.next_step = (advised(str(error), context),), None
        raise
