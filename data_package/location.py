"""Open a package's location: a folder or an archive, on disk or at a URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from data_package.archive import MAX_BYTES, MAX_FILES, unpack
from data_package.descriptor import DESCRIPTOR
from data_package.package import MAX_DESCRIPTOR_BYTES, PackageError, path_problem, read_descriptor
from data_package.version import version_named
from ridescore_core import CannotRun, DataError, is_web_address, public_url

if TYPE_CHECKING:
    from requests import Response

PathOrUrl = str | Path


class NotFound(CannotRun):
    """The server answered, and has nothing at the address."""


def is_url(location: PathOrUrl) -> bool:
    return is_web_address(str(location))


def display_name(location: PathOrUrl) -> str:
    """Return a location for messages. A URL loses its login and query, which may be secret."""
    return public_url(str(location)) if is_url(location) else str(location)


def join_location(folder: PathOrUrl, name: str) -> PathOrUrl:
    """Return the path or URL of a file within a folder."""
    if not is_url(folder):
        return Path(folder, name)
    parts = urlsplit(str(folder))
    return parts._replace(path=f"{parts.path.rstrip('/')}/{quote(name)}").geturl()


@contextmanager
def on_disk(location: PathOrUrl) -> Iterator[Path]:
    """Yield the package's folder, which is a temporary copy for an archive or a URL."""
    if not is_url(location) and (Path(location).name == DESCRIPTOR or not Path(location).is_file()):
        yield Path(location).parent if Path(location).name == DESCRIPTOR else Path(location)
        return
    with TemporaryDirectory(prefix="ridescore-") as scratch:
        folder, archive = Path(scratch, "package"), Path(scratch, "archive")
        folder.mkdir()
        try:
            if not is_url(location):
                folder = unpack(Path(location), folder)
            elif remote := _as_folder(str(location)):
                _download_folder(remote, folder)
            else:
                folder = unpack(download(location, archive, MAX_BYTES), folder)
            yield folder
        except PackageError as error:
            error.location = display_name(location)
            raise


def download(url: PathOrUrl, path: Path, limit: int) -> Path:
    """Save a URL's content at `path`, and refuse more than `limit` bytes."""
    from ridescore_core import Client, Unreachable, body_chunks

    def save(response: "Response") -> Path:
        declared = response.headers.get("Content-Length", "")
        with path.open("wb") as file:
            for chunk in body_chunks(response):
                file.write(chunk)
                if max(file.tell(), int(declared) if declared.isdecimal() else 0) > limit:
                    raise DataError(
                        f"{display_name(url)} is larger than the limit of {limit >> 20:,} MiB"
                    )
        return path

    path.parent.mkdir(parents=True, exist_ok=True)
    try:  # A cached index would hide the newest version.
        return Client(str(url)).get(str(url), save, {"Cache-Control": "no-cache"})
    except Unreachable as error:
        error_class = NotFound if error.gone else CannotRun
        raise error_class(f"{display_name(url)} could not be fetched: {error}") from None


def _as_folder(url: str) -> str | None:
    """Return the folder's URL if `url` names a folder or its descriptor, and otherwise None."""
    parts = urlsplit(url)
    path = parts.path.removesuffix(DESCRIPTOR)
    is_folder = path.endswith("/") or version_named(path.rpartition("/")[2])
    return parts._replace(path=path).geturl() if is_folder else None


def _download_folder(url: str, folder: Path) -> None:
    """Download the descriptor and the files that it lists.

    An unsafe path is skipped here, and reported when the package is opened.
    """
    download(join_location(url, DESCRIPTOR), folder / DESCRIPTOR, MAX_DESCRIPTOR_BYTES)
    left = MAX_BYTES
    for name in list(read_descriptor(folder).hashes)[:MAX_FILES]:
        if not path_problem(name):
            left -= download(join_location(url, name), folder / name, left).stat().st_size
