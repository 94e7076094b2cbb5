"""A snapshot: a folder named by its date, with the source files and how each was fetched."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import msgspec

from table_io.errors import CannotRun, DataError
from table_io.whole_files import sha256_of

FETCH_LOG = "fetch.json"
SAMPLE_URL = "sample: made-up data"


@dataclass(frozen=True)
class SourceFile:
    name: str
    title: str
    key: tuple[str, ...]
    layer: str


SOURCE_FILES = {
    "roadway_block": SourceFile(
        "roadway_block.geojson",
        "Roadway blocks",
        ("BLOCKKEY",),
        "Transportation_WebMercator/MapServer/163",
    ),
    "crash_reports": SourceFile(
        "crashes.json", "Crashes in DC", ("CRIMEID",), "Public_Safety_WebMercator/MapServer/24"
    ),
    "dc_boundary": SourceFile(
        "dc_boundary.geojson",
        "Washington DC boundary",
        (),
        "Administrative_Other_Boundaries_WebMercator/MapServer/10",
    ),
}
"""By the name under which a stage asks for each."""


@dataclass(frozen=True)
class FileRecord:
    sha256: str = ""
    url: str | None = None
    fetched_at: str | None = None


@dataclass(frozen=True)
class RawSnapshot:
    folder: Path

    @property
    def date(self) -> date:
        return date.fromisoformat(self.folder.name)

    @property
    def is_sample(self) -> bool:
        """True of a copy of the sample too, wherever it lies."""
        log = self.folder / FETCH_LOG
        return log.is_file() and SAMPLE_URL.encode() in log.read_bytes()

    def path(self, source: SourceFile) -> Path:
        path = self.folder / source.name
        if not path.is_file():
            raise DataError(f"{path} is missing from its snapshot")
        return path

    def records(self) -> dict[str, FileRecord]:
        """Each file's hash, and its origin where the fetch log speaks of these very bytes."""
        logged = self._fetch_log()
        records = {}
        for source in SOURCE_FILES.values():
            found = FileRecord(sha256_of(self.path(source)))
            claim = logged.get(source.name, found)
            records[source.name] = claim if claim.sha256 == found.sha256 else found
        return records

    def _fetch_log(self) -> dict[str, FileRecord]:
        path = self.folder / FETCH_LOG
        if not path.exists():
            return {}
        try:
            return msgspec.convert(json.loads(path.read_bytes()), dict[str, FileRecord])
        except (ValueError, msgspec.ValidationError) as error:
            raise DataError(f"{path} is damaged: {error}") from None


def write_fetch_log(folder: Path, origins: Mapping[str, tuple[str, datetime]]) -> None:
    """Record each file's address and time of fetching, beside its size and hash."""
    log = {
        name: {
            "url": url,
            "fetched_at": moment.isoformat(timespec="seconds"),
            "bytes": (folder / name).stat().st_size,
            "sha256": sha256_of(folder / name),
        }
        for name, (url, moment) in origins.items()
    }
    (folder / FETCH_LOG).write_text(json.dumps(log, indent=2) + "\n", encoding="utf-8")


def snapshots_in(folder: Path) -> list[RawSnapshot]:
    """Oldest first. A folder that is itself a snapshot holds just that one."""
    if not folder.is_dir():
        return []
    dated = sorted(filter(_is_dated, folder.iterdir())) or filter(_is_dated, [folder])
    return [RawSnapshot(path) for path in dated]


def newest_snapshot(folder: Path, day: date) -> RawSnapshot:
    """The newest one on or before the day."""
    snapshots = snapshots_in(folder)
    if not snapshots:
        raise CannotRun(f"{folder} holds no snapshot: a folder named by its date, as 2026-08-05")
    if snapshots[0].date > day:
        raise CannotRun(
            f"{folder} holds no snapshot on or before {day}: its oldest is {snapshots[0].date}"
        )
    return [snapshot for snapshot in snapshots if snapshot.date <= day][-1]


def _is_dated(path: Path) -> bool:
    if not (path.is_dir() and re.fullmatch(r"\d{4}-\d\d?-\d\d?", path.name)):
        return False
    try:
        date.fromisoformat(path.name)
    except ValueError:  # Passing over it would quietly build from an older snapshot.
        raise CannotRun(f"{path} is not named by a real date written as YYYY-MM-DD") from None
    return True
