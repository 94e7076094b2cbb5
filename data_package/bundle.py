"""The inputs of publishing: a run's plan, and the datasets that passed the publishing gate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from data_package.dataset import Dataset
from data_package.manifest import Manifest
from data_package.stores.base import PathOrUrl
from descriptions import Document
from ridescore_core import UserError


@dataclass(frozen=True)
class RawFile:
    """A file that the datasets were made from."""

    file: str
    title: str
    sha256: str
    url: str | None
    """The URL from which it was fetched, or free text if it came some other way."""
    fetched_at: str | None
    credit: str | None = None


@dataclass(frozen=True)
class Plan:
    """What one run is to publish, and what it knows of how the data was made."""

    manifest: Manifest
    datasets: Sequence[str]
    into: PathOrUrl
    """The packages folder: a path, or a bucket's URL."""
    as_of: date = field(default_factory=date.today)
    raw_files: Sequence[RawFile] = ()
    facts: Mapping[str, Mapping[str, int | float]] = field(default_factory=dict)
    """For each dataset, numbers recorded as it was built, such as how many rows were left out."""
    code: Mapping[str, str | None] = field(default_factory=dict)
    """For each dataset, the version of the code that built it."""
    origin: str | None = None
    """Where the data came from, as shown on the asset's page in Dagster."""
    accept: str | None = None
    """The id of a held package that a person has looked at. It must release this package."""
    shares_accept: bool = False
    """Whether `accept` may be for another package, so that the caller sees that it was used."""
    is_main: bool = True
    """Whether RIDESCORE_PREVIOUS refers to this package, in a project that has several."""
    objections: Sequence[str | UserError] = ()
    """The project's own reasons to withhold the package."""


@dataclass(frozen=True)
class CheckedData:
    """A plan with its datasets, which have passed their checks and are staged on disk."""

    plan: Plan
    datasets: Mapping[str, Dataset]
    documents: Mapping[str, Document]
    """Each description as its author wrote it."""
    tolerated: Mapping[str, Sequence[str]]
    """For each dataset, the message of each violation that its description tolerates."""
