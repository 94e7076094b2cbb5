"""Get the snapshot for a day from whichever source the project follows."""

from collections.abc import Callable
from datetime import date

from ridescore_assets.project import LIVE, SAMPLE, Project
from ridescore_assets.sources.raw_snapshot import RawSnapshot, newest_snapshot
from table_io.errors import CannotRun


def refresh(project: Project, day: date | None, say: Callable[[str], None]) -> RawSnapshot:
    """The newest snapshot on or before the day, after making or fetching one if that is due."""
    today = date.today()
    day = day or today
    with project.lock():
        if project.source == SAMPLE:
            if not (project.snapshots / str(day)).exists():
                from ridescore_assets.sources.sample import write_sample

                write_sample(project.snapshots, day)
        elif project.source == LIVE:
            # The layers show only the present, so a past day is served from what was kept.
            if day >= today and not (project.snapshots / str(today)).exists():
                from ridescore_assets.sources.live import fetch_snapshot

                fetch_snapshot(project.settings, project.snapshots, today, say)
        elif not project.snapshots.is_dir():
            raise CannotRun(
                f"the source {project.source} is not a folder\n"
                "set --source or RIDESCORE_SOURCE to sample, live or a folder of dated snapshots"
            )
    return newest_snapshot(project.snapshots, day)
