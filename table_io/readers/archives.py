"""Unpack tables from gzip files and zip archives."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from ridescore_core import DataError
from table_io.readers.context import ReadContext
from table_io.readers.sniff import START_BYTES, is_documentation, is_named_as_table, stem_of
from table_io.scratch import Scratch

SHAPEFILE_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg")
MAX_MEMBERS = 10_000

_CHUNK = 1 << 20
_DAMAGE = (
    gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError,
)  # fmt: skip


def gzip_chunks(path: Path) -> Iterator[bytes]:
    with _damage_reported(), gzip.open(path) as file:
        yield from iter(partial(file.read, _CHUNK), b"")


def unzipped(path: Path, context: ReadContext, scratch: Scratch) -> Path:
    """Unpack the chosen member and return its path. Its own name is never used as a path."""
    with _damage_reported(), zipfile.ZipFile(path) as archive:
        names = table_members(archive)
        stems = {stem_of(name): name for name in names}
        if len(stems) == len(names) and context.format.layer not in names:
            chosen = stems[context.choose("layer", stems)]
        else:
            chosen = context.choose("layer", names)
        first, *_ = (
            scratch.unpack(
                member_chunks(archive, name), f"member{PurePosixPath(name).suffix.lower()}"
            )
            for name in with_companions(chosen, archive.namelist())
        )
        return first


def member_names(path: Path) -> list[str]:
    with _damage_reported(), zipfile.ZipFile(path) as archive:
        return table_members(archive)


def table_members(archive: zipfile.ZipFile) -> list[str]:
    """Return the names of the members that look like tables, leaving out nested zip archives."""
    if len(archive.infolist()) > MAX_MEMBERS:
        raise DataError(f"refused: the archive holds more than {MAX_MEMBERS:,} files")

    def is_note(member: zipfile.ZipInfo) -> bool:
        try:
            with archive.open(member) as file:
                return is_documentation(member.filename, file.read(START_BYTES))
        except (*_DAMAGE, RuntimeError):  # which is said of this member alone, when it is read
            return False

    return [
        member.filename
        for member in archive.infolist()
        if is_named_as_table(name := member.filename.lower())
        and not (name.endswith(".zip") or is_note(member))
    ]


def with_companions(name: str, names: list[str]) -> list[str]:
    """Return the name, followed for a shapefile by those of its sidecar files among `names`."""
    stem = name.lower().removesuffix(".shp")
    by_lower_case = {each.lower(): each for each in names} if stem != name.lower() else {}
    return [
        name,
        *(by_lower_case[stem + s] for s in SHAPEFILE_SUFFIXES[1:] if stem + s in by_lower_case),
    ]


def member_chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    if archive.namelist().count(name) > 1:
        raise DataError("the archive holds several files of this name")
    if archive.getinfo(name).flag_bits & 1:
        raise DataError("it is encrypted")
    with _damage_reported(), archive.open(name) as file:
        yield from iter(partial(file.read, _CHUNK), b"")


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DataError(f"it cannot be unpacked ({error})") from None
