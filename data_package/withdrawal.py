"""Take a version back: delete its data, and keep its number with the reason."""

import shutil
from datetime import UTC, datetime

from data_package.index import UNKNOWN_DIGEST, Release, Withdrawal
from data_package.inventory import TOMBSTONE, descriptor_in, take_inventory
from data_package.packages_folder import successor_of, update_index_files
from data_package.stores.base import CHANGES, PathOrUrl, WritableStore
from data_package.stores.opening import in_transaction, open_writable
from data_package.version import DRAFT, version_named
from ridescore_core import CannotRun, first_few


def withdraw(version: str, into: PathOrUrl, reason: str) -> list[str]:
    """Withdraw a version from a packages folder, and return a warning for each copy that remains.

    Withdrawing it again finishes an interrupted withdrawal, and replaces the reason.
    """
    if not reason.strip():
        raise CannotRun("give a reason: readers see it in place of the version")
    store = open_writable(into)
    if not (store.names() and version_named(version)):  # before a lock makes a mistyped folder
        raise CannotRun(f"{store} has no version {version}")
    in_transaction(store, lambda: _withdraw(store, version, reason.strip()))
    return _remaining_copies(store, version)


def _withdraw(store: WritableStore, version: str, reason: str) -> None:
    found, now = take_inventory(store), datetime.now(UTC).replace(microsecond=0)
    if version_named(version) not in found.numbers:
        issued = ", ".join(first_few([str(n) for n in sorted(found.numbers, reverse=True)], 10))
        raise CannotRun(f"{store} has no version {version}: it has {issued or 'none'}")
    unknown = Release(version=version, as_of=now.date(), digest=UNKNOWN_DIGEST, reasons=())
    release = found.releases.get(version, unknown)
    withdrawal = Withdrawal(at=release.withdrawn.at if release.withdrawn else now, reason=reason)
    # Its reasons go too, since those that earlier releases wrote can quote its values.
    entry = release.model_copy(update={"withdrawn": withdrawal, "reasons": (), "archive": None})
    store.write(f"{version}/{TOMBSTONE}", entry.as_json().encode())
    # An empty commit makes every running publisher start again, and clears what killed ones left.
    with store.commit():
        pass
    update_index_files(store)
    # Drafts, held packages and versions that were never finished show it as old values too.
    for folder in (store.held, store.local / DRAFT, store.local / CHANGES / DRAFT):
        if folder.exists():
            shutil.rmtree(folder)
    pages = {n: version_named(n.split("/")[1]) for n in found.names if n.startswith(f"{CHANGES}/")}
    store.delete(name for name, number in pages.items() if number and number not in found.numbers)
    left = (name for name in found.names if name.startswith((f"{version}/", f"{version}.zip")))
    if not found.heading:  # There is no index to update, since no version was ever whole.
        store.delete(name for name in left if not name.endswith(TOMBSTONE))


def _remaining_copies(store: WritableStore, version: str) -> list[str]:
    """Return a warning if the next version quotes this one inside itself."""
    found = take_inventory(store)
    later = found.index and successor_of(found.index, found.releases[version])
    if not later:
        return []
    descriptor = descriptor_in(store, later.version)
    if descriptor:
        rows = [change.rows for change in descriptor.changes if change.rows]
        groups = [group for each in rows for group in (each.removed, each.changed)]
        groups += [each.added for each in rows if descriptor.accepted]  # Its reasons quote too.
        if descriptor.previous != version or not any(group.examples for group in groups):
            return []
    quotes = "quotes" if descriptor else "could not be read here, and may quote"
    return [
        f"{later.version} {quotes} old values of {version} in its README, page, descriptor and "
        "archive, as versions written by earlier releases do. To remove those, withdraw "
        f"{later.version} too, and publish again."
    ]
