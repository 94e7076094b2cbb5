"""The baseline's rules, as one pure function: `advance(state, event)`.

docs/architecture.md has its table of transitions.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from drift.cascade import classify_change
from drift.changes import Diff
from drift.diff import diff_snapshots
from drift.gates import DriftContext
from drift.identity import have_same_rows, have_stable_rows
from drift.snapshot import SchemaSnapshot
from drift.store.records import (
    DAMAGED_SNAPSHOT,
    BaselineState,
    Capture,
    Comparison,
    DamagedRow,
    Finding,
    FindingKind,
    Loss,
    Notice,
    Transition,
    finding_id,
)
from drift.thresholds import Thresholds

WholeDiff = Callable[[SchemaSnapshot, SchemaSnapshot, Thresholds], Diff | None]

_OUR_GATES = ("G1_provenance", "G3_pipeline")
_STALE_RUNS = 3
"""A cache soon catches up, so a copy that is served in this many runs is what is published."""
_PAST_CAPTURES = 12
_MAX_LOSSES = 3
"""Each loss keeps a copy of the table, so past this many the oldest two share one."""
_MIN_VALUES, _DRAIN_FACTOR = 20, 10
"""A column is drained when it had this many values, and their number fell by this factor."""


@dataclass(frozen=True)
class NewCapture:
    """The event that moves a baseline: a capture, and all that is needed to compare it."""

    history: str
    capture: Capture
    run: int
    """How many runs the history has had, this one included."""
    snapshots: Mapping[str, SchemaSnapshot]
    """Its own snapshot and those of the state's captures, by digest. A damaged one is absent."""
    is_next_part: bool = False
    """Whether it is a new part of a series, so that the state is that of the part before it."""
    open_change: Comparison | None = None
    """The comparison behind the state's finding, unless that finding is closed."""
    reprofiled: Mapping[int, tuple[SchemaSnapshot, SchemaSnapshot] | str] = field(
        default_factory=dict
    )
    """By the id of each capture in `to_reprofile`: both tables as read today, or why not."""
    whole_diff: WholeDiff = lambda *_: None
    """Returns the diff of the whole tables behind two snapshots, or None if one is not kept."""

    def snapshot(self, capture: Capture) -> SchemaSnapshot:
        if capture.snapshot not in self.snapshots:
            raise DamagedRow(DAMAGED_SNAPSHOT)
        return self.snapshots[capture.snapshot]


def advance(state: BaselineState, event: NewCapture) -> Transition:
    """Return a resource's next state, with its comparisons and the findings that open or close."""
    base, capture = state.baseline, event.capture
    if base is None:
        return Transition(capture, BaselineState(capture))
    if stale := _is_stale(state, base, event):
        since = state.stale_since if state.stale else event.run
        quiet = replace(state, stale=capture, stale_since=since)
    else:
        quiet = replace(state, baseline=capture, stale=None, stale_since=0)
    if event.is_next_part:
        quiet = replace(quiet, finding=None, fallback=None)
    if base.metadata.content == capture.metadata.content:  # Any difference is our own.
        if base.snapshot != capture.snapshot:
            with suppress(DamagedRow):
                if not (ours := _as_stored(state, base, event, stale)).verdict.is_actionable:
                    return Transition(capture, quiet, (ours,))
        return Transition(capture, quiet)
    if stale:
        return Transition(capture, quiet, _compare(state, base, event, stale)[0])
    transition = _new_version(state, base, event)
    # A later part that is as it should be does not mend the one that is not.
    return replace(transition, taken_back=None) if event.is_next_part else transition


def to_reprofile(state: BaselineState, event: NewCapture) -> Iterator[Capture]:
    """Yield the state's captures whose stored snapshots cannot be compared with the new one."""
    last, new = state.baseline, event.snapshots.get(event.capture.snapshot)
    if last is None or last.metadata.content == event.capture.metadata.content:
        return
    earlier = (
        []
        if _is_stale(state, last, event)
        else [state.fallback, *(loss.last_intact for loss in state.losses)]
    )
    for base in {capture.id: capture for capture in (last, *earlier) if capture}.values():
        old = event.snapshots.get(base.snapshot)
        change = event.open_change if base == state.fallback else None
        if not (old and new) or (change and change.before.provenance != new.provenance):
            yield base
        elif old.provenance != new.provenance:
            verdict = _as_stored(state, base, event, stale=False).verdict
            if verdict.exonerated_by in _OUR_GATES:
                yield base


