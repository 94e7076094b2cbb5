"""Decide whether checked data is a new version, a draft, held or unchanged, and write it."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from data_package.bundle import CheckedData, Plan
from data_package.changes import changes_since
from data_package.dataset import digest_of
from data_package.descriptor import Descriptor, Hold
from data_package.hold_rules import hold_reasons
from data_package.index import Release
from data_package.package import Package, checked_descriptor, read_descriptor
from data_package.package_metadata import edited_metadata
from data_package.packages_folder import open_newest, update_index_files
from data_package.refusals import Held
from data_package.remote_versions import sync_published_versions
from data_package.row_diff import row_diffs_between
from data_package.version import DRAFT, FIRST, Version
from data_package.writer import VersionInfo, write_package
from descriptions import GRAMMAR_VERSION
from ridescore_core import UserError, atomic_folder, first_few, printable

UNWRITTEN_SHOWN = 5
MAX_ZONE_OFFSET = timedelta(days=1)
"""It may be tomorrow already where the data was dated."""


@dataclass(frozen=True)
class Published:
    """The outcome of publishing: the package that was written, or was already there."""

    descriptor: Descriptor
    path: Path
    reasons: tuple[str, ...]
    """Why the version changed, stayed the same or was not issued."""
    written: bool

    @property
    def version(self) -> str:
        return self.descriptor.version

    @property
    def digest(self) -> str:
        return self.descriptor.digest

    def lines(self) -> list[str]:
        """Return the outcome and its reasons as lines for a terminal or a log."""
        outcome = "written to" if self.written else "already at"
        heading = f"{self.descriptor.name} {self.version}: {outcome} {self.path}"
        return [heading, *(f"  {printable(reason)}" for reason in (*self.reasons, *self.tolerated))]

    @property
    def tolerated(self) -> list[str]:
        resources = self.descriptor.resources
        return [f"tolerated: {each.name}: {line}" for each in resources for line in each.tolerated]


def publish(checked: CheckedData) -> Published:
    """Write the package unless nothing changed, and update the index. Raises `Held` for a hold."""
    packages = checked.plan.into
    with _locked(checked.plan) as (newest, releases):
        info = _decide_version(checked, newest)
        if newest and info.version == info.previous:
            unmoved = (f"nothing changed since {info.previous}",)
            published = Published(newest.descriptor, newest.folder, unmoved, False)
        else:
            published = _write(packages / info.version, checked, info)
        if published.version != DRAFT:
            issued = datetime.now(UTC).replace(microsecond=0) if published.written else None
            release = Release.of(published.descriptor, issued)
            update_index_files(packages, published.descriptor, [*releases, release])
            shutil.rmtree(_held_folder(packages), ignore_errors=True)
        elif newest:
            update_index_files(packages, newest.descriptor, releases)
    return published


def dry_run(checked: CheckedData) -> None:
    """Raise whatever `publish` would, without issuing a version."""
    with _locked(checked.plan) as (newest, _):
        _decide_version(checked, newest)


@contextmanager
def _locked(plan: Plan) -> Iterator[tuple[Package | None, tuple[Release, ...]]]:
    """Lock the packages folder, and yield its newest package and the published releases."""
    plan.into.mkdir(parents=True, exist_ok=True)
    with FileLock(plan.into.with_name(f".{plan.into.name}.lock")):
        releases = sync_published_versions(plan.into, plan.manifest, plan.is_main)
        yield open_newest(plan.into, plan.manifest.name), releases


def _decide_version(checked: CheckedData, newest: Package | None) -> VersionInfo:
    """Return the version that the data takes, which is the newest one's if nothing changed.

    A package that must be held is written to the held folder, and `Held` is raised.
    """
    plan = checked.plan
    diffs = row_diffs_between(newest.datasets if newest else {}, checked.datasets)
    info = VersionInfo(
        version=DRAFT,
        digest=digest_of(plan.manifest.name, checked.datasets, GRAMMAR_VERSION),
        draft_because=tuple(_draft_reasons(checked, newest)),
        previous=newest.descriptor.version if newest else None,
        changes=changes_since(newest, checked, diffs) if newest else (),
    )
    if info.draft_because:
        return info
    if not newest:
        return replace(info, version=str(FIRST))
    before = newest.descriptor
    if reasons := hold_reasons(diffs):
        content = hashlib.sha256(f"{before.digest} {info.digest}".encode()).hexdigest()
        hold = Hold(id=f"h{content[:11]}", reasons=reasons)  # with a letter, YAML reads it as text
        if plan.accept != hold.id:
            path = _held_folder(plan.into) / hold.id
            if not path.exists():
                shutil.rmtree(path.parent, ignore_errors=True)
            because = tuple(f"it is held as {hold.id}: {reason}" for reason in reasons)
            _write(path, checked, replace(info, draft_because=because))
            raise Held(before, hold, path, plan.accept)
        info = replace(info, accepted=hold)
    version = Version.of(before.version).after({change.part for change in info.changes})
    return replace(info, version=str(version))


def _write(path: Path, checked: CheckedData, info: VersionInfo) -> Published:
    """Write the package at `path`. A draft that is already there is replaced if it differs."""
    written = not _is_written(path, checked.plan, info)
    if written:
        retired = path.with_name(".retired")
        shutil.rmtree(retired, ignore_errors=True)
        path.with_name(f"{path.name}.zip").unlink(missing_ok=True)  # of a package since deleted
        with atomic_folder(path) as folder:
            write_package(folder, checked, info, os.path.relpath(checked.plan.into, path))
            if info.version == DRAFT and path.exists():
                path.rename(retired)  # in one step, so that nobody meets half of the old draft
        shutil.rmtree(retired, ignore_errors=True)
    descriptor = read_descriptor(path)
    return Published(descriptor, path, descriptor.reasons, written)


def _is_written(folder: Path, plan: Plan, info: VersionInfo) -> bool:
    with suppress(UserError):
        found = checked_descriptor(folder)
        same = found.as_of == plan.as_of and not edited_metadata(found, plan)
        return same and all(getattr(found, name) == now for name, now in vars(info).items())
    return False


def _draft_reasons(checked: CheckedData, newest: Package | None) -> Iterator[str]:
    for name, dataset in checked.datasets.items():
        if unwritten := dataset.description.unwritten():
            yield f"{name} still has a TODO in {', '.join(first_few(unwritten, UNWRITTEN_SHOWN))}"
    as_of, today = checked.plan.as_of, date.today()
    if as_of > today + MAX_ZONE_OFFSET:
        yield f"the data is dated {as_of}, which is in the future"
    # A package that an earlier release dated in the future says nothing of what is older.
    if newest and as_of < (last := newest.descriptor).as_of <= today:
        yield f"the data of {as_of} is older than that of {last.version} ({last.as_of})"


def _held_folder(packages: Path) -> Path:
    """Return the hidden folder for held packages. It is outside the folder that gets uploaded."""
    return packages.with_name(f".{packages.name}.held")
