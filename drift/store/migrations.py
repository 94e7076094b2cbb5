"""Bring the history of an earlier release up to date, in the transaction that opens it."""

import json

import sqlalchemy as sa

from drift.store.schema import closures, findings, standings


def from_schema_1(db: sa.Connection) -> None:
    """Findings gain their kind, and keep their ids. A standing becomes one JSON value.

    SQLite cannot alter a column, so those tables are made anew.
    """

    def read(query: str) -> list[dict[str, object]]:
        return [dict(row) for row in db.exec_driver_sql(query).mappings()]

    found = read(
        "SELECT f.*, r.history, r.name AS resource, 'change' AS kind, '' AS title, '' AS detail"
        " FROM drift_findings f JOIN drift_verdicts v ON v.id = f.verdict_id"
        " JOIN drift_captures c ON c.id = v.capture_id"
        " JOIN drift_resources r ON r.id = c.resource_id"
    )
    stood = read(
        "SELECT resource_id, capture_id, coalesce(capped, sound) AS sound, fallback, finding"
        " FROM drift_standings"
    )
    for row in stood:
        row["body"] = json.dumps({role: row.pop(role) for role in ("sound", "fallback", "finding")})
    rows = {findings: found, closures: read("SELECT * FROM drift_closures"), standings: stood}
    for table in reversed(rows):
        table.drop(db)
    for table, kept in rows.items():
        table.create(db)
        if kept:
            db.execute(table.insert(), kept)
    db.exec_driver_sql("ALTER TABLE drift_captures ADD COLUMN unsure TEXT")
