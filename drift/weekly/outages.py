"""What a run could not see, and the `unavailable` findings for what stays out of sight."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import sqlalchemy as sa

from drift.store.captures import latest_captures
from drift.store.findings import add_finding, end_outage, outages
from drift.store.notices import count_rounds, departures, failures
from drift.store.records import FAILURES, Capture, Finding, finding_id
from drift.watch.watch_list import WatchList
from drift.weekly.presence import holders
from drift.weekly.scope import WATCHED
from drift.weekly.series import order, series_of

_GONE = "it is no longer there"


@dataclass(frozen=True)
class Sight:
    """Of one history, as of its last run."""

    known: Mapping[str, Capture]
    present: Collection[str]
    """The known resources that have not departed."""
    failed: Mapping[str, str]
    """Resources, or the entries and archives that hold them, each with the reason."""
    vanished: Mapping[str, bool]
    """The resources that are still wanted, each with whether it vanished recently."""

    @classmethod
    def read(cls, db: sa.Connection, history: str, watch_list: WatchList) -> Self:
        known, departed = latest_captures(db, history), departures(db, history)
        present, failed = known.keys() - departed.keys(), failures(db, history)
        parts = sorted((name for name in present if known[name].evidence.series), key=order)
        newest_parts = {series_of(known[name]): name for name in parts}

        def is_missed(capture: Capture) -> bool:
            """Not an asset that its project dropped, nor a part that its series has outgrown."""
            entry = watch_list.entry_of(capture.resource) if history == WATCHED else None
            newest = newest_parts.get(series_of(capture), capture.resource)
            is_outgrown = order(newest) > order(capture.resource)
            return bool(entry and entry.location == capture.evidence.location and not is_outgrown)

        vanished = {
            name: recent
            for name, (notice, recent) in departed.items()
            if notice.kind in ("vanished", *FAILURES) and name not in failed
            if is_missed(known[name])
        }
        return cls(known, present, failed, vanished)

    def not_seen(self, unavailable: Collection[str]) -> list[str]:
        """What failed, or each table in it; and what vanished, while `unavailable` names it."""
        inside = [name for name in self.present if _holder_in(self.failed, name)]
        holding = {holder for name in inside for holder in holders(name)}
        gone = [name for name in self.vanished if _holder_in(unavailable, name)]
        return sorted({*inside, *(self.failed.keys() - holding), *gone})


def update_outages(db: sa.Connection, history: str, watch_list: WatchList) -> None:
    """Open a finding for what failed twice running or vanished, and close those that are over."""
    sight, ongoing = Sight.read(db, history, watch_list), outages(db, history)
    before, told = failures(db, history, rounds_ago=1), {each.resource for each in ongoing}
    down = {
        name: f"it could not be fetched or read in two runs in a row: {sight.failed[holder]}"
        for name in (*sight.failed, *before)
        if (holder := _holder_in(sight.failed, name)) and _holder_in(before, name)
    }
    down |= {n: _GONE for n, recent in sight.vanished.items() if recent or _holder_in(told, n)}
    down = _by_entry(down, sight.present)
    out_of_sight = {*down, *sight.failed, *sight.vanished}
    for finding in ongoing:
        is_watched = history != WATCHED or watch_list.entry_of(finding.resource)
        # An entry with a mistake in it was not looked at.
        if not _holder_in(out_of_sight, finding.resource) and (
            is_watched or not watch_list.mistakes
        ):
            end_outage(db, finding.id, "returned" if is_watched else "unwatched")
            told.discard(finding.resource)
    run = count_rounds(db, history)
    for name, detail in sorted(down.items()):
        if not _holder_in(told, name):
            title = sight.known[name].evidence.title if name in sight.known else ""
            new = Finding(finding_id(history, name, "run", run), name, "unavailable", title, detail)
            add_finding(db, history, new)
            told.add(name)


def _by_entry(down: Mapping[str, str], present: Collection[str]) -> dict[str, str]:
    """With an entry in the place of its resources, where it has several and none is in sight."""
    alive = {_entry(name) for name in present if not _holder_in(down, name)}
    counts, grouped = Counter(map(_entry, down)), dict(down)
    for name, detail in sorted(down.items()):
        if (entry := _entry(name)) not in alive and counts[entry] > 1 and name != entry:
            del grouped[name]
            grouped.setdefault(entry, f"none of its tables can be seen, such as {name}: {detail}")
    return grouped


def _entry(name: str) -> str:
    return name.partition("/")[0]


def _holder_in(names: Collection[str], name: str) -> str | None:
    return next((holder for holder in holders(name) if holder in names), None)
