"""A held package: one that a person must look at before it takes a version."""

import hashlib
from pathlib import Path

from data_package.descriptor import Descriptor, Hold
from ridescore_core import DataError, printable

_ID_DIGITS = 11


class Held(DataError):
    """The package passed its checks but looks damaged, and waits for a person to accept it."""

    def __init__(self, newest: Descriptor, hold: Hold, path: Path, accept: str | None) -> None:
        self.hold, self.path = hold, path
        lines = [
            f"{newest.name} is held as {hold.id}, and took no version. Since {newest.version}:",
            *(f"  {printable(reason)}" for reason in hold.reasons),
            f"Look at it in {path}",
        ]
        if accept:
            lines.append(f"{printable(accept)} was accepted, but this content is not that.")
        lines.append(f"If it is right, accept {hold.id} to release exactly this content.")
        super().__init__("\n".join(lines))


def hold_id(newest: Descriptor, digest: str) -> str:
    """Return an id for this content following the newest package.

    It starts with a letter, so that YAML reads it as text.
    """
    return "h" + hashlib.sha256(f"{newest.digest} {digest}".encode()).hexdigest()[:_ID_DIGITS]


def held_folder(packages: Path) -> Path:
    """Return the hidden folder for held packages. It is outside the folder that gets uploaded."""
    return packages.with_name(f".{packages.name}.held")
