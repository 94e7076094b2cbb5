"""Fail a step with a message for a person, and find that message again after the run."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from asset_checks.io_manager_loader import StepContext
from asset_checks.ui_reload import is_ui
from ridescore_core import CannotRun, UserError

_EXIT_STATUS = "exit_status"


def error_text(error: Exception, context: StepContext | None) -> str:
    """Return an error's text, with its next step worded for where the run was launched."""
    return error.render(is_ui(context)) if isinstance(error, UserError) else str(error)


@contextmanager
def plain_failures(context: StepContext | None = None) -> Iterator[None]:
    """Turn an error that the user can put right into a step failure with no stack trace."""
    try:
        yield
    except (UserError, OSError) as error:
        status = getattr(error, "exit_status", CannotRun.exit_status)
        text = error_text(error, context)
        raise dg.Failure(text, {_EXIT_STATUS: status}, allow_retries=False) from None


def step_failures(result: dg.ExecuteInProcessResult) -> list[tuple[str, int]]:
    """Return each failure's message and exit status. A bug's message is its stack trace."""
    found = []
    for event in result.all_events:
        if event.is_step_failure:
            data = event.step_failure_data
            ours = data.user_failure_data
            if ours and _EXIT_STATUS in ours.metadata:
                found.append((ours.description or "", int(str(ours.metadata[_EXIT_STATUS].value))))
            else:
                found.append((f"{event.step_key}: {data.error_display_string}", 2))
    if not (found or result.success):
        found = [(event.message or "", 2) for event in result.all_events if event.is_job_failure]
    return found
