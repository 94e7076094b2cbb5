"""Errors that are shown to a person as a message and a next step, without a stack trace."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NextStep:
    """What to do about an error: a command, and its equivalent in Dagster's UI if it has one."""

    command: str
    ui_action: str | None = None
    purpose: str | None = None
    """Why to do it, where that is not plain, such as `to see what changed`."""

    def render(self, in_ui: bool = False) -> str:
        """Return the step as a line for a terminal, or for Dagster's UI."""
        action = f"run: {self.command}"
        if in_ui:
            action = self.ui_action or f"in a terminal, {action}"
        return f"{self.purpose}, {action}" if self.purpose else action


class UserError(Exception):
    """An error that the user can put right. `str()` gives it as a terminal shows it."""

    exit_status: int

    def __init__(self, *args: object, next_step: NextStep | None = None) -> None:
        super().__init__(*args)
        self.next_step = next_step

    @property
    def message(self) -> str:
        """What went wrong, without the next step."""
        return super().__str__()

    def render(self, in_ui: bool = False) -> str:
        """Return the message, the next step and any notes, each on a line of its own."""
        step = [self.next_step.render(in_ui)] if self.next_step else []
        return "\n".join([self.message, *step, *getattr(self, "__notes__", ())])

    def __str__(self) -> str:
        return self.render()


class DataError(UserError):
    """The data or a description is at fault."""

    exit_status = 1


class CannotRun(UserError):
    """The command could not do its work: a missing file, a bad setting, a server that is down."""

    exit_status = 2


class Unavailable(CannotRun):
    """A dataset's data is not there to be read."""
