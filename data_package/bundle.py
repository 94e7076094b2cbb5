"""What one run is to publish: its plan, and the datasets once they have passed the gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from data_package.dataset import Dataset
from data_package.manifest import Manifest
from descriptions import Document


@dataclass(frozen=True)
class RawFile:
    """A file that the datasets were made from."""

    file: str
    title: str
    sha256: str
    url: str | None
    """Where it was fetched, if known. Free text where we did not fetch it."""
    fetched_at: str | None
    credit: str | None = None


@dataclass(frozen=True)
class Plan:
    """What one run is to publish, and what it knows of how the data was made."""

    manifest: Manifest
    datasets: Sequence[str]
    into: Path
    as_of: date = field(default_factory=date.today)
    raw_files: Sequence[RawFile] = ()
    facts: Mapping[str, Mapping[str, int | float]] = field(default_factory=dict)
    """By dataset, what was recorded about its making, such as how many rows were left out."""
    code: Mapping[str, str | None] = field(default_factory=dict)
    """By dataset, the fingerprint of the code that made it."""
    origin: str | None = None
    """Where the data came from, for the asset's page."""
    accept: str | None = None
    """The id of a held package that a person has looked at."""
    is_main: bool = True
    """Whether it is the package that RIDESCORE_PREVIOUS is about, of a project's several."""
    objections: Sequence[str] = ()
    """The project's own reasons to withhold the package."""


@dataclass(frozen=True)
class CheckedData:
    plan: Plan
    datasets: Mapping[str, Dataset]
    documents: Mapping[str, Document]
    """Each description as its author wrote it."""
    tolerated: Mapping[str, Sequence[str]]
    """By dataset, each disagreement with its description that the description tolerates."""
