"""The commands that a report offers next, each fit to run in the project that it is about."""

import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class Hints:
    options: tuple[str, ...] | None = ()
    """What leads `describe` and `check` to this data. None where no command can reach it."""
    recheck: str | None = None
    """What to run once a fault is corrected, where that is not `check`."""
    in_ui: bool = False
    """The reader is in Dagster's UI, and is sent to a terminal only for what it cannot do."""

    def describe(self, dataset: str) -> list[str]:
        return self._run("describe", dataset)

    def check(self, dataset: str) -> list[str]:
        if self.in_ui:
            return [f"materialize {dataset} and what depends on it"]
        return [f"run: {self.recheck}"] if self.recheck else self._run("check", dataset)

    def _run(self, command: str, dataset: str) -> list[str]:
        if self.options is None:
            return []
        words = shlex.join([command, dataset, *self.options])
        return [f"{'in a terminal, ' * self.in_ui}run: ridescore {words}"]
