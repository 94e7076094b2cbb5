"""The project's own resources: the raw sources, refreshed, and the datasets as last built."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path

from descriptions.files import DescriptionError, description_path, read_description
from drift.watch.resource import Failure, Resource, Target, failure
from ridescore_assets.project import Project
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.sources.raw_snapshot import (
    SOURCE_FILES,
    RawSnapshot,
    SourceFile,
    snapshots_in,
)
from ridescore_assets.sources.refresh import refresh


def own_targets(
    project: Project, day: date | None, say: Callable[[str], None]
) -> Iterator[Target | Failure]:
    names = {f"{project.name}/{source.name}": source for source in SOURCE_FILES.values()}
    try:
        snapshot = refresh(project, day, say)
    except Exception as error:
        yield from (Failure(name, "unreachable", failure(name, error).detail) for name in names)
    else:
        yield from (Target(n, partial(_source, n, snapshot, s)) for n, s in names.items())
    # By file and not by stage, so that a stage which no longer parses hides nothing.
    for path in sorted(project.datasets.glob("[!.]*.parquet")):
        name = f"{project.name}/{path.stem}"
        yield Target(name, partial(_dataset, name, project, path))


def _source(name: str, snapshot: RawSnapshot, source: SourceFile, _: Path) -> Iterator[Resource]:
    path = snapshot.path(source)
    yield Resource(name, path, "source", source.key, published=_midnight(snapshot.date))


def _dataset(name: str, project: Project, path: Path, _: Path) -> Iterator[Resource]:
    key: tuple[str, ...] = ()
    with suppress(DescriptionError):  # Its own check says so. Here a key is inferred instead.
        key = read_description(description_path(project.settings.descriptions, path.stem)).key
    if not (stamp := read_stamp(path)):
        yield Resource(name, path, "dataset", key)
        return
    behind = (str(s.folder) for s in snapshots_in(project.snapshots) if s.date == stamp.snapshot)
    yield Resource(name, path, "dataset", key, "", _midnight(stamp.snapshot), next(behind, None))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
