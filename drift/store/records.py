"""The values that the history stores."""

import base64
import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import msgspec

from drift.cascade import Verdict
from drift.gates import DriftContext
from drift.snapshot import Counts, SchemaSnapshot
from drift.summary import Summary, deciding_verdict
from ridescore_core import DataError

Reader = Literal["file", "table", "source", "dataset"]


class Validators(msgspec.Struct, frozen=True, array_like=True):
    """What a conditional request needs, to ask whether a download has changed."""

    etag: str = ""
    modified: str = ""
    cache_key: str = ""
    """The hash of the address and the settings, which must also be unchanged."""


NO_VALIDATORS = Validators()


@dataclass(frozen=True, kw_only=True)
class SourceMetadata:
    """What a resource's entry, server, catalogue or maker says of it."""

    key: tuple[str, ...] = ()
    location: str = ""
    """The hash of what its entry points at."""
    published: datetime | None = None
    built_from: str | None = None
    """For a dataset, the folder of raw files behind it."""
    made_by: tuple[str | None, str | None] = (None, None)
    """For a dataset, the parser and normalization versions of the code that made it."""
    series: bool = False
    """Whether it is one part of a series, or one partition of an asset."""
    address: str = ""
    """The hash of the URL that it came from."""
    title: str = ""
    file_name: str = ""
    """The title and the file name that a catalogue gives it."""
    validators: Validators = NO_VALIDATORS
    is_sibling: bool = False
    """Its id in a catalogue now points at what was another file of the same dataset."""


@dataclass(frozen=True)
class CaptureMetadata(SourceMetadata):
    """What is known of a capture without profiling. It is stored: a new field needs a default."""

    content: str
    """The SHA-256 of its bytes."""
    reader: Reader
    parser_version: str
    format: dict[str, str | int | list[str]] = field(default_factory=dict)
    """The `format` settings that it is read with."""

    @property
    def profiled(self) -> tuple[object, ...]:
        """Return everything that the snapshot depends on."""
        # Every partition is given its asset's latest code version, whichever one made it.
        made_by = None if self.series else self.made_by
        return self.content, self.reader, self.parser_version, self.key, self.format, made_by


NoticeKind = Literal[
    "unreachable", "unreadable", "skipped", "truncated", "unsure", "unchecked",
    "vanished", "unwatched", "split", "rekeyed", "ambiguous", "duplicate",
]  # fmt: skip
FAILURE_KINDS = ("unreachable", "unreadable")
"""The notices of a resource that could not be seen."""
FindingKind = Literal["change", "unchecked", "unavailable"]


def finding_id(*facts: object) -> str:
    return base64.b32encode(hashlib.sha256(ascii(facts).encode()).digest()).decode()[:10].lower()


@dataclass(frozen=True)
class Capture:
    """One version of a resource, as the history has it."""

    id: int
    resource_id: int
    resource: str
    metadata: CaptureMetadata
    snapshot: str
    """The digest under which its snapshot is stored."""
    is_truncated: bool


@dataclass(frozen=True)
class Loss:
    """Rows or values that went missing, and the last capture that had them."""

    last_intact: Capture
    lost: frozenset[str | None]
    """The columns' names; None stands for the rows."""


@dataclass(frozen=True)
class BaselineState:
    """What a resource's next capture will be compared with."""

    baseline: Capture | None = None
    finding: str | None = None
    fallback: Capture | None = None
    """The finding that the last change opened, and the baseline from before that change."""
    losses: tuple[Loss, ...] = ()
    """The losses that have not been undone, oldest first."""
    stale: Capture | None = None
    stale_since: int = 0
    """The latest capture if it is a stale copy, and the run since which each has been one."""
    past: tuple[Counts, ...] = ()
    """The counts of recent versions, by which a change in rows or nulls is judged."""

    @property
    def captures(self) -> list[Capture]:
        """Return every capture that may still be compared."""
        intact = (loss.last_intact for loss in self.losses)
        return list(filter(None, [self.baseline, self.fallback, self.stale, *intact]))


@dataclass(frozen=True)
class Comparison:
    """A verdict with all that it was derived from."""

    before: SchemaSnapshot
    after: SchemaSnapshot
    context: DriftContext
    verdict: Verdict


@dataclass(frozen=True)
class Closure:
    outcome: str
    """A person's resolution, or `taken_back`, `returned` or `unwatched`."""
    note: str | None
    closed: str


@dataclass(frozen=True)
class Finding:
    id: str
    resource: str
    kind: FindingKind
    title: str = ""
    """What a catalogue calls the resource."""
    detail: str = ""
    """Why it is unchecked or unavailable."""
    verdict: Verdict | None = None
    opened: str = ""
    closure: Closure | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        is_change = self.kind == "change"
        return self.verdict.change_classes if is_change and self.verdict else (self.kind,)


@dataclass(frozen=True)
class Notice:
    """Something to know about a resource, other than a verdict or a finding."""

    resource: str
    kind: NoticeKind
    detail: str
    last_capture: int | None = None
    """The capture with which a resource departed."""


@dataclass(frozen=True)
class Transition:
    """The state after one capture, with the comparisons and findings that led to it."""

    capture: Capture
    state: BaselineState
    comparisons: tuple[Comparison, ...] = ()
    finding: Finding | None = None
    """A finding that opens, whose verdict is that of the last comparison."""
    taken_back: tuple[str, Comparison] | None = None
    """An earlier finding, and its pair as G7 cleared it."""
    notices: tuple[Notice, ...] = ()

    @property
    def verdict(self) -> Verdict | None:
        """Return the verdict under which the capture is counted, if it was compared."""
        verdicts = [pair.verdict for pair in self.comparisons]
        return deciding_verdict(verdicts, bool(self.finding)) if verdicts else None


@dataclass(frozen=True)
class RunResult:
    """What the comparisons of one run came to. It is stored: a new field needs a default."""

    number: int
    """How many runs the history had had by then."""
    date: str
    summary: Summary
    exonerated: dict[str, list[str]]
    """The resources that each gate cleared."""


DAMAGED_SNAPSHOT = "its snapshot in the history is damaged"


class DamagedRow(DataError):
    """A row of the history cannot be read. The other rows still can."""
