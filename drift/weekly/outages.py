"""What a run could not see, and the `unavailable` findings for what stays unseen."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import sqlalchemy as sa

from drift.store.captures import captures_by_id, latest_captures, resource_names
from drift.store.findings import add_finding, end_outage, outages
from drift.store.notices import count_runs, departures, failures
from drift.store.records import FAILURE_KINDS, Capture, Finding, finding_id
from drift.watch.entries import entry_id, parent_paths
from drift.watch.watch_list import WatchList
from drift.weekly.series import order

_GONE = "it is no longer there"
_DOWN = "it could not be fetched or read in two runs in a row"


@dataclass(frozen=True)
class Availability:
    """Which resources of a history were present, failed or gone in its last run."""

    present: Collection[str]
    """The known resources that have not departed."""
    failed: Mapping[str, str]
    """Resources, or the entries and archives that hold them, each with the reason."""
    vanished: Mapping[str, bool]
    """The resources that are still wanted, each with whether it vanished recently."""
    unwatched: Collection[str] = ()
    """The resources that have left the watch list."""
    hidden: Collection[str] = ()
    """The resources that were passed over, since their entries have mistakes."""

    @classmethod
    def read(cls, db: sa.Connection, history: str, watch_list: WatchList | None) -> Self:
        """Read it from the history. `watch_list` is None for a project's own data."""
        departed, failed = departures(db, history), failures(db, history)
        present = resource_names(db, history) - departed.keys()
        recently = {
            notice.last_capture: recent
            for name, (notice, recent) in departed.items()
            if notice.last_capture
            and notice.kind in ("vanished", *FAILURE_KINDS)
            and name not in failed
        }
        gone = captures_by_id(db, recently if watch_list else ()).values()
        series = {entry_id(capture.resource) for capture in gone if capture.metadata.series}
        parts = sorted((name for name in present if entry_id(name) in series), key=order)
        newest_parts = {entry_id(name): name for name in parts}

        def is_missed(capture: Capture) -> bool:
            """Not a table that its entry dropped, nor a part that its series has outgrown."""
            name, entry = capture.resource, watch_list and watch_list.entry_of(capture.resource)
            is_outgrown = order(newest_parts.get(entry_id(name), name)) > order(name)
            return bool(entry and entry.location == capture.metadata.location and not is_outgrown)

        vanished = {c.resource: recently[c.id] for c in gone if is_missed(c)}
        if not watch_list:
            return cls(present, failed, vanished)
        kinds = {name: notice.kind for name, (notice, _) in departed.items()}
        unwatched = {name for name, kind in kinds.items() if kind == "unwatched"}
        unlisted = {name for name in (*present, *departed) if not watch_list.entry_of(name)}
        if watch_list.mistakes:
            return cls(present, failed, vanished, unwatched, unlisted & present)
        unwatched |= {name for name in unlisted if kinds.get(name) != "rekeyed"}
        unwatched |= {
            capture.resource
            for capture in gone
            if (entry := watch_list.entry_of(capture.resource))
            and entry.location != capture.metadata.location
        }
        return cls(present, failed, vanished, unwatched)

    def not_seen(self, unavailable: Collection[str]) -> list[str]:
        """Return the resources that are wanted, and that failed, vanished or were passed over.

        Catalogues and folders drop tables for good. So where its entry has other tables, one that
        vanished long ago counts only while it is in `unavailable`, the open findings' resources.
        """
        alive = set(map(entry_id, self.present))
        gone = [
            name
            for name, recent in self.vanished.items()
            if recent or entry_id(name) not in alive or _ancestor_in(unavailable, name)
        ]
        inside = [name for name in self.present if _ancestor_in(self.failed, name)]
        ancestors = {ancestor for name in inside for ancestor in parent_paths(name)}
        return sorted({*inside, *(self.failed.keys() - ancestors), *gone, *self.hidden})


def update_outages(db: sa.Connection, history: str, watch_list: WatchList | None) -> None:
    """Open a finding for what failed twice running or vanished, and close those that are over."""
    seen, ongoing = Availability.read(db, history, watch_list), outages(db, history)
    before, reported = failures(db, history, runs_ago=1), {each.resource for each in ongoing}
    down = {
        name: f"{_DOWN}: {seen.failed[ancestor]}"
        for name in (*seen.failed, *before)
        if (ancestor := _ancestor_in(seen.failed, name)) and _ancestor_in(before, name)
    }
    down |= {n: _GONE for n, recent in seen.vanished.items() if recent or _ancestor_in(reported, n)}
    down = _by_entry(down, seen.present)
    unseen = {*down, *seen.failed, *seen.vanished}
    for finding in ongoing:
        is_watched = not watch_list or watch_list.entry_of(finding.resource)
        # An entry with a mistake in it was not looked at.
        if not _ancestor_in(unseen, finding.resource) and (
            is_watched or not (watch_list and watch_list.mistakes)
        ):
            is_back = is_watched and finding.resource not in seen.unwatched
            end_outage(db, finding.id, "returned" if is_back else "unwatched")
            reported.discard(finding.resource)
    run = count_runs(db, history)
    known = latest_captures(db, history) if down.keys() - reported else {}
    for name, detail in sorted(down.items()):
        if not _ancestor_in(reported, name):
            title = known[name].metadata.title if name in known else ""
            new = Finding(finding_id(history, name, "run", run), name, "unavailable", title, detail)
            add_finding(db, history, new)
            reported.add(name)


def _by_entry(down: Mapping[str, str], present: Collection[str]) -> dict[str, str]:
    """Replace an entry's resources by the entry, where it has several and all are down."""
    alive = {entry_id(name) for name in present if not _ancestor_in(down, name)}
    counts, grouped = Counter(map(entry_id, down)), dict(down)
    for name, detail in sorted(down.items()):
        if (entry := entry_id(name)) not in alive and counts[entry] > 1 and name != entry:
            del grouped[name]
            grouped.setdefault(entry, f"none of its tables can be seen, such as {name}: {detail}")
    return grouped


def _ancestor_in(names: Collection[str], name: str) -> str | None:
    return next((ancestor for ancestor in parent_paths(name) if ancestor in names), None)
