"""The interface of a store, in which each file is named by its path from the store's root."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory

from ridescore_core import CannotRun, DataError, public_url

PathOrUrl = str | Path

CHANGES = "changes"
"""The folder with a subfolder for each version's old and new values."""


class NotFound(CannotRun):
    """The store answered, and clearly has no such file."""


class Superseded(Exception):
    """Another publisher committed first, so what was read in this transaction is out of date."""


def display_name(location: PathOrUrl) -> str:
    """Return a location for messages. A URL loses its login and query, which may be secret."""
    return public_url(str(location)) if "://" in str(location) else str(location)


class Store(ABC):
    """Files that can be read."""

    @abstractmethod
    def at(self, name: str = "") -> PathOrUrl:
        """Return the path or URL of a file or subfolder, or by default of the store itself."""

    @abstractmethod
    def fetch(self, name: str, path: Path, limit: int) -> Path:
        """Copy a file of at most `limit` bytes to `path` and return that, or raise `NotFound`."""

    def read(self, name: str, limit: int) -> bytes:
        with TemporaryDirectory(prefix="ridescore-") as scratch:
            return self.fetch(name, Path(scratch, "file"), limit).read_bytes()

    def __str__(self) -> str:
        return display_name(self.at())

    def _save(self, name: str, chunks: Iterable[bytes], size: int, path: Path, limit: int) -> Path:
        """Write a download to `path`. `size` is what its source declared, or 0."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                if max(file.tell(), size) > limit:
                    shown = display_name(self.at(name))
                    raise DataError(f"{shown} is larger than the limit of {limit >> 20:,} MiB")
        return path


class WritableStore(Store):
    """Files that can also be listed and written, each one whole or not at all."""

    local: Path
    """The folder on this machine for drafts. Held packages lie beside it."""

    @property
    def held(self) -> Path:
        """The hidden folder for held packages, which is outside all that is published."""
        return self.local.with_name(f".{self.local.name}.held")

    @abstractmethod
    def names(self, folder: str = "") -> set[str]:
        """Return the name of every file below a folder, from the store's root."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """Write a small file, unless it has this content already."""

    @abstractmethod
    def copy(self, source: str, target: str) -> None:
        """Copy a file within the store, unless the target is known to be the same."""

    @abstractmethod
    def delete(self, names: Iterable[str]) -> None:
        """Delete those of the files that exist."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[None]:
        """Run a block whose commits follow from what it read, or else raise `Superseded`."""

    @abstractmethod
    def commit(self) -> AbstractContextManager[Path]:
        """Yield an empty local folder, whose files join the store if the block succeeds."""
