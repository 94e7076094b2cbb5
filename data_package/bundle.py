"""What a build hands over to be published."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from descriptions.model import Description


@dataclass(frozen=True)
class BundledDataset:
    description: Description
    description_file: Path
    data_file: Path
    """(Geo)Parquet that has passed its checks."""
    facts: Mapping[str, int | float]
    """What the stage reported about its own run, such as `crash_count_p95`."""


@dataclass(frozen=True)
class BundledSource:
    file: str
    title: str
    sha256: str
    url: str | None
    """Where it was fetched, if known. Free text in snapshots that we did not fetch."""
    fetched_at: str | None


@dataclass(frozen=True)
class Bundle:
    name: str
    sample: bool
    """Made-up data, which must say so wherever it is shown."""
    snapshot_date: date
    datasets: tuple[BundledDataset, ...]
    sources: tuple[BundledSource, ...]
