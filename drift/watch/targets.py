"""From an entry of the watch list to the files, downloads or tables that it stands for."""

import glob
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from drift.watch.archives import unpacked
from drift.watch.catalogue_targets import catalogue_targets
from drift.watch.downloads import DownloadCache, download, download_layer
from drift.watch.entries import Entry
from drift.watch.entry_files import client_of, layer_of
from drift.watch.postgres_source import dump_table, matching_tables
from drift.watch.resource import Failure, Found, Resource, Target, check_size, failure, resource_of
from ridescore_core import DataError, Unreachable, expand_home


def targets_of(entry: Entry, folder: Path, cache: DownloadCache) -> list[Target | Failure]:
    """`folder` is the watch list's own. What holds nothing has vanished, if it ever held any."""
    try:
        if entry.catalog:
            return catalogue_targets(entry, cache)
        if entry.address:
            return [Target(entry.id, partial(_download, entry, cache))]
        if entry.database_env and entry.tables:
            found = list[Target | Failure](_tables(entry, entry.database_env, entry.tables))
        else:
            found = list(_files(entry, folder))
    except Exception as error:
        return [failure(entry.id, error)]
    return found or [Failure(entry.id, "vanished", f"nothing matches {entry.path or entry.tables}")]


def _download(entry: Entry, cache: DownloadCache, scratch: Path) -> Iterator[Found]:
    if entry.url:
        file = download(resource_of(entry, entry.id), client_of(entry), entry.url, cache, scratch)
    else:
        file = download_layer(resource_of(entry, entry.id), layer_of(entry), cache, scratch)
    yield from unpacked(file, scratch) if isinstance(file, Resource) else [file]


def _tables(entry: Entry, variable: str, pattern: str) -> Iterator[Target]:
    def fetch(name: str, table: tuple[str, str], scratch: Path) -> Iterator[Resource]:
        path, key = dump_table(variable, table, scratch)
        yield resource_of(replace(entry, key=entry.key or key), name, path, "table")

    for table in matching_tables(variable, pattern):
        name = f"{entry.id}/{'.'.join(table)}"
        yield Target(name, partial(fetch, name, table))


def _files(entry: Entry, folder: Path) -> Iterator[Target]:
    def fetch(name: str, path: Path, scratch: Path) -> Iterator[Resource | Failure]:
        check_size(path.stat().st_size)
        return unpacked(resource_of(entry, name, path), scratch)

    typed = expand_home(entry.path or "")
    if (whole := folder / typed).is_dir():
        raise DataError(f"{entry.path} is a folder: name its files, as {typed / '*.csv'}")
    if whole.is_file():
        yield Target(entry.id, partial(fetch, entry.id, whole))
        return
    fixed = list(takewhile(lambda part: glob.escape(part) == part, typed.parts[:-1]))
    base, pattern = folder.joinpath(*fixed), str(Path(*typed.parts[len(fixed) :]))
    # A folder that is not mounted, or not ours to list, says nothing of the files in it.
    if not os.access(base, os.R_OK | os.X_OK):
        raise Unreachable(f"the folder {base} is not there, or may not be read")
    # Unlike pathlib's, this glob passes over hidden files.
    for match in sorted(glob.glob(pattern, root_dir=base, recursive=True)):  # noqa: PTH207
        if (path := base / match).is_file() and not path.name.startswith("~$"):
            name = f"{entry.id}/{Path(match).as_posix()}"
            yield Target(name, partial(fetch, name, path))
