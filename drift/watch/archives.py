"""Split an archive or a workbook into its tables. A member's name is never used as a path."""

import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from drift.watch.resource import (
    Failure,
    Resource,
    check_size,
    failure,
    known_suffix,
    read_slot,
    save,
)
from ridescore_core import DataError
from table_io import (
    file_chunks,
    gzip_chunks,
    member_chunks,
    sniff_format,
    table_members,
    tables_in,
    with_companions,
)


def unpacked(file: Resource, folder: Path) -> Iterator[Resource | Failure]:
    """Yield an archive's members, a workbook's sheets if it has several tables, or the file."""
    kind = sniff_format(file.path)
    if kind == "gzip":
        file = replace(file, path=save(gzip_chunks(file.path), folder))
    elif kind == "shapefile":
        beside = [each.name for each in file.path.parent.iterdir()]
        names = with_companions(file.path.name, beside)
        file = replace(
            file, path=_zipped(names, lambda n: file_chunks(file.path.with_name(n)), folder)
        )
    if kind == "zip" and not file.format.layer:
        with zipfile.ZipFile(file.path) as archive:
            yield from _members(archive, file, folder)
    else:
        yield from _tables(file, folder)


def _members(
    archive: zipfile.ZipFile, file: Resource, folder: Path
) -> Iterator[Resource | Failure]:
    if not (tables := table_members(archive)):
        yield Failure(file.name, "vanished", "the archive holds no table")
    everything, chunks = archive.namelist(), partial(member_chunks, archive)
    files = [with_companions(name, everything) for name in tables]
    # zipfile never yields more of a member than its stated size, so a false one gains nothing.
    check_size(sum(archive.getinfo(name).file_size for names in files for name in names))
    for first, *companions in files:
        name = f"{file.name}/{first}"
        try:
            if companions:
                path = _zipped([first, *companions], chunks, folder)
            else:
                path = save(chunks(first), folder, known_suffix(first))
            yield from _tables(replace(file, name=name, path=path), folder)
        except (DataError, OSError) as error:
            yield failure(name, error)


def _tables(file: Resource, folder: Path) -> Iterator[Resource]:
    """Yield a file's tables. A lone table keeps the file's name, whatever its sheet is called."""
    with read_slot(file.path):
        tables = tables_in(file.path, file.format)
    if len(tables) == 1:
        yield file
        return
    for name, format in tables.items():  # Each capture takes its file away.
        copy = save(file_chunks(file.path), folder)
        yield replace(file, name=f"{file.name}/{name}", path=copy, format=format)


def _zipped(names: list[str], chunks: Callable[[str], Iterable[bytes]], folder: Path) -> Path:
    """Zip a shapefile's parts into one file, whose bytes change only when theirs do."""
    with zipfile.ZipFile(path := save((), folder, ".zip"), "w") as archive:
        for name in names:
            with archive.open(zipfile.ZipInfo(f"layer{name[-4:].lower()}"), "w") as member:
                for chunk in chunks(name):
                    check_size(member.write(chunk) + path.stat().st_size)
    return path
