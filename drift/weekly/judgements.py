"""Judge one capture against its resource's standing: hindsight, the pair, and like for like."""

import base64
import hashlib
from dataclasses import replace

from drift.cascade import classify_change
from drift.gates import DriftContext
from drift.identity import hold_same_rows
from drift.snapshot import SchemaSnapshot
from drift.store.records import Capture, Comparison, Judgement, Standing
from drift.store.verdicts import open_pair
from drift.weekly.history import History
from drift.weekly.rereader import Rereader

_OURS = ("G1_provenance", "G3_pipeline")


def judge(history: History, standing: Standing, capture: Capture, reread: Rereader) -> Judgement:
    base = standing.baseline(capture)
    if base is None:
        return Judgement(capture, standing.after(capture))
    earlier, later = base.evidence.published, capture.evidence.published
    same_place = base.evidence.location == capture.evidence.location
    stale = bool(same_place and earlier and later and later < earlier)
    same_bytes = base.evidence.content == capture.evidence.content
    if same_bytes and base.snapshot == capture.snapshot:
        return Judgement(capture, standing if stale else standing.after(capture))

    after = history.snapshot(capture.snapshot)
    taken_back = None if stale else _hindsight(history, standing.finding, after)
    if taken_back and standing.fallback:
        base, standing = standing.fallback, Standing(sound=standing.fallback)
    before = history.snapshot(base.snapshot)
    pairs = [_pair(before, after, _context(base, capture, before, after))]
    if pairs[0].verdict.exonerated_by in _OURS and not same_bytes:
        pairs += _like_for_like(pairs[0], base, capture, reread)

    finding = _finding_id(history, base, pairs[-1]) if pairs[-1].verdict.is_actionable else None
    if finding or not (stale or same_bytes or capture.is_truncated):
        standing = replace(standing, finding=finding, fallback=standing.sound if finding else None)
    standing = standing if stale else standing.after(capture)
    return Judgement(capture, standing, tuple(pairs), finding, taken_back)


def _pair(before: SchemaSnapshot, after: SchemaSnapshot, context: DriftContext) -> Comparison:
    return Comparison(before, after, context, classify_change(before, after, context))


def _context(
    base: Capture, capture: Capture, before: SchemaSnapshot, after: SchemaSnapshot
) -> DriftContext:
    """An entry that was pointed elsewhere is still its resource if it kept its rows or columns.

    Each file of an archive has a history of its own, so two in one history are never siblings.
    """
    same_place = base.evidence.location == capture.evidence.location
    kept_columns = 2 * len(before.by_name.keys() & after.by_name.keys()) >= len(before.columns)
    return DriftContext(
        same_resource=same_place or kept_columns or hold_same_rows(before, after),
        siblings=False,
        before_published=base.evidence.published if same_place else None,
        after_published=capture.evidence.published,
    )


def _hindsight(
    history: History, finding: str | None, following: SchemaSnapshot
) -> tuple[str, Comparison] | None:
    """A finding that a person has closed stands: going back on it is a change of its own."""
    if finding is None:
        return None
    with history.engine.connect() as db:
        if not (earlier := open_pair(db, finding)):
            return None
    again = _pair(earlier.before, earlier.after, replace(earlier.context, next_capture=following))
    return (finding, again) if again.verdict.exonerated_by == "G7_persistence" else None


def _like_for_like(
    cleared: Comparison, base: Capture, capture: Capture, reread: Rereader
) -> list[Comparison]:
    context = replace(cleared.context, like_for_like=True)
    if capture.evidence.reader == "table":
        # Its rows are not kept. But its server names its columns, whatever our reader or cap.
        same_names = cleared.before.by_name.keys() == cleared.after.by_name.keys()
        return [] if same_names else [_pair(cleared.before, cleared.after, context)]
    both = reread(base, capture)
    return [_pair(*both, context)] if both else []


def _finding_id(history: History, base: Capture, pair: Comparison) -> str:
    """One id for one change from one baseline, however many later captures show it."""
    change = pair.verdict.change_classes, sorted(pair.before.by_name.keys() ^ pair.after.by_name)
    digest = hashlib.sha256(ascii((history.name, base.resource, base.id, change)).encode())
    return base64.b32encode(digest.digest()).decode()[:10].lower()
