"""What is handed over to be published."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from data_package.manifest import Manifest
from descriptions.document import Document
from descriptions.model import Description
from table_io.table import Table

Facts = Mapping[str, int | float]
"""What was recorded about the making of a dataset, such as how many rows were left out."""


@dataclass(frozen=True)
class BundledDataset:
    description: Description
    document: Document
    """The description as its author wrote it."""
    table: Table
    """It has passed its checks."""
    facts: Facts
    code: str | None = None
    """The fingerprint of the code that made it."""
    tolerated: tuple[str, ...] = ()
    """Each disagreement with its description that the description tolerates."""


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
class Bundle:
    manifest: Manifest
    as_of: date
    datasets: tuple[BundledDataset, ...]
    raw_files: tuple[RawFile, ...] = ()
