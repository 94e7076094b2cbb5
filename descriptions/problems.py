"""What is wrong with a description, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from ridescore_core import DataError


class DescriptionError(DataError):
    """A description is missing or malformed. The message says where, and what to run or fix."""


class Undescribed(DescriptionError):
    """A dataset has no description yet."""


@dataclass(frozen=True, order=True)
class Problem:
    """A mistake at a line and column of a file."""

    path: Path
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.message}"


class Malformed(DescriptionError):
    """A YAML file has mistakes, which are all listed in `problems`."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = sorted(problems)

    @property
    def message(self) -> str:
        return "\n".join(map(str, self.problems))


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a `; did you mean ...?` ending for a message, or nothing if no choice is close."""
    folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word[:100].casefold(), folded, n=1)
    return f"; did you mean {folded[close[0]]!r}?" if close else ""
