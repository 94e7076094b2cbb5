"""Unpack the tables in a zip archive. A member's name is a label, and never becomes a path."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from drift.watch.resource import CHUNK, Failure, Resource, check_size, failure, known_suffix, save
from table_io.errors import DataError
from table_io.readers.formats import TABLE_SUFFIXES

MAX_MEMBERS = 10_000


def unpacked(file: Resource, folder: Path) -> Iterator[Resource | Failure]:
    """Each table of an archive as a resource of its own, and any other file as it is."""
    with file.path.open("rb") as opened:
        is_zip = opened.read(4) == b"PK\x03\x04" or known_suffix(file.path.name) == ".zip"
    if not is_zip:
        yield file
        return
    try:
        with zipfile.ZipFile(file.path) as archive:
            is_workbook = "xl/workbook.xml" in archive.namelist()
            yield from [file] if is_workbook else _members(archive, file, folder)
    except zipfile.BadZipFile:
        raise DataError("it is not a whole zip archive or workbook") from None


def _members(
    archive: zipfile.ZipFile, file: Resource, folder: Path
) -> Iterator[Resource | Failure]:
    if len(archive.infolist()) > MAX_MEMBERS:
        raise DataError(f"refused: the archive holds more than {MAX_MEMBERS:,} files")
    tables = [member for member in archive.infolist() if _is_table(member.filename)]
    if not tables:
        yield Failure(file.name, "vanished", "the archive holds no table")
    # zipfile never yields more of a member than its stated size, so a false one gains nothing.
    check_size(sum(member.file_size for member in tables))
    times_named = Counter(member.filename for member in tables)
    for member in tables:
        name = f"{file.name}/{member.filename}"
        try:
            if times_named[member.filename] > 1:
                raise DataError("the archive holds several files of this name")
            if member.flag_bits & 1:
                raise DataError("it is encrypted")
            with archive.open(member) as packed:
                chunks = iter(partial(packed.read, CHUNK), b"")
                path = save(chunks, folder, known_suffix(member.filename))
        except Exception as error:  # Each method of compression has errors of its own.
            yield failure(name, error)
        else:
            yield replace(file, name=name, path=path)


def _is_table(name: str) -> bool:
    """Not a note, nor one of the hidden companions that macOS and Office leave beside a file."""
    hidden = name.rpartition("/")[2].startswith((".", "~$"))
    return known_suffix(name) in TABLE_SUFFIXES and not hidden
