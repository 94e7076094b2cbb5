"""Advise a reload when the stages or descriptions were edited since Dagster's UI loaded them."""

from collections.abc import Iterator
from contextlib import contextmanager

from asset_checks import RELOAD, StepContext, loaded_states, state_of
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.settings import Settings
from ridescore_core import UserError

_TAG = "ridescore/definitions"


def loaded_tags() -> dict[str, str]:
    """Return the step tags that record the project's files as they are now."""
    settings = Settings.from_environment()
    files = [*sorted(settings.descriptions.glob("*.yaml")), *settings.packages.values()]
    return {_TAG: state_of(files, [(s.name, s.parameters) for s in all_stages().values()])}


def reload_hint(context: StepContext) -> str | None:
    """Return the advice to reload if the UI that launched this run shows older files."""
    loaded = loaded_states(context, _TAG)
    return RELOAD if loaded and loaded_tags()[_TAG] not in loaded else None


@contextmanager
def with_reload_hint(context: StepContext | None) -> Iterator[None]:
    """Add the advice to reload, where it applies, as a note on any error that the user can fix."""
    try:
        yield
    except UserError as error:
        if (
            context
            and (hint := reload_hint(context))
            and hint not in getattr(error, "__notes__", ())
        ):
            error.add_note(hint)
        raise
