"""Classify a change by passing its diff through the gates, which may explain it away."""

from typing import Any, Literal, get_args

import msgspec
from msgspec.structs import replace

from drift import gates
from drift.changes import ChangeClass, Diff
from drift.diff import diff_snapshots
from drift.diff_text import classed_lines, diff_lines
from drift.gates import DriftContext, Gate
from drift.snapshot import SchemaSnapshot
from ridescore_core import first_few

VerdictKind = Literal["no_change", "exonerated", "unexplained"]

RESHAPED, RESHAPED_BY_LOSS = 1 / 2, 2 / 3
"""The share of columns that must be gone for a reshape: with added columns, and without."""

_CHANGES_IN_A_REASON = 5
_COMPARABILITY = ("G0_identity", "G2_sibling")
"""These gates apply even to an empty diff, as "no change" means nothing for unlike tables."""


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    verdict: VerdictKind
    change_class: ChangeClass | None = None
    change_classes: tuple[ChangeClass, ...] = ()
    """Only an unexplained change has classes."""
    exonerated_by: Gate | None = None
    reason: str
    gates_not_evaluated: tuple[Gate, ...]
    diff: Diff

    @property
    def is_actionable(self) -> bool:
        return self.verdict == "unexplained"

    @property
    def shows_damage(self) -> bool:
        """Whether the later capture lost rows or values, which makes it unfit for a baseline."""
        kinds = {shift.kind for shift in self.diff.value_shifts}
        return bool(self.diff.volume or kinds & {"emptied", "flooded"})

    def as_text(self) -> str:
        """Format the verdict for a terminal, with each change on a line of its own."""
        if self.is_actionable:
            heading = f"Unexplained: {', '.join(self.change_classes)}"
        elif self.exonerated_by:
            heading = f"Exonerated by {self.exonerated_by}. {self.reason}"
        else:
            heading = f"No change. {self.reason}"
        lines = diff_lines(self.diff)
        if self.gates_not_evaluated:
            lines.append(f"gates not evaluated: {', '.join(self.gates_not_evaluated)}")
        return "\n  ".join([heading, *lines])

    def as_json(self) -> dict[str, Any]:
        document: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return document


def classify_change(
    before: SchemaSnapshot, after: SchemaSnapshot, context: DriftContext | None = None
) -> Verdict:
    """Return the verdict on a change. It depends on the two snapshots and the context alone."""
    context = context or DriftContext()
    diff = context.diff or diff_snapshots(before, after, context.thresholds)
    outcomes = gates.outcomes(before, after, diff, context)
    abstained = tuple(sorted(g for g, outcome in outcomes.items() if outcome.exonerates is None))
    unchanged = Verdict(
        verdict="no_change",
        reason="The columns, their types and what their values stand for are as they were.",
        gates_not_evaluated=abstained,
        diff=diff,
    )
    for gate, (exonerates, reason) in outcomes.items():
        if exonerates and (gate in _COMPARABILITY or not diff.is_empty):
            return replace(unchanged, verdict="exonerated", exonerated_by=gate, reason=reason)
    if diff.is_empty:
        return unchanged
    classes = _classes(diff, len(before.columns))
    changes = "; ".join(first_few(diff_lines(diff), _CHANGES_IN_A_REASON))
    return replace(
        unchanged,
        verdict="unexplained",
        change_class=classes[0],
        change_classes=classes,
        reason=f"No gate explains this away: {changes}.",
    )


def _classes(diff: Diff, columns_before: int) -> tuple[ChangeClass, ...]:
    # A column that has a candidate or a hint may not have gone.
    gone = set(diff.removed)
    gone -= {ambiguity.before for ambiguity in diff.ambiguous_renames}
    gone -= {hint.before for hint in diff.rename_hints}
    most = columns_before * (RESHAPED if diff.added else RESHAPED_BY_LOSS)
    applies = {change_class for change_class, _ in classed_lines(diff)}
    return tuple(
        name
        for name in get_args(ChangeClass)
        if (len(gone) > most if name == "reshape" else name in applies)
    )
