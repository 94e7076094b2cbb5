"""One round of capturing: many resources side by side, then news of those that are absent."""

import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from drift.store.captures import latest_captures
from drift.store.notices import add_round, departures
from drift.store.records import Capture, Notice
from drift.watch.entries import entry_id, parent_paths
from drift.watch.resource import Failure, Target
from drift.weekly.capturer import Capturer
from drift.weekly.history import History
from drift.weekly.scope import LogFn
from drift.weekly.shards import Haul
from ridescore_core import printable

AT_ONCE = 16
"""Most of them wait: on a host, which takes only a few, or for a core to be profiled on."""
_SECONDS_BETWEEN_PROGRESS = 2


def capture_all(capturer: Capturer, wanted: Sequence[Target | Failure], say: LogFn) -> Haul:
    targets = [each for each in wanted if isinstance(each, Target)]
    haul = Haul(failures=[each for each in wanted if isinstance(each, Failure)])
    pool, last_said = ThreadPoolExecutor(AT_ONCE), time.monotonic()
    try:
        for done, job in enumerate(as_completed(pool.submit(capturer.run, t) for t in targets), 1):
            haul.add(job.result())
            if time.monotonic() - last_said > _SECONDS_BETWEEN_PROGRESS or done == len(targets):
                say(f"{capturer.history.name}: captured {done:,} of {len(targets):,}")
                last_said = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)
    return haul


def close_round(history: History, haul: Haul, locations: Mapping[str, str] | None) -> Counter[str]:
    """How many resources were `profiled`, `unchanged`, `failed` and `skipped`.

    `locations` is what each entry now points at, or None if the watch list is not whole.
    """
    with history.engine.begin() as db:
        known, departed = latest_captures(db, history.name), departures(db, history.name)
        news = _absences(known, departed, haul, locations)
        add_round(db, history.name, news)
    kinds = Counter(notice.kind for notice in news)
    failed = kinds["unreachable"] + kinds["unreadable"]
    return Counter(haul.found.values()) + Counter(failed=failed, skipped=kinds["skipped"])


def _absences(
    known: Mapping[str, Capture],
    departed: Collection[str],
    haul: Haul,
    locations: Mapping[str, str] | None,
) -> list[Notice]:
    """Each failure, and each resource that has newly gone.

    One whose entry, archive or database failed is not gone: nothing is known of it. Nor is one
    whose entry may be among the mistakes of a watch list, for which `locations` is None.
    """
    failed = {printable(each.name): each for each in haul.failures}
    blocked = {name for name, each in failed.items() if each.kind != "vanished"}
    ever_held = {holder for name in known for holder in parent_paths(name)}
    news = []
    for name, each in sorted(failed.items()):
        if name in blocked:
            gone = each.gone and name in known and name not in departed
            news.append(Notice(name, each.kind, each.detail, known[name].id if gone else None))
        elif name not in ever_held:
            news.append(Notice(name, "unreachable", each.detail))
    if locations is None:
        return news
    split = {holder for name in haul.found for holder in parent_paths(name)}
    for name, capture in sorted(known.items()):
        if name in haul.found or name in departed or not blocked.isdisjoint(parent_paths(name)):
            continue
        if name in split:
            news.append(Notice(name, "split", "it now holds several tables", capture.id))
        elif locations.get(entry_id(name)) == capture.evidence.location:
            news.append(Notice(name, "vanished", "it is no longer there", capture.id))
        else:
            news.append(Notice(name, "unwatched", "the watch list no longer names it", capture.id))
    return news
