"""Decide whether a bundle is a new version, a draft, held or nothing new, and write it as that."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from data_package.bundle import Bundle
from data_package.changes import changes_since
from data_package.damage import damage_between
from data_package.dataset import Dataset, digest_of
from data_package.descriptor import Descriptor, Hold
from data_package.hold import Held, held_folder, hold_id
from data_package.imprint import edited_imprint
from data_package.index import Release
from data_package.package import Package, read_descriptor, sound_descriptor
from data_package.packages_folder import open_newest, update_front
from data_package.previous import continue_in
from data_package.version import DRAFT, FIRST, Version
from data_package.writer import Edition, write_package
from descriptions.model import GRAMMAR_VERSION
from table_io.errors import UserError
from table_io.printable import printable
from table_io.whole_files import whole_folder

UNWRITTEN_SHOWN = 5
FURTHEST_ZONE = timedelta(days=1)
"""It may be tomorrow already where the data was dated."""


@dataclass(frozen=True)
class Published:
    descriptor: Descriptor
    path: Path
    reasons: tuple[str, ...]
    """Why the version moved, stood still or was not taken."""
    written: bool

    @property
    def version(self) -> str:
        """`shape.values.description`, or `draft`."""
        return self.descriptor.version

    @property
    def digest(self) -> str:
        return self.descriptor.digest

    def lines(self) -> list[str]:
        outcome = "written to" if self.written else "already at"
        heading = f"{self.descriptor.name} {self.version}: {outcome} {self.path}"
        return [heading, *(f"  {printable(reason)}" for reason in (*self.reasons, *self.tolerated))]

    @property
    def tolerated(self) -> list[str]:
        resources = self.descriptor.resources
        return [f"tolerated: {each.name}: {line}" for each in resources for line in each.tolerated]


def publish(
    bundle: Bundle, packages: Path, accept: str | None = None, is_main: bool = True
) -> Published:
    """The caller has checked the bundle's data."""
    with _turn_at(packages, bundle, is_main) as (newest, entries):
        datasets = _datasets(bundle)
        edition = _edition(bundle, datasets, newest, accept)
        if newest and edition.version == edition.previous:
            unmoved = (f"nothing changed since {edition.previous}",)
            published = Published(newest.descriptor, newest.folder, unmoved, False)
        else:
            published = _write(packages / edition.version, bundle, datasets, edition)
        if published.version != DRAFT:
            issued = datetime.now(UTC).replace(microsecond=0) if published.written else None
            entry = Release.of(published.descriptor, issued)
            update_front(packages, published.descriptor, [*entries, entry])
            shutil.rmtree(held_folder(packages), ignore_errors=True)
        elif newest:
            update_front(packages, newest.descriptor, entries)
    return published


def rehearse(bundle: Bundle, packages: Path, accept: str | None, is_main: bool) -> None:
    """Raise whatever `publish` would, and issue nothing."""
    with _turn_at(packages, bundle, is_main) as (newest, _):
        _edition(bundle, _datasets(bundle), newest, accept)


@contextmanager
def _turn_at(
    packages: Path, bundle: Bundle, is_main: bool
) -> Iterator[tuple[Package | None, tuple[Release, ...]]]:
    """The newest package and the published versions, while nobody else may add to the folder."""
    packages.mkdir(parents=True, exist_ok=True)
    with FileLock(packages.with_name(f".{packages.name}.lock")):
        entries = continue_in(packages, bundle.manifest, is_main)
        yield open_newest(packages, bundle.manifest.name), entries


def _datasets(bundle: Bundle) -> dict[str, Dataset]:
    return {b.description.dataset: Dataset.of(b.description, b.table) for b in bundle.datasets}


def _edition(
    bundle: Bundle, datasets: Mapping[str, Dataset], newest: Package | None, accept: str | None
) -> Edition:
    """With no change, its version is the newest's. One that is held is written aside instead."""
    edition = Edition(
        version=DRAFT,
        digest=digest_of(bundle.manifest.name, datasets, GRAMMAR_VERSION),
        draft_because=_draft_reasons(bundle, newest),
        previous=newest.descriptor.version if newest else None,
        changes=changes_since(newest, bundle, datasets) if newest else (),
    )
    if edition.draft_because:
        return edition
    if not newest:
        return replace(edition, version=str(FIRST))
    before = newest.descriptor
    if reasons := damage_between(newest.datasets, datasets):
        hold = Hold(id=hold_id(before, edition.digest), reasons=reasons)
        if accept != hold.id:
            path = held_folder(newest.folder.parent) / hold.id
            if not path.exists():
                shutil.rmtree(path.parent, ignore_errors=True)
            because = tuple(f"it is held as {hold.id}: {reason}" for reason in reasons)
            _write(path, bundle, datasets, replace(edition, draft_because=because))
            raise Held(before, hold, path, accept)
        edition = replace(edition, accepted=hold)
    version = Version.of(before.version).after({change.part for change in edition.changes})
    return replace(edition, version=str(version))


def _write(
    path: Path, bundle: Bundle, datasets: Mapping[str, Dataset], edition: Edition
) -> Published:
    """Only a draft can be there already, and it is replaced if it differs."""
    written = not _is_written(path, bundle, edition)
    if written:
        retired = path.with_name(".retired")
        shutil.rmtree(retired, ignore_errors=True)
        path.with_name(f"{path.name}.zip").unlink(missing_ok=True)  # of a package since deleted
        with whole_folder(path) as folder:
            write_package(folder, bundle, datasets, edition)
            if edition.version == DRAFT and path.exists():
                path.rename(retired)  # in one step, so that nobody meets half of the old draft
        shutil.rmtree(retired, ignore_errors=True)
    descriptor = read_descriptor(path)
    return Published(descriptor, path, descriptor.reasons, written)


def _is_written(folder: Path, bundle: Bundle, edition: Edition) -> bool:
    with suppress(UserError):
        found = sound_descriptor(folder)
        same = found.as_of == bundle.as_of and not edited_imprint(found, bundle)
        return same and all(getattr(found, name) == now for name, now in vars(edition).items())
    return False


def _draft_reasons(bundle: Bundle, newest: Package | None) -> tuple[str, ...]:
    reasons = []
    for bundled in bundle.datasets:
        if unwritten := bundled.description.unwritten():
            fields = ", ".join(unwritten[:UNWRITTEN_SHOWN])
            if len(unwritten) > UNWRITTEN_SHOWN:
                fields += f" and {len(unwritten) - UNWRITTEN_SHOWN} more"
            reasons.append(f"{bundled.description.dataset} still has a TODO in {fields}")
    today = date.today()
    if bundle.as_of > today + FURTHEST_ZONE:
        reasons.append(f"the data is dated {bundle.as_of}, which is in the future")
    # A package that an earlier release dated in the future says nothing of what is older.
    if newest and bundle.as_of < newest.descriptor.as_of <= today:
        reasons.append(
            f"the data of {bundle.as_of} is older than that of "
            f"{newest.descriptor.version} ({newest.descriptor.as_of})"
        )
    return tuple(reasons)
