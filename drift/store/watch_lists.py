"""Where the history's watch list lies, so that a run from another folder keeps its policy."""

from pathlib import Path

import sqlalchemy as sa

from drift.store.schema import resources, watch_lists


def last_watch_list(db: sa.Connection, history: str) -> Path | None:
    """Schema 1 kept no path: if it watched anything, its list is looked for in this folder."""
    if row := _last(db):
        return Path(row.path) if row.path else None
    watched = db.scalar(sa.select(resources.c.id).filter_by(history=history).limit(1))
    return Path("watch.yaml").resolve() if watched else None


def remember_watch_list(db: sa.Connection, path: Path | None) -> None:
    text = path and str(path)
    if _last(db) != (text,):
        db.execute(watch_lists.insert(), {"path": text})


def _last(db: sa.Connection) -> sa.Row[str | None] | None:
    query = sa.select(watch_lists.c.path).order_by(watch_lists.c.id.desc())
    return db.execute(query.limit(1)).first()
