"""The results of fetching a target: a file on disk, no change, or a failure."""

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
from ridescore_core import (
    CannotRun,
    DataError,
    Pending,
    Unreachable,
    UserError,
    printable,
    sha256_of,
)
from table_io import DEFAULT_FORMAT, TABLE_SUFFIXES, Format

MAX_BYTES = 500_000_000
"""The size limit of one file, one download, one table's rows, or all that an archive unpacks to."""
MAX_ROWS = 50_000_000
"""The row limit, so high that `MAX_BYTES` applies first unless the rows are packed tightly."""
CHUNK = 1 << 20
_READING = threading.Semaphore(os.cpu_count() or 1)

_MAX_DETAIL = 500
_EXHAUSTED = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EMFILE, errno.ENFILE)


@dataclass(frozen=True)
class Resource(SourceMetadata):
    """A fetched table: its file, and how to read it."""

    name: str
    path: Path
    reader: Reader
    format: Format = DEFAULT_FORMAT
    is_tentative: bool = False
    """Whether it is a new link of unknown format, which is skipped if it holds no table."""

    def metadata(self, parser_version: str) -> CaptureMetadata:
        known = {each.name: getattr(self, each.name) for each in fields(SourceMetadata)}
        content = sha256_of(self.path)
        return CaptureMetadata(content, self.reader, parser_version, self.format.settings, **known)


def resource_of(entry: Entry, name: str, path: Path = Path(), reader: Reader = "file") -> Resource:
    """Return a resource with its entry's settings."""
    key, location, series = entry.key, entry.location, entry.series
    return Resource(name, path, reader, entry.format, key=key, location=location, series=series)


@dataclass(frozen=True)
class Unchanged:
    """The resources in a download which, by its server's word, has not changed."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Failure:
    """Why a resource, an entry or an archive could not be fetched or read."""

    name: str
    kind: NoticeKind
    detail: str
    gone: bool = False
    """Whether its server says that it does not exist, so that it may have moved."""
    retry_after: float | None = None
    """Set if its server is still preparing it: the seconds that it asks for, or 0."""


Found = Resource | Unchanged | Failure


@dataclass(frozen=True)
class Target:
    """A file, download or table that is still to be fetched into a scratch folder."""

    name: str
    fetch: Callable[[Path], Iterable[Found]]
    fetch_instead: Callable[[Path], Iterable[Found]] | None = None
    """Another way to its table, for when its server never finishes preparing the download."""


class LocalIOError(CannotRun):
    """This machine is at fault, so nothing may be concluded about a resource."""

    def __init__(self, error: OSError) -> None:
        where = f" ({error.filename})" if error.filename else ""
        super().__init__(f"this machine cannot keep what it captures: {error.strerror}{where}")


def failure(name: str, error: Exception) -> Failure:
    """Turn an error into a failure with a one-line detail. Raise it if this machine is at fault."""
    if isinstance(error, LocalIOError | SQLAlchemyError):
        raise error
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        raise LocalIOError(error) from None
    text = getattr(error, "strerror", None) or str(error)
    if not isinstance(error, Unreachable | OSError | UserError):
        text = f"it could not be read ({text or 'no cause was given'})"
    detail = printable(" ".join(text.split()))[:_MAX_DETAIL]
    if isinstance(error, Pending):
        return Failure(name, "unreachable", detail, retry_after=error.retry_after)
    if isinstance(error, Unreachable | OSError):
        return Failure(name, "unreachable", detail, isinstance(error, Unreachable) and error.gone)
    return Failure(name, "unreadable", detail)


@contextmanager
def read_slot(path: Path) -> Iterator[None]:
    """Limit how many threads read a table at once, and keep our copy's path out of errors."""
    try:
        with _READING:
            yield
    except DataError as error:
        raise DataError(str(error).replace(str(path), "it")) from None


def known_suffix(name: str) -> str:
    """Return a name's suffix if it is that of a format that we read, and otherwise ""."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix if suffix in TABLE_SUFFIXES else ""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"refused: it holds more than {MAX_BYTES:,} bytes")


def save(chunks: Iterable[bytes], folder: Path, suffix: str = "") -> Path:
    """Write the chunks to a new private file, up to the size limit, and return its path."""
    path = folder / f"{uuid.uuid4().hex}{suffix}"
    path.touch(0o600)
    size = 0
    with path.open("wb") as file:
        for chunk in chunks:
            check_size(size := size + len(chunk))
            file.write(chunk)
    return path
