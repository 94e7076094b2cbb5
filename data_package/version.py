"""The version number `shape.values.description`, and the rules for the next one."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple

VersionPart = Literal["shape", "values", "description"]

DRAFT = "draft"
NUMBERED = r"(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)"


class Version(NamedTuple):
    shape: int
    values: int
    description: int

    @classmethod
    def of(cls, numbered: str) -> "Version":
        return cls(*map(int, numbered.split(".")))

    def __str__(self) -> str:
        return f"{self.shape}.{self.values}.{self.description}"

    def after(self, moved: Collection[VersionPart]) -> "Version":
        """Return the next version. A change of shape resets the other two, independent, parts."""
        if "shape" in moved:
            return Version(self.shape + 1, 0, 0)
        return Version(
            self.shape,
            self.values + ("values" in moved),
            self.description + ("description" in moved),
        )

    def successors(self) -> list["Version"]:
        """Return every version that can directly follow this one."""
        moves: list[list[VersionPart]] = [["values"], ["description"], ["values", "description"]]
        return [*map(self.after, moves), self.after(["shape"])]


FIRST = Version(1, 0, 0)


def version_named(name: str) -> Version | None:
    return Version.of(name) if re.fullmatch(NUMBERED, name) else None
