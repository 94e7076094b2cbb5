"""The packages folder: a subfolder for each version, with the archives, index and index pages."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from filecmp import cmp
from pathlib import Path

from pydantic import ValidationError

from data_package.archive import write_archive
from data_package.descriptor import Descriptor
from data_package.index import INDEX, Index, Release
from data_package.package import Package, WrongPackage, open_package, read_descriptor
from data_package.site.pages import write_index_pages
from data_package.verifier import require_matching_digest
from data_package.version import Version, version_named
from ridescore_core import DataError, UserError, atomic_file, write_if_changed

LATEST_ARCHIVE = "latest.zip"


def read_index(path: Path, display_name: object) -> Index:
    try:
        return Index.model_validate_json(path.read_bytes())
    except ValidationError:
        raise DataError(
            f"{display_name} is damaged, or is no index of a package's versions"
        ) from None


def releases_in(packages: Path) -> dict[str, Release]:
    """Return the releases in the folder's index, and those of any package that the index lacks."""
    index = packages / INDEX
    listed = read_index(index, index).versions if index.exists() else ()
    releases = {release.version: release for release in listed}
    for version in {str(each) for each in _folders(packages)} - releases.keys():
        with suppress(UserError):  # An older package that is damaged stops nothing.
            if (found := read_descriptor(packages / version)).version == version:
                releases[version] = Release.of(found)
    return releases


def latest_in(packages: Path) -> Version | None:
    """Return the highest version that was issued, even if it has since been damaged or deleted."""
    issued = (release.number for release in releases_in(packages).values())
    return max([*issued, *_folders(packages)], default=None)


def open_newest(packages: Path, name: str) -> Package | None:
    """Open the newest package, or return None if there is none.

    A damaged one is an error, since skipping it would issue its version again for other content.
    """
    if not (latest := latest_in(packages)):
        return None
    try:
        package = open_package(packages / str(latest))
        require_name_and_version(package, name, str(latest))
        require_matching_digest(package)
    except UserError as error:
        raise DataError(
            f"{error}\nThe next version is derived from this package, so none was issued. "
            "Restore it from its archive or another good copy, and build again."
        ) from None
    return package


def require_name_and_version(package: Package, name: str, version: str) -> None:
    found = package.descriptor
    if (found.name, found.version) != (name, version):
        raise WrongPackage(
            package.folder, f"contains {found.name} {found.version}, not {name} {version}"
        )


def update_index_files(packages: Path, newest: Descriptor, others: Iterable[Release]) -> None:
    """Update the archives, `latest.zip`, the index and its pages. `others` are listed as well."""
    releases = releases_in(packages)
    for release in others:
        if release.issued or release.version not in releases:
            releases[release.version] = release
    index = Index.of(newest, (_archived(packages, release) for release in releases.values()))
    archive, latest = packages / f"{newest.version}.zip", packages / LATEST_ARCHIVE
    if not (latest.exists() and cmp(archive, latest, shallow=False)):
        with atomic_file(latest) as partial:
            shutil.copyfile(archive, partial)
    write_index_pages(packages, index)
    write_if_changed(packages / INDEX, index.as_json().encode())


def _archived(packages: Path, release: Release) -> Release:
    """Return the release with its archive's name, and write the archive if it is missing."""
    archive = packages / f"{release.version}.zip"
    if not archive.exists():
        try:
            write_archive(packages / release.version, archive)
        except UserError:  # It is on another machine, or is old and damaged.
            return release
    return release.model_copy(update={"archive": archive.name})


def _folders(packages: Path) -> list[Version]:
    return [version for path in packages.glob("*") if (version := version_named(path.name))]
