"""The version number `shape.values.description`, and the rules for the next one."""

import re
from collections.abc import Collection
from typing import Literal, NamedTuple, get_args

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


def next_version(
    compared: Version | None, highest: Version | None, moved: Collection[VersionPart]
) -> Version:
    """Return the number of a package whose `moved` parts differ from the version `compared`.

    `highest` is another number if later versions were withdrawn. The new number follows it, and
    each part in which it differs moves too, so that equal parts still mean equal content.
    """
    if not (compared and highest):
        return highest.after(["shape"]) if highest else FIRST
    parts = zip(get_args(VersionPart), compared, highest, strict=True)
    return highest.after({*moved, *(p for p, a, b in parts if a != b)}) if moved else compared


def version_named(name: str) -> Version | None:
    return Version.of(name) if re.fullmatch(NUMBERED, name) else None
