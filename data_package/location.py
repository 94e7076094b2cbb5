"""Open a package's location: a folder or an archive, on disk, in a bucket or at a URL."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from data_package.archive import MAX_BYTES, MAX_FILES, unpack
from data_package.descriptor import DESCRIPTOR
from data_package.index import LATEST_ARCHIVE, Withdrawn, read_index
from data_package.package import MAX_DESCRIPTOR_BYTES, PackageError, path_problem, read_descriptor
from data_package.stores.base import NotFound, PathOrUrl, Store, display_name
from data_package.stores.opening import is_remote, open_store
from data_package.version import version_named
from ridescore_core import DataError, UserError, is_web_address


@contextmanager
def on_disk(location: PathOrUrl) -> Iterator[Path]:
    """Yield the package's folder, which is a temporary copy unless it is a local folder."""
    with _explained_if_withdrawn(location):
        path = Path(location)
        if not is_remote(location) and (path.name == DESCRIPTOR or not path.is_file()):
            yield path.parent if path.name == DESCRIPTOR else path
            return
        with TemporaryDirectory(prefix="ridescore-") as scratch, named_as(location):
            folder, archive = Path(scratch, "package"), Path(scratch, "archive")
            folder.mkdir()
            if not is_remote(location):
                yield unpack(path, folder)
            elif remote := _as_folder(str(location)):
                yield _download_folder(open_store(remote), folder)
            elif is_web_address(str(location)):
                yield unpack(open_store(location).fetch("", archive, MAX_BYTES), folder)
            else:
                parent, name = _split(location)
                yield unpack(open_store(parent).fetch(name, archive, MAX_BYTES), folder)


@contextmanager
def named_as(location: PathOrUrl) -> Iterator[None]:
    """Make any error about a temporary copy of a package name the original."""
    try:
        yield
    except PackageError as error:
        error.location = display_name(location)
        raise


@contextmanager
def _explained_if_withdrawn(location: PathOrUrl) -> Iterator[None]:
    """Replace the error for a version that is gone with the reason why it was withdrawn."""
    try:
        yield
    except (NotFound, PackageError, DataError):
        parent, name = _split(location)
        version, releases = name.removesuffix(".zip"), []
        with suppress(UserError, OSError):
            if version_named(version) or name == LATEST_ARCHIVE:
                index = read_index(open_store(parent))
                wanted = index.versions[0].version if name == LATEST_ARCHIVE else version
                releases = [each for each in index.versions if each.version == wanted]
        if releases and releases[0].withdrawn:
            raise Withdrawn(releases[0]) from None
        raise


def _split(location: PathOrUrl) -> tuple[PathOrUrl, str]:
    """Return the location of the folder that holds a package, and the package's name in it."""
    if not is_remote(location):
        path = Path(str(location).removesuffix(DESCRIPTOR)).absolute()
        return path.parent, path.name
    parts = urlsplit(str(location))
    parent, _, name = parts.path.removesuffix(DESCRIPTOR).rstrip("/").rpartition("/")
    return parts._replace(path=parent).geturl(), name


def _as_folder(url: str) -> str | None:
    """Return the folder's URL if `url` names a folder or its descriptor, and otherwise None."""
    parts = urlsplit(url)
    path = parts.path.removesuffix(DESCRIPTOR)
    is_folder = path.endswith("/") or version_named(path.rpartition("/")[2])
    is_bucket_folder = not (is_web_address(url) or path.endswith(".zip"))
    return parts._replace(path=path).geturl() if is_folder or is_bucket_folder else None


def _download_folder(store: Store, folder: Path) -> Path:
    """Download the descriptor and the files that it lists.

    An unsafe path is skipped here, and reported when the package is opened.
    """
    store.fetch(DESCRIPTOR, folder / DESCRIPTOR, MAX_DESCRIPTOR_BYTES)
    left = MAX_BYTES
    for name in list(read_descriptor(folder).hashes)[:MAX_FILES]:
        if not path_problem(name):
            left -= store.fetch(name, folder / name, left).stat().st_size
    return folder
