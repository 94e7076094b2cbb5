"""Captures and their snapshots. Each query costs by the resource, however long its history."""

import hashlib
from typing import Any

import msgspec
import sqlalchemy as sa

from drift.snapshot import SchemaSnapshot
from drift.store.database import insert_new
from drift.store.evidence import Evidence
from drift.store.records import Capture, Standing, now
from drift.store.schema import captures, resources, snapshots, standings

_EVIDENCE = msgspec.json.Decoder(Evidence)


def add_snapshot(db: sa.Connection, snapshot: SchemaSnapshot) -> str:
    """The digest under which it is stored, once however often it is added."""
    body = snapshot.to_json()
    digest = hashlib.sha256(body.encode()).hexdigest()
    insert_new(db, snapshots, digest=digest, body=body)
    return digest


def load_snapshot(db: sa.Connection, digest: str) -> SchemaSnapshot:
    body = db.execute(sa.select(snapshots.c.body).where(snapshots.c.digest == digest))
    return SchemaSnapshot.from_json(body.scalar_one())


def add_capture(
    db: sa.Connection, history: str, name: str, evidence: Evidence, snapshot: SchemaSnapshot
) -> None:
    insert_new(db, resources, history=history, name=name)
    named = sa.select(resources.c.id).filter_by(history=history, name=name)
    row = {
        "resource_id": db.scalar(named),
        "snapshot": add_snapshot(db, snapshot),
        "is_truncated": bool(snapshot.provenance.is_truncated),
        "evidence": msgspec.json.encode(evidence).decode(),
        "at": now().isoformat(),
    }
    db.execute(captures.insert(), row)


def latest_captures(db: sa.Connection, history: str) -> dict[str, Capture]:
    query = _captures(history).join(captures, captures.c.id == newest(captures.c.id))
    return {row.name: _capture(row) for row in db.execute(query)}


def unclassified_captures(db: sa.Connection, history: str) -> list[Capture]:
    """Oldest first."""
    later = captures.c.id > sa.func.coalesce(newest(standings.c.capture_id), 0)
    query = _captures(history).join(captures, (captures.c.resource_id == resources.c.id) & later)
    return sorted(map(_capture, db.execute(query)), key=lambda capture: capture.id)


def current_standings(db: sa.Connection, history: str) -> dict[str, Standing]:
    """For each resource with a classified capture."""
    current = (standings.c.resource_id == resources.c.id) & (
        standings.c.capture_id == newest(standings.c.capture_id)
    )
    query = _captures(history).add_columns(standings.c.finding).join(standings, current)
    parts: dict[str, dict[str, Any]] = {}
    for role in ("sound", "capped", "fallback"):
        for row in db.execute(query.join(captures, captures.c.id == standings.c[role])):
            parts.setdefault(row.name, {"finding": row.finding})[role] = _capture(row)
    return {name: Standing(**fields) for name, fields in parts.items()}


def newest(column: sa.Column[int]) -> sa.ScalarSelect[int]:
    """The column's largest value for the outer query's resource: one step in an index."""
    table = column.table.alias()
    mine = table.c.resource_id == resources.c.id
    largest = sa.select(sa.func.max(table.c[column.name])).where(mine)
    return largest.correlate(resources).scalar_subquery()


def _captures(history: str) -> sa.Select[Any]:
    query = sa.select(resources.c.name, captures).select_from(resources)
    return query.where(resources.c.history == history)


def _capture(row: sa.Row[Any]) -> Capture:
    evidence = _EVIDENCE.decode(row.evidence)
    return Capture(row.id, row.resource_id, row.name, evidence, row.snapshot, row.is_truncated)
