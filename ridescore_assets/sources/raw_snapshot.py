"""A snapshot: a folder named by its date, with the source files and how each was fetched."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path

import msgspec

from ridescore_assets.sources.declared import FETCH_LOG, REVISIONS, Source
from ridescore_core import CannotRun, DataError, sha256_of

SAMPLE_URL = "sample: made-up data"
_SAMPLE_MARKS = {
    "roadway_block.geojson": b"5feceb66ffc86f38d952786c6d696c79",
    "dc_boundary.geojson": b"Sample City",
}
"""Text near the start of the sample's files that marks them: a block's key, and the city's name."""
_START_BYTES = 1 << 16


@dataclass(frozen=True)
class FileRecord:
    """A file's entry in the fetch log: where and when it was fetched, and its hash."""

    url: str | None = None
    fetched_at: str | None = None
    request: str | None = None
    sha256: str = ""


@dataclass(frozen=True)
class RawSnapshot:
    """One day's source files. None is ever replaced: a later copy goes in a numbered revision."""

    folder: Path
    added: Path | None = field(default=None, compare=False)
    """Numbered folders with the sources that were declared after this snapshot was taken."""

    @property
    def date(self) -> date:
        return date.fromisoformat(self.folder.name)

    @property
    def is_sample(self) -> bool:
        """Whether this is the sample or a copy of it, with or without its fetch log."""
        if (log := self.folder / FETCH_LOG).is_file():
            return SAMPLE_URL.encode() in log.read_bytes()
        return any(mark in _first_bytes(self.folder / file) for file, mark in _SAMPLE_MARKS.items())

    def find(self, source: Source) -> Path | None:
        """Return the source's newest file in the snapshot, or else its newest in `added`."""
        added = None if source.is_required else self.added
        folders = [*_numbered(self.folder / REVISIONS), self.folder, *_numbered(added)]
        return next(filter(Path.is_file, (each / source.file for each in folders)), None)

    def path(self, source: Source) -> Path:
        if not (path := self.find(source)):
            raise DataError(f"{self.folder / source.file} is missing from its snapshot")
        return path

    def record(self, source: Source) -> FileRecord:
        """Return the file's hash, with its origin if the fetch log records that same hash."""
        path = self.path(source)
        found = FileRecord(sha256=file_hash(path))
        logged = _fetch_log(path.with_name(FETCH_LOG)).get(source.file, found)
        return logged if logged.sha256 == found.sha256 else found


def file_hash(path: Path) -> str:
    """Return the file's SHA-256, which is cached until the file changes."""
    now = path.stat()
    return _hash(path, now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns)


@cache
def _hash(path: Path, *_: int) -> str:
    return sha256_of(path)


def _first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def _numbered(parent: Path | None) -> Iterator[Path]:
    """Yield the numbered subfolders, newest first."""
    folders = (path for path in (parent.glob("*") if parent else ()) if path.name.isdecimal())
    yield from sorted(folders, key=lambda path: -int(path.name))


def next_numbered(parent: Path) -> Path:
    return parent / str(1 + next((int(path.name) for path in _numbered(parent)), 0))


def _fetch_log(path: Path) -> dict[str, FileRecord]:
    if not path.exists():
        return {}
    try:
        return msgspec.convert(json.loads(path.read_bytes()), dict[str, FileRecord])
    except (ValueError, msgspec.ValidationError) as error:
        raise DataError(f"{path} is damaged: {error}") from None


def write_fetch_log(folder: Path, origins: Mapping[str, FileRecord]) -> None:
    """Record each file's address and time of fetching, beside its size and hash."""
    log = {
        name: {
            "url": origin.url,
            "fetched_at": origin.fetched_at,
            "bytes": (folder / name).stat().st_size,
            "sha256": sha256_of(folder / name),
            **({"request": origin.request} if origin.request else {}),
        }
        for name, origin in origins.items()
    }
    (folder / FETCH_LOG).write_text(json.dumps(log, indent=2) + "\n", encoding="utf-8")


def snapshots_in(folder: Path) -> list[RawSnapshot]:
    """Return the folder's snapshots, oldest first, or the folder itself if it is a snapshot."""
    if not folder.is_dir():
        return []
    inside = sorted(folder.glob("[!._]*/"))
    if misnamed := next(filter(_is_misnamed, inside), None):
        # Passing over it would quietly build from an older snapshot.
        raise CannotRun(
            f"{misnamed} is not named by a real date written as YYYY-MM-DD\n"
            "rename it, or start its name with _ to have it passed over"
        )
    dated = [*filter(_is_dated, inside)] or filter(_is_dated, [folder])
    return [RawSnapshot(path) for path in dated]


def newest_snapshot(folder: Path, day: date) -> RawSnapshot:
    """Return the folder's newest snapshot on or before the day."""
    snapshots = snapshots_in(folder)
    if not snapshots:
        raise CannotRun(f"{folder} holds no snapshot: a folder named by its date, as 2026-08-05")
    if snapshots[0].date > day:
        raise CannotRun(
            f"{folder} holds no snapshot on or before {day}: its oldest is {snapshots[0].date}"
        )
    return [snapshot for snapshot in snapshots if snapshot.date <= day][-1]


def _is_dated(path: Path) -> bool:
    try:
        return date.fromisoformat(path.name).isoformat() == path.name
    except ValueError:
        return False


def _is_misnamed(folder: Path) -> bool:
    """Return whether a folder with no valid date looks like a snapshot, by its name or files."""
    if _is_dated(folder):
        return False
    has_files = any((folder / file).exists() for file in (FETCH_LOG, *_SAMPLE_MARKS))
    return has_files or bool(re.search(r"\d+\D\d+\D\d+|\d{8}", folder.name))
