"""What RideScore DC adds to the weekly job: its raw sources, and how each dataset was made."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path

from drift import ASSETS, Failure, OwnData, Resource, Scope, Target, failure
from ridescore_assets.project import REAL_NAME, Project
from ridescore_assets.raw_data import LogFn, ensure_snapshot, ensure_source
from ridescore_assets.runner.stage import all_stages
from ridescore_assets.runner.stamp import read_stamp
from ridescore_assets.sources.declared import Source, read_sources
from ridescore_assets.sources.raw_snapshot import RawSnapshot, snapshots_in
from ridescore_core import DataError, UserError
from table_io import Table, read_file


def scope_of(project: Project, day: date | None = None) -> Scope:
    """Return what the weekly job covers: the project's data, if it is in use, and the watch list.

    Unless a source is named, the open findings on real data are always reported.
    """
    project = project.watched()
    watch = project.settings.watch
    others = (ASSETS,) if project.settings.source else (ASSETS, REAL_NAME)
    if watch and not project.is_in_use:
        return Scope(watch, also_report=(*others, project.name))
    sources = partial(_sources, project, day)
    own = OwnData(project.name, sources, partial(_with_stamp, project), partial(_rebuilt, project))
    return Scope(watch, own, project.label, also_report=others)


def _sources(project: Project, day: date | None, log: LogFn) -> Iterator[Target | Failure]:
    sources, mistakes = read_sources()
    if mistakes:
        yield Failure(f"{project.name}/{project.settings.sources.name}", "unreadable", mistakes)
    names = {f"{project.name}/{source.file}": source for source in sources.values()}
    try:
        snapshot = ensure_snapshot(project, day, log)
    except Exception as error:
        yield from (Failure(name, "unreachable", failure(name, error).detail) for name in names)
        return
    stages = all_stages().values()
    as_frames = {name for s in stages for name in s.sources if name not in s.path_parameters}
    as_files = {name for s in stages for name in s.path_parameters} - as_frames
    for name, source in names.items():
        try:
            ensure_source(project, snapshot, source, log)
        except (UserError, OSError) as error:
            yield Failure(name, "unreachable", failure(name, error).detail)
        else:
            yield Target(
                name, partial(_source, name, snapshot, source, source.entry.id in as_files)
            )


def _source(
    name: str, snapshot: RawSnapshot, source: Source, as_file: bool, _: Path
) -> Iterator[Resource]:
    """Yield a raw source as a resource, unless it is in a format that we do not read."""
    path, entry = snapshot.path(source), source.entry
    try:
        if as_file and source.is_table:
            read_file(path, 1, entry.format)
    except DataError:
        return
    if source.is_table:
        day = _midnight(snapshot.date)
        yield Resource(name, path, "source", key=entry.key, published=day, format=entry.format)


def _with_stamp(project: Project, dataset: Resource) -> Resource:
    if not (stamp := read_stamp(dataset.path)):
        return replace(dataset, made_by=(None, None))
    folders = (str(s.folder) for s in snapshots_in(project.snapshots) if s.date == stamp.snapshot)
    return replace(
        dataset,
        published=_midnight(stamp.snapshot),
        # A stage with inputs that nothing recorded cannot be computed again as it was.
        built_from=None if stamp.untracked_input else next(folders, None),
        made_by=(stamp.parser_version, stamp.normalization_version),
    )


def _rebuilt(project: Project, dataset: str, folder: str) -> Table:
    from ridescore_assets.runner.builder import compute  # It loads geopandas, which few weeks need.

    return compute(dataset, RawSnapshot(Path(folder), project.added))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
