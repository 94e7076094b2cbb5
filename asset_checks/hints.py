"""The next steps that a report offers, as commands that work in the project that it is about."""

import shlex
from dataclasses import dataclass

from ridescore_core import NextStep


@dataclass(frozen=True)
class Hints:
    """How to word the `describe` and `check` commands for one project's data."""

    options: tuple[str, ...] | None = ()
    """The options that lead the commands to this data, or None if no command can reach it."""
    recheck: str | None = None
    """The command to run once a fault is corrected, where that is not `check`."""
    in_ui: bool = False
    """Whether the report is read in Dagster's UI rather than in a terminal."""

    def describe(self, dataset: str) -> NextStep | None:
        """Return the step that updates the dataset's description."""
        command = self._command("describe", dataset)
        return NextStep(command) if command else None

    def check(self, dataset: str) -> NextStep | None:
        """Return the step that checks the dataset again."""
        command = self.recheck or self._command("check", dataset)
        ui_action = f"materialize {dataset} and what depends on it"
        return NextStep(command, ui_action) if command else None

    def _command(self, name: str, dataset: str) -> str | None:
        if self.options is None:
            return None
        return shlex.join(["ridescore", name, dataset, *self.options])
