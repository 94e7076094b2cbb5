"""A capture that lost rows or values cannot show how they changed. The last that had them can."""

from collections.abc import Callable, Iterator

from drift.changes import Diff
from drift.snapshot import SchemaSnapshot
from drift.store.records import Capture, Comparison, Loss

_MOST_LOSSES = 3
"""Each keeps a copy of the table, so past this many the oldest two share the older one's."""
_FEWEST_VALUES, _NEARLY_ALL = 20, 10
"""Fewer values than that come and go by chance. A fall by this factor leaves little to compare."""


def with_loss(losses: tuple[Loss, ...], base: Capture, pair: Comparison) -> tuple[Loss, ...]:
    """Also where the loss is no finding, because the table is known to swing."""
    filled = pair.after.counts.filled
    drained = any(
        column.filled >= max(_FEWEST_VALUES, _NEARLY_ALL * filled[column.name])
        for column in pair.before.columns
        if column.name in filled
    )
    lost = frozenset(_lacking(pair.before, pair.after))
    if lost and (drained or pair.verdict.shows_damage):
        losses = (*losses, Loss(base, lost))
    if len(losses) > _MOST_LOSSES:
        first, second, *later = losses
        return Loss(first.last_whole, first.lost | second.lost), *later
    return losses


def last_whole(
    losses: tuple[Loss, ...],
    last: Capture,
    new: SchemaSnapshot,
    load: Callable[[str], SchemaSnapshot],
) -> Capture:
    """From `last`, step back over each loss of which the new capture brings something back."""
    for loss in reversed(losses):
        snapshot = load(last.snapshot)
        regained = set(_lacking(new, snapshot))
        is_renamed = not loss.lost <= {None, *snapshot.by_name}
        if loss.lost & regained or (is_renamed and regained):
            last = loss.last_whole
    return last


def adds_nothing(diff: Diff, told: Diff) -> bool:
    """Whether all its changes are among those that came to light while something was lost."""

    def changes(of: Diff) -> set[object]:
        return {
            *of.removed,
            *of.added,
            *of.type_changed,
            *((rename.before, rename.after) for rename in of.renamed_candidates),
            *((shift.column, shift.kind, shift.factor) for shift in of.value_shifts),
            *([(of.volume.kind,)] if of.volume else []),
        }

    return not told.is_empty and changes(diff) <= changes(told)


def _lacking(full: SchemaSnapshot, other: SchemaSnapshot) -> Iterator[str | None]:
    """What `other` has no more than half of: the rows, or else a column's values or variety."""
    if full.rows and 2 * other.rows <= full.rows:
        yield None
        return
    columns = other.by_name
    for column in full.columns:
        theirs = columns.get(column.name, column)
        fewer = 2 * theirs.filled <= column.filled or 2 * theirs.distinct <= column.distinct
        if column.filled and fewer:
            yield column.name
