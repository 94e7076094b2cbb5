"""Find which versions a packages folder has issued, whatever its index says."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from data_package.descriptor import DESCRIPTOR, PROFILE, Descriptor
from data_package.index import MAX_INDEX_BYTES, Index, Release, read_index
from data_package.package import MAX_DESCRIPTOR_BYTES, PackageError, read_descriptor
from data_package.stores.base import NotFound, Store, WritableStore, display_name
from data_package.stores.web import WebStore
from data_package.version import FIRST, Version, version_named
from ridescore_core import DataError

TOMBSTONE = "withdrawn.json"
"""The file in a withdrawn version's folder that keeps its entry, should the index be lost."""


@dataclass(frozen=True)
class Inventory:
    """What a packages folder holds."""

    names: frozenset[str]
    """Its files. Of a web site, only those of versions that its index lacks are known."""
    releases: Mapping[str, Release]
    heading: Index | None
    """An index with the package's name and title. Its versions may be out of date."""

    @property
    def numbers(self) -> set[Version]:
        """Every number that is taken, even by a version that is damaged or partly uploaded."""
        folders = {name.partition("/")[0] for name in self.names if "/" in name}
        archives = {name.removesuffix(".zip") for name in self.names if name.endswith(".zip")}
        return set(filter(None, map(version_named, {*folders, *archives, *self.releases})))

    @property
    def newest(self) -> Version | None:
        """The highest number that was not withdrawn."""
        withdrawn = {each.number for each in self.releases.values() if each.withdrawn}
        return max(self.numbers - withdrawn, default=None)

    @property
    def index(self) -> Index | None:
        return self.heading and self.heading.listing(self.releases.values())

    def including(self, others: Iterable[Release]) -> "Inventory":
        """Return this with more releases. A withdrawal, or a known time of issue, is never lost."""
        releases = dict(self.releases)
        for other in others:
            ours = releases.setdefault(other.version, other)
            if other.withdrawn or (other.issued and not (ours.issued or ours.withdrawn)):
                releases[other.version] = other
        return replace(self, releases=releases)


def take_inventory(store: Store, datasets: Sequence[str] = ()) -> Inventory:
    """Return the index's releases, and those that a missing or stale index lacks.

    `datasets` names data files by which to notice a partly uploaded version on a web site.
    """
    try:
        stored = read_index(store)
    except NotFound:
        stored = None
    listed = {release.version: release for release in stored.versions} if stored else {}
    found = Inventory(frozenset(), listed, stored)
    if isinstance(store, WritableStore):
        found = replace(found, names=frozenset(store.names()))
    elif isinstance(store, WebStore):
        found = replace(found, names=frozenset(_probe(store, found, datasets)))
    versions = [str(number) for number in sorted(found.numbers)]
    descriptors = {v: descriptor_in(store, v) for v in versions if v not in listed}
    found = found.including(Release.of(each) for each in descriptors.values() if each)
    found = found.including(
        _tombstone(store, version)
        for version in versions
        if f"{version}/{TOMBSTONE}" in found.names
    )
    if found.newest and not (stored and stored.latest == str(found.newest)):
        descriptors[str(found.newest)] = descriptor_in(store, str(found.newest))
    heading = descriptors.get(str(found.newest))
    if not (heading or stored):
        heading = next(filter(None, reversed(descriptors.values())), None)
    return replace(found, heading=Index.of(heading)) if heading else found


def descriptor_in(store: Store, version: str) -> Descriptor | None:
    """Return a version's descriptor, or None if it is missing or damaged."""
    with TemporaryDirectory(prefix="ridescore-") as scratch, suppress(NotFound, PackageError):
        store.fetch(f"{version}/{DESCRIPTOR}", Path(scratch, DESCRIPTOR), MAX_DESCRIPTOR_BYTES)
        if (found := read_descriptor(Path(scratch))).version == version:
            return found
    return None


def _tombstone(store: Store, version: str) -> Release:
    name = f"{version}/{TOMBSTONE}"
    try:
        return Release.model_validate_json(store.read(name, MAX_INDEX_BYTES))
    except ValidationError:
        raise DataError(f"{display_name(store.at(name))} is damaged") from None


def _probe(site: WebStore, listed: Inventory, datasets: Sequence[str]) -> set[str]:
    """Look for each version that could follow those listed, and return the files that were met."""
    tombstone = f"{listed.newest}/{TOMBSTONE}"
    names = {tombstone} if listed.newest and site.has(tombstone) else set()
    files = (TOMBSTONE, DESCRIPTOR, "README.md", PROFILE, *(f"data/{d}.parquet" for d in datasets))
    candidates = max(listed.numbers).successors() if listed.numbers else [FIRST]
    while candidates:
        version = candidates.pop(0)
        signs = (*(f"{version}/{file}" for file in files), f"{version}.zip")
        if sign := next(filter(site.has, signs), None):
            names.add(sign)
            candidates = version.successors()
    return names