def is_overdue(state: BaselineState, run: int) -> bool:
    """Return whether a stale copy has been served for long enough to count as a new version."""
    return bool(state.stale) and run - state.stale_since + 1 >= _STALE_RUNS


def _is_stale(state: BaselineState, base: Capture, event: NewCapture) -> bool:
    """Return whether the capture is an old copy. Old dates that advance are a new clock's."""
    advances = state.stale and _is_older(state.stale, event.capture)
    return _is_older(event.capture, base) and not (advances or is_overdue(state, event.run))


def _new_version(state: BaselineState, last: Capture, event: NewCapture) -> Transition:
    """Make the capture the baseline, and open a finding for what is new in it."""
    capture, base, reported, taken_back = event.capture, last, Diff(), None
    if state.finding or state.losses:
        with suppress(DamagedRow):
            base, reported, taken_back = _choose_base(state, last, event)
    intact = [loss.last_intact for loss in state.losses]
    losses = state.losses[: intact.index(base)] if base in intact else state.losses
    comparisons, doubt = _compare(state, base, event, stale=False)

    def new_finding(kind: FindingKind, detail: str = "") -> Finding:
        name = finding_id(event.history, capture.resource, capture.id)
        return Finding(name, capture.resource, kind, capture.metadata.title, detail)

    next_state, finding = BaselineState(capture), None
    if doubt:
        finding = new_finding("unchecked", doubt)
    elif (verdict := comparisons[-1].verdict).is_actionable and not _is_within(
        verdict.diff, reported
    ):
        finding = new_finding("change")
        next_state = BaselineState(capture, finding.id, base)
    if comparisons:
        final = comparisons[-1]
        # An empty table is never usual, however often it comes.
        past = (*final.context.past, *([final.after.counts] if final.after.rows else []))
        next_state = replace(
            next_state, losses=_with_loss(losses, base, final), past=past[-_PAST_CAPTURES:]
        )
    notices = (Notice(capture.resource, "unchecked", doubt),) if doubt else ()
    return Transition(capture, next_state, comparisons, finding, taken_back, notices)


def _choose_base(
    state: BaselineState, last: Capture, event: NewCapture
) -> tuple[Capture, Diff, tuple[str, Comparison] | None]:
    """Return the capture to compare with, the changes reported since, and any finding taken back.

    A finding that a person has closed is not taken back: undoing it is a change of its own.
    """
    base, new, taken_back = last, event.snapshot(event.capture), None
    if (change := event.open_change) and state.finding and state.fallback:
        before, following = change.before, new
        both = event.reprofiled.get(state.fallback.id)
        if isinstance(both, tuple) and before.provenance != new.provenance:
            before, following = both
        context = replace(change.context, like_for_like=True, next_capture=following)
        again = _comparison(event, before, change.after, context)
        if again.verdict.exonerated_by == "G7_persistence":
            base = last = state.fallback
            taken_back = state.finding, again
        elif _is_partly_back(change, new):
            base = state.fallback
    for loss in reversed(state.losses):  # Step back over each loss that is at least partly undone.
        snapshot = event.snapshot(base)
        regained = set(_lacking(new, snapshot))
        is_renamed = not loss.lost <= {None, *snapshot.by_name}
        if loss.lost & regained or (is_renamed and regained):
            base = loss.last_intact
    since = event.snapshot(base), event.snapshot(last), Thresholds()
    return base, event.whole_diff(*since) or diff_snapshots(*since), taken_back


def _compare(
    state: BaselineState, base: Capture, event: NewCapture, stale: bool
) -> tuple[tuple[Comparison, ...], str | None]:
    """Return the comparisons, of which the last decides, and why if it is not like for like."""
    stored: tuple[Comparison, ...] = ()
    why = DAMAGED_SNAPSHOT
    with suppress(DamagedRow):
        stored = (_as_stored(state, base, event, stale),)
        verdict, why = stored[0].verdict, "a change was put down to our code"
        if verdict.exonerated_by not in _OUR_GATES:
            is_unlike = verdict.exonerated_by and not verdict.diff.is_empty
            return stored, "it now leads to what seems another table" if is_unlike else None
    if isinstance(both := event.reprofiled[base.id], str):
        return stored, f"{why}, and it could not be compared like for like: {both}"
    context = _context(state, base, event.capture, *both, stale)
    return (*stored, _comparison(event, *both, replace(context, like_for_like=True))), None


def _as_stored(state: BaselineState, base: Capture, event: NewCapture, stale: bool) -> Comparison:
    before, after = event.snapshot(base), event.snapshot(event.capture)
    context = _context(state, base, event.capture, before, after, stale)
    return _comparison(event, before, after, context)


