"""Generate or fetch the raw snapshot for a day, and any source file that it lacks."""

from collections.abc import Callable
from datetime import date, datetime

from ridescore_assets.project import LIVE, SAMPLE, Project
from ridescore_assets.sources.declared import REVISIONS, Source, declared_sources
from ridescore_assets.sources.raw_snapshot import RawSnapshot, file_hash, next_numbered
from ridescore_core import CannotRun

LogFn = Callable[[str], None]


def ensure_snapshot(
    project: Project, day: date | None = None, log: LogFn = lambda _: None
) -> RawSnapshot:
    """Return the newest snapshot on or before the day, after making or fetching one if needed."""
    today, sources = date.today(), declared_sources()
    day = day or today
    with project.lock():
        if project.source == SAMPLE:
            if not (project.snapshots / str(day)).exists():
                from ridescore_assets.sources.sample import write_sample

                write_sample(project.snapshots, day)
        elif project.source == LIVE:
            # The layers show only the present, so a past day is served from what was kept.
            if day >= today and not (folder := project.snapshots / str(today)).exists():
                from ridescore_assets.sources.fetches import fetch_into

                fetch_into(folder, sources.values(), project.settings, log)
        elif not project.snapshots.is_dir():
            raise CannotRun(
                f"the source {project.source} is not a folder\n"
                "a source is sample, live or a folder of dated snapshots"
            )
    return project.newest_snapshot(day)


def ensure_source(
    project: Project, snapshot: RawSnapshot, source: Source, log: LogFn = lambda _: None
) -> None:
    """Fetch a source if the snapshot has no copy of it, or if the copy is out of date.

    Today's live snapshot gains a revision. Any other snapshot keeps its own files, and a source
    that it lacks is fetched into the data folder's `added/`.
    """
    if project.source == LIVE and snapshot.date == date.today():
        parent, snapshot = snapshot.folder / REVISIONS, RawSnapshot(snapshot.folder)
    elif source.is_required or RawSnapshot(snapshot.folder).find(source):
        return
    else:
        parent = project.added
    with project.lock():
        if _needs_fetch(snapshot, source, daily=parent == project.added):
            from ridescore_assets.sources.fetches import fetch_into

            fetch_into(next_numbered(parent), [source], project.settings, log)


def _needs_fetch(snapshot: RawSnapshot, source: Source, daily: bool) -> bool:
    if not snapshot.find(source):
        return not source.is_required
    record = snapshot.record(source)
    if file := source.local_file:
        return not file.is_file() or file_hash(file) != record.sha256
    fetched = record.fetched_at and datetime.fromisoformat(record.fetched_at).astimezone().date()
    return record.request not in (None, source.request) or (daily and fetched != date.today())
