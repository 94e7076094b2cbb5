"""Decide whether a bundle is a new version, a draft or nothing new, and publish it as that."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from data_package.bundle import Bundle
from data_package.changes import changes_between
from data_package.dataset import Dataset, digest_of
from data_package.descriptor import Change
from data_package.imprint import edited_imprint
from data_package.package import Package, open_package
from data_package.verifier import require_own_digest
from data_package.version import DRAFT, FIRST, Version, version_named
from data_package.writer import Edition, write_package
from table_io.errors import DataError, UserError
from table_io.printable import printable
from table_io.whole_files import whole_folder

UNWRITTEN_SHOWN = 5


@dataclass(frozen=True)
class Published:
    name: str
    path: Path
    version: str
    """`shape.values.description`, or `draft`."""
    reasons: tuple[str, ...]
    """Why the version moved, stood still or was withheld."""
    written: bool
    digest: str

    def lines(self) -> list[str]:
        outcome = "written to" if self.written else "already at"
        heading = f"{self.name} {self.version}: {outcome} {self.path}"
        return [heading, *(f"  {printable(reason)}" for reason in self.reasons)]


def publish(bundle: Bundle, packages: Path) -> Published:
    """The caller has checked the bundle's data. Those who publish in one folder take turns."""
    packages.mkdir(parents=True, exist_ok=True)
    with FileLock(packages.with_name(f".{packages.name}.lock")):
        return _publish(bundle, packages)


def _publish(bundle: Bundle, packages: Path) -> Published:
    name = bundle.manifest.name
    datasets = {
        bundled.description.dataset: Dataset.of(bundled.description, bundled.table)
        for bundled in bundle.datasets
    }
    digest = digest_of(name, datasets)
    latest = _latest_version(packages)
    newest = _open_newest(packages / str(latest), name) if latest else None
    changes = changes_between(newest.datasets, datasets) if newest else ()
    if newest and (fields := edited_imprint(newest.descriptor, bundle)):
        changes += (
            Change(part="description", dataset=name, summary=f"{', '.join(fields)} edited"),
        )
    draft_because = _draft_reasons(bundle, newest)

    if draft_because:
        version, reasons = DRAFT, draft_because
    elif latest is None:
        version, reasons = str(FIRST), ("the first package",)
    elif changes:
        version = str(latest.after({change.part for change in changes}))
        reasons = tuple(f"{c.part}: {c.dataset}: {c.summary}" for c in changes)
    else:
        unmoved = (f"nothing changed since {latest}",)
        return Published(name, packages / str(latest), str(latest), unmoved, False, digest)

    edition = Edition(version, digest, draft_because, str(latest) if latest else None, changes)
    path = packages / version
    if version == DRAFT and _holds(path, bundle, edition):
        return Published(name, path, version, reasons, False, digest)
    retired = packages / ".retired"
    shutil.rmtree(retired, ignore_errors=True)
    with whole_folder(path) as folder:
        write_package(folder, bundle, datasets, edition)
        if version == DRAFT and path.exists():
            path.rename(retired)  # in one step, so that nobody meets half of the old draft
    shutil.rmtree(retired, ignore_errors=True)
    return Published(name, path, version, reasons, True, digest)


def _latest_version(packages: Path) -> Version | None:
    versions = (version_named(path.name) for path in packages.glob("*"))
    return max(filter(None, versions), default=None)


def _open_newest(folder: Path, name: str) -> Package:
    """Skipping a damaged package would issue its version again, for other content."""
    try:
        package = open_package(folder)
        found = package.descriptor
        if (found.name, found.version) != (name, folder.name):
            raise DataError(
                f"{folder} holds {found.name} {found.version}, not {name} {folder.name}"
            )
        require_own_digest(package)
    except UserError as error:
        raise DataError(
            f"{error}\nThe next version is derived from this package, so none was issued. "
            "Restore it from a good copy and build again."
        ) from None
    return package


def _draft_reasons(bundle: Bundle, newest: Package | None) -> tuple[str, ...]:
    reasons = []
    for bundled in bundle.datasets:
        if unwritten := bundled.description.unwritten():
            fields = ", ".join(unwritten[:UNWRITTEN_SHOWN])
            if len(unwritten) > UNWRITTEN_SHOWN:
                fields += f" and {len(unwritten) - UNWRITTEN_SHOWN} more"
            reasons.append(f"{bundled.description.dataset} still has a TODO in {fields}")
    if newest and bundle.as_of < newest.descriptor.as_of:
        reasons.append(
            f"the data of {bundle.as_of} is older than that of "
            f"{newest.descriptor.version} ({newest.descriptor.as_of})"
        )
    return tuple(reasons)


def _holds(folder: Path, bundle: Bundle, edition: Edition) -> bool:
    """Whether the folder is already that draft, and undamaged."""
    with suppress(UserError):
        held = open_package(folder).descriptor
        same = held.as_of == bundle.as_of and not edited_imprint(held, bundle)
        return same and edition == Edition(
            held.version, held.digest, held.draft_because, held.previous, held.changes
        )
    return False
