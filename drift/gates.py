"""The gates that judge a whole pair. Each can exonerate, abstain or fall through; none accuses.

G5 and G6 judge single columns, in `drift.differences.renames`.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal, NamedTuple

from drift.changes import Diff
from drift.diff import diff_snapshots
from drift.snapshot import Counts, Provenance, SchemaSnapshot
from drift.thresholds import Thresholds

Gate = Literal[
    "G0_identity", "G1_provenance", "G2_sibling", "G3_pipeline",
    "G4_freshness", "G5_sufficiency", "G6_uniqueness", "G7_persistence",
]  # fmt: skip

_PLACEHOLDERS = {"", "unknown", "none", "null", "n/a", "todo", "placeholder"}


@dataclass(frozen=True)
class DriftContext:
    """What the gates need beyond the snapshots. A gate whose input is None abstains."""

    same_resource: bool | None = None
    """G0: whether both snapshots are of one logical resource."""
    siblings: bool | None = None
    """G2: whether they are different files of one bundle."""
    before_published: datetime | None = None
    after_published: datetime | None = None
    """G4: when the publisher last changed each, by `Last-Modified` or the like."""
    next_capture: SchemaSnapshot | None = None
    """G7: the capture that followed the later snapshot."""
    like_for_like: bool = False
    """Whether one parser read both sides in full, which leaves G1 and G3 nothing to clear."""
    past: tuple[Counts, ...] = ()
    """The counts of earlier captures, oldest first. Rows and nulls are judged against them."""
    series: bool = False
    """Whether the two are consecutive parts of a series, in which new rows alone are no change."""
    diff: Diff | None = None
    """The pair's diff, if it was taken from the whole tables. These show more than snapshots do."""
    next_diffs: tuple[Diff | None, Diff | None] = (None, None)
    """G7: likewise from the earlier table to the next capture, and from that to the later table."""

    @property
    def thresholds(self) -> Thresholds:
        return Thresholds(past=self.past, series=self.series)


class Outcome(NamedTuple):
    exonerates: bool | None
    """None if the gate abstains for lack of input, and False if its input explains nothing."""
    reason: str = ""


def outcomes(
    before: SchemaSnapshot, after: SchemaSnapshot, diff: Diff, context: DriftContext
) -> dict[Gate, Outcome]:
    """Return each gate's outcome, in the order of the cascade."""
    earlier, later = context.before_published, context.after_published
    provenance = partial(
        _provenance_outcome, before.provenance, after.provenance, context.like_for_like
    )
    return {
        "G0_identity": Outcome(
            None if context.same_resource is None else not context.same_resource,
            "The two snapshots are not of the same resource.",
        ),
        "G2_sibling": Outcome(
            context.siblings,
            "The two snapshots are siblings in one bundle, so neither is a version of the other.",
        ),
        "G1_provenance": provenance(
            "Our own code changed", "parser_version", "normalization_version"
        ),
        "G3_pipeline": provenance(
            "Our parser took another path", "layout_profile", "header_quality", "is_truncated"
        ),
        "G4_freshness": Outcome(
            later < earlier if earlier and later else None,
            f"The later capture is a stale copy: published {later}, the earlier one {earlier}.",
        ),
        "G7_persistence": Outcome(
            _is_reverted(before, after, diff, context), "The next capture took the change back."
        ),
    }


def _is_reverted(
    before: SchemaSnapshot, after: SchemaSnapshot, diff: Diff, context: DriftContext
) -> bool | None:
    following = context.next_capture
    if following is None or following.provenance.is_truncated:
        return None
    # Compared in the change's own direction, since an emptied column that fills again is no change.
    remaining, undone = context.next_diffs
    if not (remaining or diff_snapshots(before, following, context.thresholds)).is_empty:
        return False
    # Damage that is still there may only have been diluted by sound new rows.
    undone = undone or diff_snapshots(following, after, context.thresholds)
    return bool(undone.subjects & diff.subjects)


def _provenance_outcome(
    before: Provenance, after: Provenance, like_for_like: bool, what: str, *fields: str
) -> Outcome:
    """Exonerate if a known field changed. Otherwise abstain if any field is unknown."""
    if like_for_like:
        return Outcome(False)
    pairs = [(field, getattr(before, field), getattr(after, field)) for field in fields]
    known = [(field, old, new) for field, old, new in pairs if _is_known(old) and _is_known(new)]
    moved = [f"{field} went from {old!r} to {new!r}" for field, old, new in known if old != new]
    if moved:
        return Outcome(True, f"{what} between the captures: {', '.join(moved)}.")
    return Outcome(False if known == pairs else None)


def _is_known(value: object) -> bool:
    """Whether the value is neither None nor a placeholder such as `legacy:unknown`."""
    return str(value).rpartition(":")[2].strip().lower() not in _PLACEHOLDERS