def _comparison(
    event: NewCapture, before: SchemaSnapshot, after: SchemaSnapshot, context: DriftContext
) -> Comparison:
    """Classify a pair, from the whole tables where they are kept."""
    diff, thresholds = event.whole_diff, context.thresholds
    if following := context.next_capture:  # The pair is a finding's, and has its diff already.
        both = diff(before, following, thresholds), diff(following, after, thresholds)
        context = replace(context, next_diffs=both)
    else:
        context = replace(context, diff=diff(before, after, thresholds))
    return Comparison(before, after, context, classify_change(before, after, context))


def _is_same_location(one: Capture, other: Capture) -> bool:
    """Return whether both came from one place. Early captures have no address."""
    addresses = {one.metadata.address, other.metadata.address} - {""}
    places = {(capture.resource, capture.metadata.location) for capture in (one, other)}
    return len(places) == 1 and len(addresses) <= 1


def _is_older(one: Capture, other: Capture) -> bool:
    mine, theirs = one.metadata.published, other.metadata.published
    return bool(mine and theirs and mine < theirs and _is_same_location(one, other))


def _is_partly_back(earlier: Comparison, new: SchemaSnapshot) -> bool:
    """Return whether a removed column or the row count has returned, if not as it was."""
    diff = earlier.verdict.diff
    nearer = abs(new.rows - earlier.before.rows) < abs(new.rows - earlier.after.rows)
    return bool(diff.volume and nearer) or not new.by_name.keys().isdisjoint(diff.removed)


def _context(
    state: BaselineState,
    base: Capture,
    capture: Capture,
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    stale: bool,
) -> DriftContext:
    """Return what the gates need to know beyond the two snapshots.

    An entry that was pointed elsewhere is the same resource if it kept its rows or columns.
    """
    old, new = base.metadata, capture.metadata
    is_same_name = base.resource == capture.resource
    same_resource = (
        old.location == new.location
        or not is_same_name  # It was matched as moved, or is the next part.
        or have_same_rows(before, after)
        or "reshape"
        not in classify_change(before, after, DriftContext(like_for_like=True)).change_classes
    )
    has_date = _is_same_location(base, capture) and (stale or not _is_older(capture, base))
    ends_with_base = state.past[-1:] == (before.counts,) or not before.rows
    return DriftContext(
        same_resource=same_resource,
        siblings=new.is_sibling and old.address != new.address,
        before_published=old.published if has_date else None,
        after_published=new.published,
        past=state.past if ends_with_base else (*state.past, before.counts),
        # A part that was only revised is no next part, and has its own rows to be compared with.
        series=new.series and not (is_same_name and have_stable_rows(before, after)),
    )


def _with_loss(losses: tuple[Loss, ...], base: Capture, pair: Comparison) -> tuple[Loss, ...]:
    """Add any lost rows or values to `losses`, even if no finding opens for them."""
    filled = pair.after.counts.filled
    drained = any(
        column.filled >= max(_MIN_VALUES, _DRAIN_FACTOR * filled[column.name])
        for column in pair.before.columns
        if column.name in filled
    )
    lost = frozenset(_lacking(pair.before, pair.after))
    if lost and (drained or pair.verdict.shows_damage):
        losses = (*losses, Loss(base, lost))
    if len(losses) > _MAX_LOSSES:
        first, second, *later = losses
        return Loss(first.last_intact, first.lost | second.lost), *later
    return losses


def _is_within(diff: Diff, reported: Diff) -> bool:
    """Return whether every change in `diff` has been reported already."""

    def changes(of: Diff) -> set[object]:
        return {
            *of.removed,
            *of.added,
            *of.type_changed,
            *((rename.before, rename.after) for rename in of.renamed_candidates),
            *((shift.column, shift.kind, shift.factor) for shift in of.value_shifts),
            *([(of.volume.kind,)] if of.volume else []),
        }

    return not reported.is_empty and changes(diff) <= changes(reported)


def _lacking(full: SchemaSnapshot, other: SchemaSnapshot) -> Iterator[str | None]:
    """Yield the columns whose values `other` has half or fewer of, or None for the rows."""
    if full.rows and 2 * other.rows <= full.rows:
        yield None
        return
    columns = other.by_name
    for column in full.columns:
        theirs = columns.get(column.name, column)
        fewer = 2 * theirs.filled <= column.filled or 2 * theirs.distinct <= column.distinct
        if column.filled and fewer:
            yield column.name
