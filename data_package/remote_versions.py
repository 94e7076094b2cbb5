"""Continue from the versions that are published elsewhere, so that none is issued twice."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from data_package.archive import MAX_BYTES
from data_package.bundle import Plan
from data_package.descriptor import DESCRIPTOR
from data_package.index import INDEX, UNKNOWN_DIGEST, Release
from data_package.inventory import Inventory, take_inventory
from data_package.location import named_as, on_disk
from data_package.package import WrongPackage
from data_package.packages_folder import require_name_and_version
from data_package.stores.base import NotFound, PathOrUrl, Store, WritableStore, display_name
from data_package.stores.folder import FolderStore
from data_package.stores.opening import open_store
from data_package.verifier import verify
from data_package.version import DRAFT, FIRST
from ridescore_core import CannotRun, DataError, UserError

SETTING, NO_PREVIOUS = "RIDESCORE_PREVIOUS", "none"


def sync_published_versions(store: WritableStore, plan: Plan) -> list[Release]:
    """Copy the newest package published elsewhere into the store, and return all such releases.

    A location that RIDESCORE_PREVIOUS names must exist, but the manifest's URL may be empty until
    the first upload. The setting serves a whole project, so where it leads to the main package, the
    project's other packages and its sample ignore it. A bucket that has versions is itself what the
    manifest's URL serves.
    """
    manifest = plan.manifest
    setting = os.environ.get(SETTING, "").strip().replace("{name}", manifest.name)
    if setting == NO_PREVIOUS:
        return []
    if setting:
        with _explained(setting):
            source = open_store(setting)
            if source.at() == store.at():
                return []
            theirs = take_inventory(source, plan.datasets)
            if not theirs.numbers:
                _require_new_folder(source, theirs)
            other = (
                theirs.heading if theirs.heading and theirs.heading.name != manifest.name else None
            )
            if not other or (plan.is_main and not (manifest.made_up and not other.made_up)):
                return _catch_up(store, manifest.name, source, theirs)
    if manifest.url and (isinstance(store, FolderStore) or not take_inventory(store).numbers):
        with _explained(manifest.url):
            source = open_store(manifest.url)
            return _catch_up(store, manifest.name, source, take_inventory(source, plan.datasets))
    return []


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


def _require_new_folder(source: Store, found: Inventory) -> None:
    """Refuse a place with no versions, unless it is a packages folder that has none yet."""
    if not isinstance(source, WritableStore):
        raise CannotRun(f"{source} has no {INDEX} and no package")
    if isinstance(source, FolderStore) and not source.local.is_dir():
        raise CannotRun(f"{source} is not a folder")
    descriptors = (f"/{name}" for name in found.names if name.endswith(DESCRIPTOR))
    if any(not name.endswith(f"/{DRAFT}/{DESCRIPTOR}") for name in descriptors):
        raise CannotRun(f"{source} is not the folder that contains the versions, such as 1.0.0")


def _catch_up(store: WritableStore, name: str, source: Store, found: Inventory) -> list[Release]:
    """Fetch the newest published package if it is missing, and refuse versions that clash."""
    if found.heading and found.heading.name != name:
        raise DataError(
            f"{source} contains the package {found.heading.name}, and this one is {name}"
        )
    here = take_inventory(store)
    ours, theirs = here.releases, found.releases
    if not (numbers := found.numbers):
        return []
    if (last := str(max(numbers))) not in {*theirs, *ours}:
        raise DataError(
            f"{source} has part of version {last}, but no sound {DESCRIPTOR} for it. "
            "Finish its upload, or withdraw it."
        )
    clashes = [
        v for v in ours if v in theirs and theirs[v].digest not in (ours[v].digest, UNKNOWN_DIGEST)
    ]
    if last not in ours:
        clashes += [v for v in ours if v not in theirs and ours[v].number > min(numbers)]
    if clashes:
        raise DataError(
            f"{store} has its own {', '.join(sorted(clashes))}, which is not what was "
            "published. Move that folder aside, and the published versions will be continued."
        )
    newest = str(here.including(theirs.values()).newest or FIRST)
    is_here = any(each.startswith(f"{newest}/") for each in here.names)
    if newest in theirs and not (theirs[newest].withdrawn or is_here):
        _fetch(source, theirs[newest], name, store)
    return list(theirs.values())


def _fetch(source: Store, release: Release, name: str, store: WritableStore) -> None:
    """Verify a release and add it to the store.

    Its archive is taken if it has one, since a host may rewrite the pages that it serves.
    """
    with store.commit() as staged:
        original = copy = source.at(release.path)
        if archive := release.archive:
            with suppress(NotFound):
                copy = source.fetch(archive, staged / archive, MAX_BYTES)
                original = source.at(archive)
        with named_as(original), on_disk(copy) as folder:
            package = verify(folder)
            require_name_and_version(package, name, release.version)
            if package.descriptor.digest != release.digest:
                raise WrongPackage(folder, f"does not have the digest that {INDEX} gives it")
            for file in (DESCRIPTOR, *package.descriptor.hashes):
                (staged / release.version / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / file, staged / release.version / file)
