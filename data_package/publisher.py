"""Decide whether checked data is a new version, a draft, held or unchanged, and write it."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from data_package.archive import write_archive
from data_package.as_of import date_source
from data_package.bundle import CheckedData, Plan
from data_package.changes import changes_since
from data_package.dataset import digest_of
from data_package.descriptor import Change, Descriptor, Hold
from data_package.held_rows import changed_rows, shown_detail
from data_package.hold_rules import Sign, signs_of_damage
from data_package.index import Release
from data_package.inventory import Inventory, descriptor_in, take_inventory
from data_package.package import Package, checked_descriptor, read_descriptor
from data_package.package_metadata import edited_metadata
from data_package.packages_folder import open_newest, update_index_files
from data_package.past_counts import past_counts, to_carry
from data_package.refusals import Held, Withheld
from data_package.remote_versions import sync_published_versions
from data_package.row_diff import RowDiff, row_diffs_between
from data_package.site.changes_page import write_changes_page
from data_package.stores.base import CHANGES, PathOrUrl, WritableStore
from data_package.stores.folder import FolderStore
from data_package.stores.opening import in_transaction, open_writable
from data_package.version import DRAFT, next_version
from data_package.writer import VersionInfo, write_package
from descriptions import GRAMMAR_VERSION
from ridescore_core import DataError, UserError, first_few, printable

UNWRITTEN_SHOWN = 5
MAX_ZONE_OFFSET = timedelta(days=1)
"""It may be tomorrow already where the data was dated."""


@dataclass(frozen=True)
class Published:
    """The outcome of publishing: the package that was written, or was already there."""

    descriptor: Descriptor
    path: PathOrUrl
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
    store = open_writable(checked.plan.into)
    published, releases = in_transaction(store, lambda: _publish(store, checked))
    # In a transaction of its own, so that starting it again does not publish again.
    in_transaction(store, lambda: update_index_files(store, releases))
    return published


def dry_run(checked: CheckedData) -> tuple[str, ...]:
    """Raise whatever `publish` would, and return any reasons for a draft. No version is issued."""
    store = open_writable(checked.plan.into)

    def decide() -> tuple[str, ...]:
        with _history(store, checked.plan) as (newest, issued):
            diffs = row_diffs_between(newest.datasets if newest else {}, checked.datasets)
            return _decide_version(store, checked, newest, issued, diffs).draft_because

    return in_transaction(store, decide)


def _publish(store: WritableStore, checked: CheckedData) -> tuple[Published, list[Release]]:
    """Return the outcome, and the releases that the index must list."""
    with _history(store, checked.plan) as (newest, issued):
        releases = list(issued.releases.values())
        diffs = row_diffs_between(newest.datasets if newest else {}, checked.datasets)
        info = _decide_version(store, checked, newest, issued, diffs)
        if newest and info.version == info.previous:
            unmoved = (f"nothing changed since {info.previous}",)
            published = Published(newest.descriptor, store.at(info.version), unmoved, False)
        elif info.version == DRAFT:  # It is not for publication, so it never goes to a bucket.
            published = _write(FolderStore(store.local), DRAFT, checked, info, diffs)
        else:
            published = _write(store, info.version, checked, info, diffs)
            now = datetime.now(UTC).replace(microsecond=0)
            releases.append(Release.of(published.descriptor, now))
    if published.version != DRAFT:
        shutil.rmtree(store.held, ignore_errors=True)
    return published, releases


@contextmanager
def _history(store: WritableStore, plan: Plan) -> Iterator[tuple[Package | None, Inventory]]:
    """Yield the newest package that was not withdrawn, and all that was issued anywhere."""
    elsewhere = sync_published_versions(store, plan)
    issued = take_inventory(store).including(elsewhere)
    if not issued.newest and issued.heading and issued.heading.name != plan.manifest.name:
        raise DataError(f"{store} is for the package {issued.heading.name}")
    with open_newest(store, issued.newest, plan.manifest.name) as newest:
        yield newest, issued


def _decide_version(
    store: WritableStore,
    checked: CheckedData,
    newest: Package | None,
    issued: Inventory,
    diffs: Mapping[str, RowDiff],
) -> VersionInfo:
    """Return the version that the data takes, which is the newest one's if nothing changed.

    A package that must be held is written to the held folder, and `Held` is raised.
    """
    plan = checked.plan
    digest = digest_of(plan.manifest.name, checked.datasets, GRAMMAR_VERSION)
    info = VersionInfo(
        version=DRAFT,
        digest=digest,
        draft_because=tuple(_draft_reasons(checked, newest, digest)),
        previous=newest.descriptor.version if newest else None,
        changes=(changes_since(newest, checked, diffs) or _redated(newest, plan)) if newest else (),
    )
    before = newest.descriptor if newest else None
    if info.draft_because:
        _refuse_unused_accept(plan, info, before)
        return info
    repeats = (Sign(each, each) for each in _withdrawn_before(info.digest, before, issued))
    past = past_counts(store, newest) if info.changes else {}
    if signs := (*signs_of_damage(diffs, past), *repeats):
        reasons = tuple(sign.reason for sign in signs)
        content = hashlib.sha256(f"{before and before.digest} {info.digest}".encode()).hexdigest()
        hold = Hold(id=f"h{content[:11]}", reasons=reasons)  # with a letter, YAML reads it as text
        if plan.accept != hold.id:
            if not (store.held / hold.id).exists():
                shutil.rmtree(store.held, ignore_errors=True)
            because = tuple(f"it is held as {hold.id}: {reason}" for reason in reasons)
            held = replace(info, draft_because=because)
            _write(FolderStore(store.held), hold.id, checked, held, diffs, store.local)
            path = store.held / hold.id
            details = [shown_detail(sign, diffs) for sign in signs]
            rows = changed_rows(store.held / CHANGES / hold.id, checked, diffs)
            raise Held(plan.manifest.name, info.previous, hold, details, rows, path, plan.accept)
        info = replace(info, accepted=hold, past=to_carry({}, checked.datasets))
    else:
        _refuse_unused_accept(plan, info, before)
        if info.changes or not newest:
            info = replace(info, past=to_carry(past, checked.datasets))
    moved = {change.part for change in info.changes}
    version = next_version(issued.newest, max(issued.numbers, default=None), moved)
    return replace(info, version=str(version))


def _redated(newest: Package, plan: Plan) -> tuple[Change, ...]:
    """Return the change that `package.yaml` makes if it gives the same data another date."""
    before = newest.descriptor
    if plan.manifest.dated_by is None or plan.as_of == before.as_of:
        return ()
    summary = f"as_of edited: was {before.as_of}, is now {plan.as_of}"
    return (Change(part="description", dataset=before.name, summary=summary),)


def _refuse_unused_accept(plan: Plan, info: VersionInfo, newest: Descriptor | None) -> None:
    """Withhold a package that is not held, if the run was meant to release a held one."""
    if not plan.accept or plan.shares_accept:
        return
    data = f"the data of {plan.as_of}{f' from {plan.origin}' if plan.origin else ''}"
    if newest and newest.accepted and newest.accepted.id == plan.accept:
        why = f"it was already released as {newest.version}"
    elif info.draft_because:
        why = f"{data} gives only a draft, as {info.draft_because[0]}"
    else:
        why = f"this run has {data}, which is not held"
    advice = "run again on the data that was held, or without accept"
    raise Withheld([f"accept {printable(plan.accept)} released nothing: {why}", advice])


def _withdrawn_before(digest: str, newest: Descriptor | None, issued: Inventory) -> list[str]:
    """Return a reason to hold withdrawn content, which a scheduled run would bring back."""
    if newest and newest.digest == digest:
        return []
    same = (each for each in issued.releases.values() if each.withdrawn and each.digest == digest)
    return [f"this same content was withdrawn as {each.version}" for each in same]


def _write(
    store: WritableStore,
    name: str,
    checked: CheckedData,
    info: VersionInfo,
    diffs: Mapping[str, RowDiff],
    packages: Path | None = None,
) -> Published:
    """Add the package to a store under `name`. A draft that is there is replaced if it differs.

    `packages` is the folder with the index, if that is not the store itself.
    """
    path = store.local / name
    written = info.version != DRAFT or not _is_written(path, checked.plan, info)
    if not written:
        descriptor = read_descriptor(path)
    else:
        with store.commit() as staged, ThreadPoolExecutor(1) as thread:
            folder = staged / name
            folder.mkdir()
            write_package(
                folder, checked, info, os.path.relpath(packages or store.local, path), name
            )
            descriptor = read_descriptor(folder)
            zipping = None
            if info.version != DRAFT:
                zipping = thread.submit(write_archive, folder, staged / f"{name}.zip")
            if info.previous:
                before = descriptor_in(store, info.previous)
                write_changes_page(
                    staged / CHANGES / name, name, descriptor, before, checked, diffs
                )
            if zipping:
                zipping.result()
    return Published(descriptor, store.at(name), descriptor.reasons, written)


def _is_written(folder: Path, plan: Plan, info: VersionInfo) -> bool:
    with suppress(UserError):
        found = checked_descriptor(folder)
        same = found.as_of == plan.as_of and not edited_metadata(found, plan)
        return same and all(getattr(found, name) == now for name, now in vars(info).items())
    return False


def _draft_reasons(checked: CheckedData, newest: Package | None, digest: str) -> Iterator[str]:
    for name, dataset in checked.datasets.items():
        if unwritten := dataset.description.unwritten():
            yield f"{name} still has a TODO in {', '.join(first_few(unwritten, UNWRITTEN_SHOWN))}"
    as_of, today = checked.plan.as_of, date.today()
    if as_of > today + MAX_ZONE_OFFSET:
        yield f"the data is dated {as_of}, which is in the future"
    if not newest or (last := newest.descriptor).date_source != date_source(checked.plan.manifest):
        return  # Dates that were found in different ways do not say which data is older.
    is_correction = last.date_source and last.digest == digest
    # A package that an earlier release dated in the future says nothing of what is older.
    if as_of < last.as_of <= today and not is_correction:
        yield f"the data of {as_of} is older than that of {last.version} ({last.as_of})"
