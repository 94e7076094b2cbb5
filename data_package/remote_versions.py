"""Continue from the versions that are published elsewhere, so that none is issued twice."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from data_package.descriptor import DESCRIPTOR
from data_package.index import INDEX, Index, Release
from data_package.location import (
    NotFound,
    PathOrUrl,
    display_name,
    download,
    is_url,
    join_location,
    on_disk,
)
from data_package.manifest import Manifest
from data_package.package import MAX_DESCRIPTOR_BYTES, WrongPackage, read_descriptor
from data_package.packages_folder import (
    latest_in,
    read_index,
    releases_in,
    require_name_and_version,
)
from data_package.verifier import verify
from data_package.version import DRAFT, FIRST, Version
from ridescore_core import CannotRun, DataError, UserError, atomic_folder, expand_home

SETTING, NO_PREVIOUS = "RIDESCORE_PREVIOUS", "none"


def sync_published_versions(
    packages: Path, manifest: Manifest, is_main: bool
) -> tuple[Release, ...]:
    """Copy the newest published package into the folder, and return every published release.

    A location that RIDESCORE_PREVIOUS names must exist, but the manifest's URL may be empty until
    the first upload. The setting serves a whole project, so where it leads to the main package, the
    project's other packages and its sample ignore it.
    """
    setting = os.environ.get(SETTING, "").strip().replace("{name}", manifest.name)
    if setting == NO_PREVIOUS:
        return ()
    if setting:
        location = setting if is_url(setting) else expand_home(setting).resolve()
        with _explained(location):
            index = _served_index(setting) if is_url(location) else _folder_index(Path(location))
            if index is None:
                return ()
            is_sample = manifest.made_up and not index.made_up
            if index.name == manifest.name or (is_main and not is_sample):
                return _catch_up(packages, manifest.name, location, index)
    if manifest.url:
        with _explained(manifest.url):
            try:
                index = _served_index(manifest.url)
            except NotFound:
                return ()
            return _catch_up(packages, manifest.name, manifest.url, index)
    return ()


@contextmanager
def _explained(location: PathOrUrl) -> Iterator[None]:
    """Add a note to any error, which says where versions continue from."""
    try:
        yield
    except UserError as error:
        note = f"Versions continue from {display_name(location)}, so none was issued."
        if not isinstance(error, DataError):
            note += (
                f" {SETTING} says where they continue from, and before the very first "
                f"publication it can be {NO_PREVIOUS}."
            )
        error.add_note(note)
        raise


def _folder_index(folder: Path) -> Index | None:
    """Return the index of a packages folder on disk, or None if it has no version yet."""
    if not folder.is_dir():
        raise CannotRun(f"{folder} is not a folder")
    if not (latest := latest_in(folder)):
        if any(path.parent.name != DRAFT for path in folder.rglob(DESCRIPTOR)):
            raise CannotRun(f"{folder} is not the folder that contains the versions, such as 1.0.0")
        return None
    path = folder / INDEX
    if path.exists() and (index := read_index(path, path)).latest == str(latest):
        return index
    newest = read_descriptor(folder / str(latest))
    release = Release.of(newest).model_copy(update={"version": str(latest)})
    return Index.of(newest, (releases_in(folder) | {release.version: release}).values())


def _served_index(url: str) -> Index:
    """Return the index of a packages folder at a URL.

    `versions.json` can be missing, or stale after a cache or a broken upload. So each possible next
    version is looked for, starting from the last that it lists.
    """
    with TemporaryDirectory(prefix="ridescore-") as scratch:
        folder, address, index = Path(scratch), join_location(url, INDEX), None
        with suppress(NotFound):
            listed = download(address, folder / INDEX, MAX_DESCRIPTOR_BYTES)
            index = read_index(listed, display_name(address))
        candidates = index.newest.number.successors() if index else [FIRST]
        # For a file that is not there, some hosts answer 403, or send their front page.
        absent = UserError if index else NotFound
        while candidates:
            version = candidates.pop(0)
            with suppress(absent):
                address = join_location(url, f"{version}/{DESCRIPTOR}")
                download(address, folder / DESCRIPTOR, MAX_DESCRIPTOR_BYTES)
                found = read_descriptor(folder)
                if found.version != str(version):
                    raise DataError(f"{display_name(address)} describes version {found.version}")
                index = Index.of(found, [Release.of(found), *(index.versions if index else ())])
                candidates = version.successors()
    if not index:
        raise NotFound(f"{display_name(url)} has no {INDEX} and no package (HTTP 404)")
    return index


def _catch_up(packages: Path, name: str, location: PathOrUrl, index: Index) -> tuple[Release, ...]:
    """Fetch the newest published package if it is missing, and refuse versions that clash."""
    if index.name != name:
        raise DataError(
            f"{display_name(location)} contains the package {index.name}, and this one is {name}"
        )
    ours, theirs = releases_in(packages), {release.version: release for release in index.versions}
    newest, first = index.newest, min(map(Version.of, theirs))
    clashes = [v for v in ours if v in theirs and ours[v].digest != theirs[v].digest]
    if newest.version not in ours:
        clashes += [v for v in ours if v not in theirs and ours[v].number > first]
    if clashes:
        raise DataError(
            f"{packages} has its own {', '.join(sorted(clashes))}, which is not what was "
            "published. Move that folder aside, and the published versions will be continued."
        )
    is_next = newest.number >= (latest_in(packages) or FIRST)
    if is_next and not (packages / newest.version).exists():
        _fetch(location, newest, name, packages / newest.version)
    return index.versions


def _fetch(location: PathOrUrl, release: Release, name: str, path: Path) -> None:
    """Verify a release and copy it to `path`.

    From a server the archive is taken, since a host may rewrite the pages that it serves.
    """
    source = join_location(location, release.path)
    if release.archive and not (isinstance(source, Path) and source.exists()):
        source = join_location(location, release.archive)
    with on_disk(source) as folder:
        package = verify(folder)
        require_name_and_version(package, name, release.version)
        if package.descriptor.digest != release.digest:
            raise WrongPackage(folder, f"does not have the digest that {INDEX} gives it")
        with atomic_folder(path) as copy:
            for file in (DESCRIPTOR, *package.descriptor.hashes):
                (copy / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / file, copy / file)
