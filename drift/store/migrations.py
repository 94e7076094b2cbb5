"""Move a history from an earlier release's schema, or from one database to another."""

import json

import sqlalchemy as sa

from drift.store.schema import baseline_states, captures, closures, findings, metadata, versions

_ROWS_AT_ONCE = 500


def from_schema_1(db: sa.Connection) -> None:
    """Migrate schema 1: findings gain a kind, and a baseline state becomes one JSON value.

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
    states = read(
        "SELECT resource_id, capture_id, coalesce(capped, sound) AS sound, fallback, finding"
        " FROM drift_standings"
    )
    for row in states:
        row["body"] = json.dumps({role: row.pop(role) for role in ("sound", "fallback", "finding")})
    rows = {
        findings: found,
        closures: read("SELECT * FROM drift_closures"),
        baseline_states: states,
    }
    for table in reversed(rows):
        table.drop(db)
    for table, kept in rows.items():
        table.create(db)
        if kept:
            db.execute(table.insert(), kept)
    db.exec_driver_sql("ALTER TABLE drift_captures ADD COLUMN unsure TEXT")


def from_schema_2(db: sa.Connection) -> None:
    """Migrate schema 2: a finding can be closed more than once, and each job has a watch list."""
    kept = [dict(row) for row in db.exec_driver_sql("SELECT * FROM drift_closures").mappings()]
    closures.drop(db)
    closures.create(db)
    if kept:
        db.execute(closures.insert(), kept)
    db.exec_driver_sql(
        "ALTER TABLE drift_watch_lists ADD COLUMN history TEXT NOT NULL DEFAULT 'watched'"
    )


def copy_history(source: sa.Engine, target: sa.Engine) -> int:
    """Copy every row unless the target has a history, and return the number of captures."""
    tables = [table for table in metadata.sorted_tables if table is not versions]
    with source.connect() as old, target.begin() as new:
        if any(new.execute(table.select().limit(1)).first() for table in tables):
            return 0
        for table in tables:
            for rows in old.execute(table.select()).mappings().partitions(_ROWS_AT_ONCE):
                new.execute(table.insert(), [dict(row) for row in rows])
            serial = table.autoincrement_column
            if new.dialect.name == "postgresql" and serial is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
        return new.execute(sa.select(sa.func.count()).select_from(captures)).scalar_one()
