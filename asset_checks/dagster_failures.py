"""Fail a step with a message for a person, and find that message again after the run."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from ridescore_core import CannotRun, UserError

_EXIT_STATUS = "exit_status"


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        status = getattr(error, "exit_status", CannotRun.exit_status)
        raise dg.Failure(str(error), {_EXIT_STATUS: status}, allow_retries=False) from None


def step_failures(result: dg.ExecuteInProcessResult) -> list[tuple[str, int]]:
    """The message and exit status of each failure. A fault in code keeps its stack trace."""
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
