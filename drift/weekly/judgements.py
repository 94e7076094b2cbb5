"""Judge one capture against its resource's standing.

A capture becomes the baseline once it was compared like for like, or a finding says that it could
not be. A stale copy does not, and what a damaged one lacks is judged against the last that had it.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from drift.cascade import classify_change
from drift.changes import Diff
from drift.diff import diff_snapshots
from drift.gates import DriftContext
from drift.identity import have_same_rows, have_stable_rows
from drift.snapshot import SchemaSnapshot
from drift.store.database import DamagedRow
from drift.store.records import (
    Capture,
    Comparison,
    Finding,
    FindingKind,
    Judgement,
    Notice,
    Standing,
    finding_id,
)
from drift.store.verdicts import open_pair
from drift.weekly.history import History
from drift.weekly.losses import adds_nothing, last_whole, with_loss
from drift.weekly.reprofile import NotComparable, Rereader

_OURS = ("G1_provenance", "G3_pipeline")
_STALE_RUNS = 3
"""A cache catches up. A copy that is still served in this many runs is what is published."""
_PAST_CAPTURES = 12


def is_overdue(standing: Standing, run: int) -> bool:
    return bool(standing.stale) and run - standing.stale_since + 1 >= _STALE_RUNS


@dataclass(frozen=True)
class Judge:
    history: History
    reread: Rereader
    run: int
    """How many runs the history has had, this one included."""

    def __call__(self, standing: Standing, capture: Capture, is_next_part: bool) -> Judgement:
        """For the next part of a series, `standing` is that of the part before it."""
        base = standing.sound
        if base is None:
            return Judgement(capture, Standing(capture))
        stale = self._is_stale(standing, base, capture)
        if stale:
            since = standing.stale_since if standing.stale else self.run
            unmoved = replace(standing, stale=capture, stale_since=since)
        else:
            unmoved = replace(standing, sound=capture, stale=None, stale_since=0)
        if is_next_part:
            unmoved = replace(unmoved, finding=None, fallback=None)
        if base.evidence.content == capture.evidence.content:  # Any difference is our own.
            pairs = []
            if base.snapshot != capture.snapshot:
                with suppress(DamagedRow):
                    pairs = [self._stored_pair(standing, base, capture, stale)]
            return Judgement(
                capture, unmoved, tuple(p for p in pairs if not p.verdict.is_actionable)
            )
        if stale:
            return Judgement(capture, unmoved, self._compare(standing, base, capture, True)[0])
        judgement = self._advance(standing, base, capture)
        # A later part that is as it should be does not mend the one that is not.
        return replace(judgement, taken_back=None) if is_next_part else judgement

    def _is_stale(self, standing: Standing, base: Capture, capture: Capture) -> bool:
        """Dates that are older but advance are a publisher's, whose clock or server has changed."""
        advances = standing.stale and _is_older(standing.stale, capture)
        return _is_older(capture, base) and not (advances or is_overdue(standing, self.run))

    def _advance(self, standing: Standing, last: Capture, capture: Capture) -> Judgement:
        base, told, taken_back, losses = last, Diff(), None, standing.losses
        with suppress(DamagedRow):
            base, told, taken_back = self._in_hindsight(standing, last, capture)
        wholes = [loss.last_whole for loss in losses]
        losses = losses[: wholes.index(base)] if base in wholes else losses
        pairs, doubt = self._compare(standing, base, capture, stale=False)

        def finding(kind: FindingKind, detail: str = "") -> Finding:
            name = finding_id(self.history.name, capture.resource, capture.id)
            return Finding(name, capture.resource, kind, capture.evidence.title, detail)

        following, found = Standing(capture), None
        notices = [Notice(capture.resource, "unchecked", doubt)] if doubt else []
        if doubt:
            found = finding("unchecked", doubt)
        elif pairs[-1].verdict.is_actionable and not adds_nothing(pairs[-1].verdict.diff, told):
            found = finding("change")
            following = Standing(capture, found.id, base)
        if pairs:
            pair = pairs[-1]
            # An empty table is never usual, however often it comes.
            past = (*pair.context.past, *([pair.after.counts] if pair.after.rows else []))
            following = replace(
                following, losses=with_loss(losses, base, pair), past=past[-_PAST_CAPTURES:]
            )
        return Judgement(capture, following, pairs, found, taken_back, tuple(notices))

    def _in_hindsight(
        self, standing: Standing, last: Capture, capture: Capture
    ) -> tuple[Capture, Diff, tuple[str, Comparison] | None]:
        """The capture to compare with, what was told since, and the finding that is taken back.

        A finding that a person has closed stands: going back on it is a change of its own.
        """
        if not (standing.finding or standing.losses):
            return last, Diff(), None
        load, base, taken_back = self.history.snapshot, last, None
        new = load(capture.snapshot)
        with self.history.engine.connect() as db:
            earlier = open_pair(db, standing.finding) if standing.finding else None
        if earlier and standing.finding and standing.fallback:
            again = self._followed_by(earlier, standing.fallback, capture)
            if again.verdict.exonerated_by == "G7_persistence":
                base = last = standing.fallback
                taken_back = standing.finding, again
            elif _is_partly_back(earlier, new):
                base = standing.fallback
        base = last_whole(standing.losses, base, new, load)
        return base, diff_snapshots(load(base.snapshot), load(last.snapshot)), taken_back

    def _followed_by(self, earlier: Comparison, base: Capture, capture: Capture) -> Comparison:
        """The earlier pair, judged again with the capture that came next."""
        before, following = earlier.before, self.history.snapshot(capture.snapshot)
        if before.provenance != following.provenance:
            with suppress(NotComparable):
                before, following = self.reread(base, capture)
        context = replace(earlier.context, like_for_like=True, next_capture=following)
        return _pair(before, earlier.after, context)

    def _compare(
        self, standing: Standing, base: Capture, capture: Capture, stale: bool
    ) -> tuple[tuple[Comparison, ...], str | None]:
        """The pairs, of which the last decides; and why, if that one is not like for like."""
        pairs: tuple[Comparison, ...] = ()
        why = "its snapshot in the history is damaged"
        with suppress(DamagedRow):
            pairs = (self._stored_pair(standing, base, capture, stale),)
            verdict, why = pairs[0].verdict, "a change was put down to our code"
            if verdict.exonerated_by not in _OURS:
                is_unlike = verdict.exonerated_by and not verdict.diff.is_empty
                return pairs, "it now leads to what seems another table" if is_unlike else None
        try:
            before, after = self.reread(base, capture)
        except NotComparable as error:
            return pairs, f"{why}, and it could not be compared like for like: {error}"
        context = _context(standing, base, capture, before, after, stale)
        return (*pairs, _pair(before, after, replace(context, like_for_like=True))), None

    def _stored_pair(
        self, standing: Standing, base: Capture, capture: Capture, stale: bool
    ) -> Comparison:
        before, after = (self.history.snapshot(each.snapshot) for each in (base, capture))
        return _pair(before, after, _context(standing, base, capture, before, after, stale))


