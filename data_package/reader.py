"""Read one dataset of a published package as a frame."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from asset_checks import check_table
from data_package.archive import MAX_BYTES
from data_package.descriptor import DESCRIPTOR
from data_package.index import INDEX, Index, Release, Withdrawn, read_index
from data_package.inventory import take_inventory
from data_package.location import named_as
from data_package.package import (
    MAX_DESCRIPTOR_BYTES,
    InvalidPackage,
    WrongPackage,
    hash_of,
    path_problem,
    read_descriptor,
)
from data_package.stores.base import NotFound, PathOrUrl, Store
from data_package.stores.opening import open_store
from descriptions import read_description
from ridescore_core import CannotRun, printable
from table_io import open_parquet, table_frame


def read(place: PathOrUrl, dataset: str, version: str | None = None) -> pd.DataFrame:
    """Return a dataset as a DataFrame, or as a GeoDataFrame if it has geometry.

    `place` is the path, URL or bucket of a packages folder, and `version` is by default the newest.
    Only this dataset is fetched. It must match its hashes and agree with its description, which is
    given as a dictionary in `attrs["description"]`.
    """
    store = open_store(place)
    release = _release(store, version)
    with TemporaryDirectory(prefix="ridescore-") as scratch, named_as(store.at(release.version)):
        folder = Path(scratch)
        store.fetch(release.path + DESCRIPTOR, folder / DESCRIPTOR, MAX_DESCRIPTOR_BYTES)
        descriptor = read_descriptor(folder)
        if (descriptor.version, descriptor.digest) != (release.version, release.digest):
            raise WrongPackage(folder, f"does not have the digest that {INDEX} gives it")
        entries = {entry.name: entry for entry in descriptor.resources}
        if not (entry := entries.get(dataset)):
            names = printable(", ".join(entries))
            raise CannotRun(f"version {release.version} has no dataset {dataset}: it has {names}")
        for name in (entry.description_file, entry.path):
            if problem := path_problem(name):
                raise InvalidPackage(folder, [problem])
            copy = store.fetch(release.path + name, folder / name, MAX_BYTES)
            if hash_of(copy) != descriptor.hashes.get(name):
                raise InvalidPackage(folder, [f"{name} does not match its hash"])
        description = read_description(folder / entry.description_file)
        table = open_parquet(folder / entry.path).in_memory()
        alone = description.model_copy(update={"references": ()})
        found = check_table(
            alone, table, lambda _: (alone, table), descriptor.grammar, descriptor.as_of
        )
        if problems := [f"{dataset}: {each.message}" for each in found if not each.tolerated]:
            raise InvalidPackage(folder, problems)
    frame = table_frame(table)
    frame.attrs["description"] = description.model_dump(mode="json", exclude_defaults=True)
    return frame


def _release(store: Store, version: str | None) -> Release:
    """Return the named release, or the newest whole one that was not withdrawn."""
    try:
        index: Index | None = read_index(store)
    except NotFound:  # The first release wrote no index.
        index = take_inventory(store).index
    if not index:
        raise CannotRun(f"{store} has no versions: name the folder that has {INDEX}")
    wanted = version or index.latest or index.versions[0].version
    releases = {release.version: release for release in index.versions}
    if wanted not in releases:
        raise CannotRun(f"{store} has no version {wanted}: it has {', '.join(releases)}")
    if releases[wanted].withdrawn:
        raise Withdrawn(releases[wanted])
    return releases[wanted]
