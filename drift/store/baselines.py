"""Each resource's standing after each of its captures."""

import msgspec
import sqlalchemy as sa

from drift.snapshot import Counts
from drift.store.captures import captures_by_id, newest
from drift.store.database import DamagedRow, decoded, encoded
from drift.store.records import Capture, Loss, Standing
from drift.store.schema import resources, standings


class _Stored(msgspec.Struct, omit_defaults=True):
    """A standing, with its captures by id."""

    sound: int | None
    finding: str | None = None
    fallback: int | None = None
    losses: dict[int, frozenset[str | None]] = {}
    stale: int | None = None
    stale_since: int = 0
    past: tuple[Counts, ...] = ()


def add_standing(db: sa.Connection, capture: Capture, standing: Standing) -> None:
    sound, fallback, stale = (
        each.id if each else None for each in (standing.sound, standing.fallback, standing.stale)
    )
    losses = {loss.last_whole.id: loss.lost for loss in standing.losses}
    stored = _Stored(
        sound, standing.finding, fallback, losses, stale, standing.stale_since, standing.past
    )
    row = {"resource_id": capture.resource_id, "capture_id": capture.id}
    db.execute(standings.insert(), row | {"body": encoded(stored)})


def current_standings(db: sa.Connection, history: str) -> dict[str, Standing]:
    """For each resource with a classified capture."""
    current = (standings.c.resource_id == resources.c.id) & (
        standings.c.capture_id == newest(standings.c.capture_id)
    )
    query = sa.select(resources.c.name, standings).join_from(resources, standings, current)
    stored = {}
    for row in db.execute(query.where(resources.c.history == history)):
        try:
            stored[row.name] = decoded(row.body, _Stored)
        except DamagedRow:
            stored[row.name] = _Stored(row.capture_id)
    ids = {n for s in stored.values() for n in (s.sound, s.fallback, s.stale, *s.losses) if n}
    held = captures_by_id(db, ids)
    return {
        name: Standing(
            sound=held.get(s.sound or 0),
            finding=s.finding,
            fallback=held.get(s.fallback or 0),
            losses=tuple(Loss(held[n], lost) for n, lost in s.losses.items() if n in held),
            stale=held.get(s.stale or 0),
            stale_since=s.stale_since,
            past=s.past,
        )
        for name, s in stored.items()
    }