def _pair(before: SchemaSnapshot, after: SchemaSnapshot, context: DriftContext) -> Comparison:
    return Comparison(before, after, context, classify_change(before, after, context))


def _is_same_place(one: Capture, other: Capture) -> bool:
    """Early captures have no address."""
    addresses = {one.evidence.address, other.evidence.address} - {""}
    places = {(capture.resource, capture.evidence.location) for capture in (one, other)}
    return len(places) == 1 and len(addresses) <= 1


def _is_older(one: Capture, other: Capture) -> bool:
    mine, theirs = one.evidence.published, other.evidence.published
    return bool(mine and theirs and mine < theirs and _is_same_place(one, other))


def _is_partly_back(earlier: Comparison, new: SchemaSnapshot) -> bool:
    """Whether a removed column or the number of rows has returned, if not as it was."""
    diff = earlier.verdict.diff
    nearer = abs(new.rows - earlier.before.rows) < abs(new.rows - earlier.after.rows)
    return bool(diff.volume and nearer) or not new.by_name.keys().isdisjoint(diff.removed)


def _context(
    standing: Standing,
    base: Capture,
    capture: Capture,
    before: SchemaSnapshot,
    after: SchemaSnapshot,
    stale: bool,
) -> DriftContext:
    """An entry that was pointed elsewhere is still its resource if it kept its rows or columns."""
    old, new = base.evidence, capture.evidence
    is_same_name = base.resource == capture.resource
    same_resource = (
        old.location == new.location
        or not is_same_name  # It was matched as moved, or is the next part.
        or have_same_rows(before, after)
        or "reshape"
        not in classify_change(before, after, DriftContext(like_for_like=True)).change_classes
    )
    has_date = _is_same_place(base, capture) and (stale or not _is_older(capture, base))
    ends_with_base = standing.past[-1:] == (before.counts,) or not before.rows
    return DriftContext(
        same_resource=same_resource,
        siblings=new.is_sibling and old.address != new.address,
        before_published=old.published if has_date else None,
        after_published=new.published,
        past=standing.past if ends_with_base else (*standing.past, before.counts),
        # A part that was only revised is no next part, and has its own rows to be compared with.
        series=new.series and not (is_same_name and have_stable_rows(before, after)),
    )
