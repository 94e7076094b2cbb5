"""The layout of the data folder for one source. The sample shares no output with real data."""

import os
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from filelock import FileLock

from asset_checks import Hints
from ridescore_assets.settings import MAIN_PACKAGE, Settings
from ridescore_assets.sources.raw_snapshot import RawSnapshot, newest_snapshot, snapshots_in
from ridescore_core import CannotRun, NextStep, Unavailable, atomic_file, expand_home

SAMPLE = "sample"
LIVE = "live"
REAL_NAME = "ridescoredc"
BUILD = NextStep("ridescore build", "launch the job build")
DRIFT_RUN = NextStep("ridescore drift run", "launch the job weekly_drift")
HINTS = Hints(recheck=BUILD.command)


@dataclass(frozen=True)
class Project:
    """The snapshots, datasets and packages that belong to one source."""

    settings: Settings
    source: str
    """`sample`, `live`, or the absolute path of a folder of snapshots."""
    sample: bool

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Follow the source in the settings, or else the one last built, or else the sample."""
        source = settings.source or _read_marker(settings.data / "last-source") or SAMPLE
        if source in (SAMPLE, LIVE):
            return cls(settings, source, sample=source == SAMPLE)
        folder = expand_home(source).resolve()
        snapshots = (RawSnapshot(path) for path in (folder, *folder.glob("[0-9]*")))
        return cls(settings, str(folder), any(snapshot.is_sample for snapshot in snapshots))

    def watched(self) -> Self:
        """Return the weekly job's project: the named source, or else the last real one."""
        last_real = _read_marker(self.settings.data / "last-snapshot")
        if self.settings.source or not (self.sample and last_real):
            return self
        folder = Path(last_real).parent
        is_live = folder == self.settings.data / "raw"
        return replace(self, source=LIVE if is_live else str(folder), sample=False)

    @property
    def name(self) -> str:
        return f"{REAL_NAME}-sample" if self.sample else REAL_NAME

    @property
    def is_in_use(self) -> bool:
        """Whether anyone has named a source or built one, rather than just kept the default."""
        return bool(self.settings.source) or (self.settings.data / "last-source").exists()

    @property
    def label(self) -> str:
        """The source's name in messages."""
        return f"{self.source} (made-up sample data)" if self.sample else self.source

    @property
    def snapshots(self) -> Path:
        return self._home / "raw" if self.source in (SAMPLE, LIVE) else Path(self.source)

    @property
    def added(self) -> Path:
        """The folder for source files that were fetched because a snapshot lacks them."""
        return self._home / "added"

    @property
    def datasets(self) -> Path:
        return self._home / "datasets"

    @property
    def _home(self) -> Path:
        return self.settings.data / SAMPLE if self.sample else self.settings.data

    def packages(self, asset: str) -> str:
        """Return where a package asset publishes. For `data_package_x`, the name ends in `_x`."""
        main = self.settings.into if self.settings.into and not self.sample else None
        return (main or str(self._home / "packages")).rstrip("/") + asset.removeprefix(MAIN_PACKAGE)

    def dataset_file(self, dataset: str) -> Path:
        return self.datasets / f"{dataset}.parquet"

    def built_file(self, dataset: str) -> Path:
        """Return a dataset's file, or raise `Unavailable` if it is not built."""
        path = self.dataset_file(dataset)
        if not path.is_file():
            raise Unavailable(f"{dataset} is not built from {self.label}", next_step=BUILD)
        return path

    def lock(self) -> FileLock:
        return data_lock(self.settings.data)

    def select(self, snapshot: RawSnapshot) -> None:
        """Make this the source and snapshot that later steps and commands follow."""
        _write_marker(self._home / "last-snapshot", str(snapshot.folder))
        _write_marker(self.settings.data / "last-source", self.source)

    def selected_snapshot(self, day: date | None = None) -> RawSnapshot:
        """Return the newest snapshot on or before `day`, or with no day the last selected."""
        last = _read_marker(self._home / "last-snapshot")
        snapshots = snapshots_in(self.snapshots)
        if day is None and last and RawSnapshot(Path(last)) in snapshots:
            return RawSnapshot(Path(last), self.added)
        if not snapshots and self.source in (SAMPLE, LIVE):
            raise CannotRun(f"there is no snapshot of {self.label} yet", next_step=BUILD)
        return self.newest_snapshot(day or date.today())

    def newest_snapshot(self, day: date) -> RawSnapshot:
        return replace(newest_snapshot(self.snapshots, day), added=self.added)


def data_lock(data: Path) -> FileLock:
    """Return the data folder's write lock. It is reentrant, and ends with its process."""
    if data.is_file():
        raise CannotRun(f"the data folder {data} is a file: set RIDESCORE_DATA to a folder")
    try:
        data.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=data).close()
    except OSError as error:
        raise CannotRun(
            f"the data folder {data} cannot be written to: {error.strerror}\n"
            "change its permissions, or set RIDESCORE_DATA to another folder"
        ) from None
    return FileLock(data / ".lock", is_singleton=True)


def _read_marker(path: Path) -> str | None:
    return os.fsdecode(path.read_bytes()) if path.is_file() else None


def _write_marker(path: Path, value: str) -> None:
    with atomic_file(path) as partial:
        partial.write_bytes(os.fsencode(value))
