"""What RideScore DC adds to the weekly job: its raw sources, and how each dataset was made."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path

from drift.watch.resource import Failure, Resource, Target, failure
from drift.weekly.scope import ASSETS, OwnData, Say, Scope
from ridescore_assets.project import Project
from ridescore_assets.refresh import refresh
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.sources.raw_snapshot import (
    SOURCE_FILES,
    RawSnapshot,
    SourceFile,
    snapshots_in,
)
from table_io.table import Table


def drift_scope(project: Project, day: date | None = None) -> Scope:
    """Someone who has only written a watch list is not made to watch the sample too."""
    watch = project.settings.watch
    if watch and not project.is_in_use:
        return Scope(watch, also_report=(ASSETS, project.name))
    own = OwnData(
        project.name, partial(_sources, project, day), partial(_stamped, project), _rebuilt
    )
    return Scope(watch, own, project.label, also_report=(ASSETS,))


def _sources(project: Project, day: date | None, say: Say) -> Iterator[Target | Failure]:
    names = {f"{project.name}/{source.name}": source for source in SOURCE_FILES.values()}
    try:
        snapshot = refresh(project, day, say)
    except Exception as error:
        yield from (Failure(name, "unreachable", failure(name, error).detail) for name in names)
    else:
        yield from (Target(n, partial(_source, n, snapshot, s)) for n, s in names.items())


def _source(name: str, snapshot: RawSnapshot, source: SourceFile, _: Path) -> Iterator[Resource]:
    path = snapshot.path(source)
    yield Resource(name, path, "source", source.key, published=_midnight(snapshot.date))


def _stamped(project: Project, dataset: Resource) -> Resource:
    if not (stamp := read_stamp(dataset.path)):
        return replace(dataset, made_by=(None, None))
    behind = (str(s.folder) for s in snapshots_in(project.snapshots) if s.date == stamp.snapshot)
    return replace(
        dataset,
        published=_midnight(stamp.snapshot),
        built_from=next(behind, None),
        made_by=(stamp.parser_version, stamp.normalization_version),
    )


def _rebuilt(dataset: str, folder: str) -> Table:
    from ridescore_assets.runner.builder import compute  # It loads geopandas, which few weeks need.

    return compute(dataset, RawSnapshot(Path(folder)))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
