"""A share of the watch list that one process captures, and the results that it hands on."""

import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from drift.watch.resource import Failure
from ridescore_core import CannotRun, atomic_file

_MAX_RUN_SECONDS = 6 * 24 * 3600


@dataclass
class CaptureResults:
    """Which resources were captured, and which failed."""

    found: dict[str, str] = field(default_factory=dict)
    """For each resource, whether it was `profiled` or `unchanged`."""
    failures: list[Failure] = field(default_factory=list)

    def add(self, other: "CaptureResults") -> None:
        self.found |= other.found
        self.failures += other.failures


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1
    run: str = ""
    """The run's id, which keeps its results apart from those of an overlapping run."""

    def takes(self, name: str) -> bool:
        """Return whether a target is this shard's. Only its name counts, so all shards agree."""
        return zlib.crc32(ascii(name).encode()) % self.count == self.index

    def save(self, results: CaptureResults, folder: Path) -> None:
        with atomic_file(self._file(folder)) as path:
            path.write_bytes(msgspec.json.encode(results))

    def load(self, folder: Path) -> CaptureResults:
        if not self._file(folder).is_file():
            raise CannotRun(
                f"shard {self.index} has left nothing in {folder}: run the whole job,"
                " with one data folder that every worker shares"
            )
        return msgspec.json.decode(self._file(folder).read_bytes(), type=CaptureResults)

    def clean_up(self, folder: Path) -> None:
        """Delete this shard's results, and any that a killed run left."""
        self._file(folder).unlink()
        for path in self._file(folder).parent.iterdir():
            if time.time() - path.stat().st_mtime > _MAX_RUN_SECONDS:
                path.unlink()

    def _file(self, folder: Path) -> Path:
        return folder / "shards" / f"{self.run}.{self.index}.json"


WHOLE = Shard()
