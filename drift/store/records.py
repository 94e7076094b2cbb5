"""What the history holds, as values."""

import base64
import hashlib
from dataclasses import dataclass
from typing import Literal

from drift.cascade import Verdict
from drift.gates import DriftContext
from drift.snapshot import Counts, SchemaSnapshot
from drift.store.evidence import Evidence

NoticeKind = Literal[
    "unreachable", "unreadable", "skipped", "truncated", "unsure", "unchecked",
    "vanished", "unwatched", "split", "rekeyed", "ambiguous",
]  # fmt: skip
FAILURES = ("unreachable", "unreadable")
"""The notices of a resource that could not be seen."""
FindingKind = Literal["change", "unchecked", "unavailable"]


def finding_id(*facts: object) -> str:
    return base64.b32encode(hashlib.sha256(ascii(facts).encode()).digest()).decode()[:10].lower()


@dataclass(frozen=True)
class Capture:
    id: int
    resource_id: int
    resource: str
    evidence: Evidence
    snapshot: str
    """The digest under which its snapshot is stored."""
    is_truncated: bool


@dataclass(frozen=True)
class Loss:
    """Rows or values that went missing, and the last capture that had them."""

    last_whole: Capture
    lost: frozenset[str | None]
    """The columns' names; None stands for the rows."""


@dataclass(frozen=True)
class Standing:
    """What a resource's next capture will be compared with."""

    sound: Capture | None = None
    finding: str | None = None
    fallback: Capture | None = None
    """The finding that the last change opened, and what is sound if that is taken back."""
    losses: tuple[Loss, ...] = ()
    """Those that are not yet made good, oldest first."""
    stale: Capture | None = None
    stale_since: int = 0
    """The latest capture if it is a stale copy, and the run since which each has been one."""
    past: tuple[Counts, ...] = ()

    @property
    def captures(self) -> list[Capture]:
        """All that may yet be compared."""
        held = [self.sound, self.fallback, self.stale, *(loss.last_whole for loss in self.losses)]
        return [capture for capture in held if capture]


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
    """News of a resource that is no verdict on a pair."""

    resource: str
    kind: NoticeKind
    detail: str
    last_capture: int | None = None
    """The capture with which a resource departed."""


@dataclass(frozen=True)
class Judgement:
    """All that classifying one capture adds to the history."""

    capture: Capture
    standing: Standing
    pairs: tuple[Comparison, ...] = ()
    finding: Finding | None = None
    """Its verdict is that of the last pair."""
    taken_back: tuple[str, Comparison] | None = None
    """An earlier finding, and its pair as G7 cleared it."""
    notices: tuple[Notice, ...] = ()
