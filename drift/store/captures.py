"""Store captures and snapshots. A query's cost grows with the resources, not with the weeks."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, starmap
from typing import Any

import sqlalchemy as sa

from drift.snapshot import SchemaSnapshot
from drift.store.database import decoded, encoded, insert_new
from drift.store.records import DAMAGED_SNAPSHOT, Capture, CaptureMetadata, DamagedRow, Notice
from drift.store.schema import baseline_states, captures, resources, snapshots

_IDS_AT_ONCE = 10_000
_CAPTURES = sa.select(
    resources.c.name, *captures.c["id", "resource_id", "evidence", "snapshot", "is_truncated"]
).join_from(resources, captures)
_TRUNCATED = "only its first rows were read, so a change in the others would not be seen"


def add_snapshot(db: sa.Connection, snapshot: SchemaSnapshot) -> str:
    """Store a snapshot unless it is there already, and return its digest."""
    body = snapshot.to_json()
    digest = _digest(body)
    if not insert_new(db, snapshots, digest=digest, body=body):
        damaged = snapshots.update().filter_by(digest=digest).where(snapshots.c.body != body)
        db.execute(damaged, {"body": body})
    return digest


def load_snapshot(db: sa.Connection, digest: str) -> SchemaSnapshot:
    body = str(db.scalar(sa.select(snapshots.c.body).filter_by(digest=digest)))
    if _digest(body) != digest:
        raise DamagedRow(DAMAGED_SNAPSHOT)
    return SchemaSnapshot.from_json(body)


def add_capture(
    db: sa.Connection, history: str, name: str, metadata: CaptureMetadata, snapshot: SchemaSnapshot
) -> None:
    insert_new(db, resources, history=history, name=name)
    named = sa.select(resources.c.id).filter_by(history=history, name=name)
    row = {
        "resource_id": db.scalar(named),
        "snapshot": add_snapshot(db, snapshot),
        "is_truncated": bool(snapshot.provenance.is_truncated),
        "unsure": " ".join(snapshot.provenance.unsure) or None,
        "evidence": encoded(metadata),
    }
    db.execute(captures.insert(), row)


def repeat_capture(db: sa.Connection, capture: Capture) -> Capture:
    """Record that the same table was seen again, with the evidence that `capture` now has."""
    row = {**db.execute(captures.select().filter_by(id=capture.id)).mappings().one()}
    del row["id"], row["at"]
    row["evidence"] = encoded(capture.metadata)
    added = db.execute(captures.insert().returning(captures.c.id), row)
    return replace(capture, id=added.scalar_one())


def resource_names(db: sa.Connection, history: str) -> set[str]:
    return set(db.scalars(sa.select(resources.c.name).filter_by(history=history)))


def latest_captures(db: sa.Connection, history: str) -> dict[str, Capture]:
    return {each.resource: each for each in starmap(_capture, db.execute(_latest(history)))}


def unclassified_captures(db: sa.Connection, history: str) -> list[Capture]:
    """Return the captures that have not been compared yet, oldest first."""
    later = captures.c.id > sa.func.coalesce(newest(baseline_states.c.capture_id), 0)
    query = _CAPTURES.where(resources.c.history == history, later)
    return sorted(starmap(_capture, db.execute(query)), key=lambda capture: capture.id)


def captures_by_id(db: sa.Connection, ids: Iterable[int]) -> dict[int, Capture]:
    found, waiting = list[Capture](), iter(ids)
    while some := list(islice(waiting, _IDS_AT_ONCE)):
        found += starmap(_capture, db.execute(_CAPTURES.where(captures.c.id.in_(some))))
    return {capture.id: capture for capture in found}


def recent_versions(db: sa.Connection, resource_id: int, most: int) -> list[tuple[str, str]]:
    """Return the date and the snapshot's digest of a resource's last captures, newest first."""
    query = sa.select(captures.c.at, captures.c.snapshot).filter_by(resource_id=resource_id)
    rows = db.execute(query.order_by(captures.c.id.desc()).limit(most))
    return [(at[:10], digest) for at, digest in rows]


def reading_notices(db: sa.Connection, history: str) -> Iterator[tuple[str, Notice]]:
    """Yield a dated notice for each resource whose last reading was truncated or unsure."""
    query = _latest(history).add_columns(captures.c.at, captures.c.unsure)
    query = query.where(captures.c.is_truncated | captures.c.unsure.is_not(None))
    for row in db.execute(query.order_by(resources.c.name)):
        if row.is_truncated:
            yield row.at[:10], Notice(row.name, "truncated", _TRUNCATED)
        if row.unsure:
            yield row.at[:10], Notice(row.name, "unsure", row.unsure)


def newest(column: sa.Column[int]) -> sa.ScalarSelect[int]:
    """Return a subquery for the column's largest value for the outer query's resource."""
    table = column.table.alias()
    mine = table.c.resource_id == resources.c.id
    largest = sa.select(sa.func.max(table.c[column.name])).where(mine)
    return largest.correlate(resources).scalar_subquery()


def _latest(history: str) -> sa.Select[*tuple[Any, ...]]:
    return _CAPTURES.where(resources.c.history == history, captures.c.id == newest(captures.c.id))


def _capture(
    name: str, id: int, resource_id: int, stored: str, snapshot: str, is_truncated: bool
) -> Capture:
    try:
        metadata = decoded(stored, CaptureMetadata)
    except DamagedRow:  # Its snapshot still serves, and the resource is captured again.
        metadata = CaptureMetadata(content="", reader="file", parser_version="")
    return Capture(id, resource_id, name, metadata, snapshot, is_truncated)


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()
