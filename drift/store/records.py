"""What the history holds, as values."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal, Self

from drift.cascade import Verdict
from drift.gates import DriftContext
from drift.snapshot import SchemaSnapshot
from drift.store.evidence import Evidence

NoticeKind = Literal[
    "unreachable", "unreadable", "unchecked", "vanished", "unwatched", "rekeyed", "ambiguous"
]
FAILURES = ("unreachable", "unreadable")
"""The notices that each round gives anew, for as long as they are true."""
Resolution = Literal["upstream", "ours", "noise"]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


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
class Standing:
    """What a resource's next capture will be compared with."""

    sound: Capture | None = None
    capped: Capture | None = None
    """The last truncated capture since the sound one."""
    finding: str | None = None
    fallback: Capture | None = None
    """The finding that the last change opened, and what is sound if that is taken back."""

    def baseline(self, capture: Capture) -> Capture | None:
        """The last sound capture; but a table that stays past the cap is compared at the cap."""
        if capture.is_truncated:
            return self.capped or self.sound
        return self.sound or self.capped

    def after(self, capture: Capture) -> Self:
        if capture.is_truncated:
            return replace(self, capped=capture)
        return replace(self, sound=capture, capped=None)


@dataclass(frozen=True)
class Comparison:
    """A verdict with all that it was derived from."""

    before: SchemaSnapshot
    after: SchemaSnapshot
    context: DriftContext
    verdict: Verdict


@dataclass(frozen=True)
class Judgement:
    """All that classifying one capture adds to the history."""

    capture: Capture
    standing: Standing
    pairs: tuple[Comparison, ...] = ()
    finding: str | None = None
    """The id that the last pair opens, if it is unexplained."""
    taken_back: tuple[str, Comparison] | None = None
    """An earlier finding, and its pair as G7 cleared it."""


@dataclass(frozen=True)
class Finding:
    id: str
    resource: str
    opened: str
    verdict: Verdict


@dataclass(frozen=True)
class Notice:
    """News of a resource that is no verdict on a pair."""

    resource: str
    kind: NoticeKind
    detail: str
    last_capture: int | None = None
    """The capture with which a resource departed."""
