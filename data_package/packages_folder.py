"""The packages folder: a subfolder for each version, with the archives, index and index pages."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from data_package.archive import write_archive
from data_package.descriptor import DESCRIPTOR
from data_package.index import INDEX, LATEST_ARCHIVE, Index, Release, Withdrawn
from data_package.inventory import TOMBSTONE, Inventory, descriptor_in, take_inventory
from data_package.location import named_as, on_disk
from data_package.package import Package, PackageError, WrongPackage, open_package
from data_package.site.pages import index_pages
from data_package.site.renderer import render
from data_package.stores.base import CHANGES, NotFound, WritableStore
from data_package.verifier import require_matching_digest
from data_package.version import Version
from ridescore_core import DataError


@contextmanager
def open_newest(
    store: WritableStore, version: Version | None, name: str
) -> Iterator[Package | None]:
    """Yield the newest package from a local folder, or None if there is none.

    A damaged one is an error, since the next version's number and changes derive from it.
    """
    with ExitStack() as stack:
        package = None
        try:
            if version:
                folder = stack.enter_context(on_disk(store.at(str(version))))
                with named_as(store.at(str(version))):
                    package = open_package(folder)
                    require_name_and_version(package, name, str(version))
                    require_matching_digest(package)
        except (NotFound, PackageError) as error:
            raise DataError(
                f"{error}\nThe next version is derived from this package, so none was issued. "
                "Restore it from its archive or another good copy, or withdraw it, and build again."
            ) from None
        yield package


def require_name_and_version(package: Package, name: str, version: str) -> None:
    found = package.descriptor
    if (found.name, found.version) != (name, version):
        raise WrongPackage(
            package.folder, f"contains {found.name} {found.version}, not {name} {version}"
        )


def update_index_files(store: WritableStore, others: Sequence[Release] = ()) -> None:
    """Bring the archives, the index and its pages in line with the versions and withdrawals.

    `others` are listed as well. In a bucket another publisher may be doing the same, so this
    repeats until the index that it wrote is still right.
    """
    written = None
    while True:
        found = take_inventory(store).including(others)
        releases = [_as_listed(store, found, each) for each in found.releases.values()]
        if not found.heading or (index := found.heading.listing(releases)) == written:
            return
        if f"{index.latest}.zip" in store.names():
            store.copy(f"{index.latest}.zip", LATEST_ARCHIVE)
        else:
            store.delete([LATEST_ARCHIVE])
        newest = descriptor_in(store, index.latest) if index.latest else None
        for name, page in index_pages(index, newest).items():
            store.write(name, page)
        store.write(INDEX, index.as_json().encode())
        for release in index.versions:
            if release.withdrawn:
                _erase(store, found, index, release)
        written = index


def successor_of(index: Index, release: Release) -> Release | None:
    """Return the first later release that was not withdrawn."""
    later = (each for each in reversed(index.versions) if each.number > release.number)
    return next((each for each in later if not each.withdrawn), None)


def _as_listed(store: WritableStore, found: Inventory, release: Release) -> Release:
    """Return a release's entry for the index, and write its archive if that is missing."""
    version, archive = release.version, f"{release.version}.zip"
    if release.withdrawn:
        return release
    before = max((number for number in found.numbers if number < release.number), default=None)
    if (earlier := found.releases.get(str(before))) and earlier.withdrawn:
        # The reasons for a hold that an earlier release accepted can quote the version before.
        reasons = tuple(each for each in release.reasons if not each.startswith("accepted: "))
        release = release.model_copy(update={"reasons": reasons})
    if archive not in found.names:
        if f"{version}/{DESCRIPTOR}" not in found.names:  # It is on another machine.
            return release
        try:
            with on_disk(store.at(version)) as folder, store.commit() as staged:
                write_archive(folder, staged / archive)
        except (NotFound, PackageError, Withdrawn):  # It is old and damaged.
            return release
    return release.model_copy(update={"archive": archive})


def _erase(store: WritableStore, found: Inventory, index: Index, release: Release) -> None:
    """Delete a withdrawn version's files and the pages that show its values, and leave notices."""
    version = release.version
    kept = {f"{version}/{TOMBSTONE}": release.as_json().encode()}
    erased = [f"{version}/", f"{version}.zip", f"{CHANGES}/{version}/"]
    notices = {f"{version}/index.html": ".."}
    later = successor_of(index, release)
    changes = later and f"{CHANGES}/{later.version}/"
    if later and changes and any(name.startswith(changes) for name in found.names):
        descriptor = descriptor_in(store, later.version)
        if not descriptor or descriptor.previous == version:
            erased.append(changes)
            notices[f"{changes}index.html"] = "../.."
    for name, up in notices.items():
        kept[name] = render("withdrawn.html", index=index, release=release, path_to_index=up)
    for name, content in kept.items():
        store.write(name, content)
    doomed = [name for name in found.names - kept.keys() if name.startswith(tuple(erased))]
    store.delete(sorted(doomed, key=lambda name: not name.endswith(DESCRIPTOR)))
