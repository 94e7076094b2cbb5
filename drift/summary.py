"""Count a batch of verdicts by gate and class, for tuning the cascade."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import msgspec

from drift.cascade import Verdict, VerdictKind
from drift.changes import ChangeClass
from drift.gates import Gate


class Summary(msgspec.Struct, frozen=True):
    """The counts for a batch of verdicts. Every verdict, gate and class is listed, even at zero."""

    evaluated: int
    actionable: int
    by_verdict: dict[str, int]
    exonerated_by_gate: dict[str, int]
    """The pairs that each gate cleared. G5 and G6 clear none, and are counted below."""
    not_evaluated_by_gate: dict[str, int]
    actionable_by_class: dict[str, int]
    """A pair counts under each of its classes."""
    columns_excluded_by_g5: int
    ambiguities_by_g6: int

    def as_json(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)


def summarize(verdicts: Iterable[Verdict]) -> Summary:
    batch = list(verdicts)
    return Summary(
        evaluated=len(batch),
        actionable=sum(v.is_actionable for v in batch),
        by_verdict=_count(VerdictKind, (v.verdict for v in batch)),
        exonerated_by_gate=_count(Gate, (v.exonerated_by for v in batch)),
        not_evaluated_by_gate=_count(Gate, (g for v in batch for g in v.gates_not_evaluated)),
        actionable_by_class=_count(ChangeClass, (c for v in batch for c in v.change_classes)),
        columns_excluded_by_g5=sum(len(v.diff.unidentifiable) for v in batch),
        ambiguities_by_g6=sum(len(v.diff.ambiguous_renames) for v in batch),
    )


def deciding_verdict(verdicts: Sequence[Verdict], has_finding: bool) -> Verdict:
    """Return the one verdict that counts for a version, which may have been compared twice.

    A version that opened a finding is unexplained, whatever a gate made of part of its change.
    """
    first, last = verdicts[0], verdicts[-1]
    if has_finding:
        return msgspec.structs.replace(last, verdict="unexplained", exonerated_by=None)
    return first if last.verdict == "no_change" else last


def _count(names: object, seen: Iterable[str | None]) -> dict[str, int]:
    counts = Counter(seen)
    return {name: counts[name] for name in get_args(names)}
