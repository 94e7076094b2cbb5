"""A capture that lost rows or values cannot show how they changed. The last that had them can."""

from collections.abc import Iterator

from drift.snapshot import SchemaSnapshot
from drift.store.records import Capture, Comparison, Loss

_MOST_LOSSES = 3
"""Each keeps a copy of the table."""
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
        return (*losses, Loss(base, lost))[-_MOST_LOSSES:]
    return losses


def made_good(losses: tuple[Loss, ...], last: SchemaSnapshot, new: SchemaSnapshot) -> Loss | None:
    """The oldest loss of which the new capture brings something back."""
    regained = set(_lacking(new, last))
    return next((loss for loss in losses if loss.lost & regained), None)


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
