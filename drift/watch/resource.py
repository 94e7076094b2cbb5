"""What comes of looking for a resource: its bytes on disk, or the reason why not."""

import errno
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path, PurePosixPath

from sqlalchemy.exc import SQLAlchemyError

from drift.store.records import CaptureMetadata, NoticeKind, Reader, SourceMetadata
from drift.watch.entries import Entry
from ridescore_core import CannotRun, DataError, Unreachable, UserError, printable, sha256_of
from table_io import DEFAULT_FORMAT, TABLE_SUFFIXES, Format

MAX_BYTES = 500_000_000
"""Of one file, one download, one table's rows, or all that an archive unpacks to."""
MAX_ROWS = 50_000_000
"""So high that `MAX_BYTES` binds first, unless the rows are packed tightly."""
CHUNK = 1 << 20
_READING = threading.Semaphore(os.cpu_count() or 1)

_MAX_DETAIL = 500
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EMFILE, errno.ENFILE)


@dataclass(frozen=True)
class Resource(SourceMetadata):
    name: str
    path: Path
    reader: Reader
    format: Format = DEFAULT_FORMAT
    is_tentative: bool = False
    """It has never been a table and nobody said that it is one, so it is no fault if it is not."""

    def metadata(self, parser_version: str) -> CaptureMetadata:
        said = {each.name: getattr(self, each.name) for each in fields(SourceMetadata)}
        content = sha256_of(self.path)
        return CaptureMetadata(content, self.reader, parser_version, self.format.settings, **said)


def resource_of(entry: Entry, name: str, path: Path = Path(), reader: Reader = "file") -> Resource:
    """With its entry's settings."""
    key, location, series = entry.key, entry.location, entry.series
    return Resource(name, path, reader, entry.format, key=key, location=location, series=series)


@dataclass(frozen=True)
class Unchanged:
    """A download that its server says is as it was, by the resources that it held."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    """Of a resource, or of the entry or archive that holds some."""

    name: str
    kind: NoticeKind
    detail: str
    gone: bool = False
    """Its server says that there is no such thing, so it may turn up under another name."""


Found = Resource | Unchanged | Failure


@dataclass(frozen=True)
class Target:
    """A file, download or table that is still to be fetched into a scratch folder."""

    name: str
    fetch: Callable[[Path], Iterable[Found]]


class LocalIOError(CannotRun):
    """This machine is at fault, so nothing may be concluded about a resource."""

    def __init__(self, error: OSError) -> None:
        where = f" ({error.filename})" if error.filename else ""
        super().__init__(f"this machine cannot keep what it captures: {error.strerror}{where}")


def failure(name: str, error: Exception) -> Failure:
    """With a detail on one line, fit to store and to show. A fault of our own is raised."""
    if isinstance(error, LocalIOError | SQLAlchemyError):
        raise error
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        raise LocalIOError(error) from None
    said = getattr(error, "strerror", None) or str(error)
    if not isinstance(error, Unreachable | OSError | UserError):
        said = f"it could not be read ({said or 'no cause was given'})"
    detail = printable(" ".join(said.split()))[:_MAX_DETAIL]
    if isinstance(error, Unreachable | OSError):
        return Failure(name, "unreachable", detail, isinstance(error, Unreachable) and error.gone)
    return Failure(name, "unreadable", detail)


@contextmanager
def read_slot(path: Path) -> Iterator[None]:
    """More threads may wait on the network than may read a table. No error names our copy."""
    try:
        with _READING:
            yield
    except DataError as error:
        raise DataError(str(error).replace(str(path), "it")) from None


def known_suffix(name: str) -> str:
    """The ending, where it is that of a format that we read. Nothing else of a name is used."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix in TABLE_SUFFIXES else ""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"refused: it holds more than {MAX_BYTES:,} bytes")


def save(chunks: Iterable[bytes], folder: Path, suffix: str = "") -> Path:
    """Write to a file with a name of our own, counting the bytes that really come."""
    path = folder / f"{uuid.uuid4().hex}{suffix}"
    path.touch(0o600)
    size = 0
    with path.open("wb") as file:
        for chunk in chunks:
            check_size(size := size + len(chunk))
            file.write(chunk)
    return path
