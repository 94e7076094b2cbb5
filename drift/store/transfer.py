"""Copy a whole history from one database to another."""

import sqlalchemy as sa

from drift.store.schema import captures, metadata, versions

_ROWS_AT_ONCE = 500


def copy_history(source: sa.Engine, target: sa.Engine) -> int:
    """How many captures were copied: all, or none where the target has a history of its own."""
    tables = [table for table in metadata.sorted_tables if table is not versions]
    with source.connect() as old, target.begin() as new:
        if any(new.execute(table.select().limit(1)).first() for table in tables):
            return 0
        for table in tables:
            for rows in old.execute(table.select()).mappings().partitions(_ROWS_AT_ONCE):
                new.execute(table.insert(), [dict(row) for row in rows])
            if (
                new.dialect.name == "postgresql"
                and (serial := table.autoincrement_column) is not None
            ):
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
        return new.execute(sa.select(sa.func.count()).select_from(captures)).scalar_one()
