"""Step 1 of the weekly job: capture every resource, and record which ones are missing."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from itertools import chain, count

from drift.store.captures import latest_captures
from drift.store.history import History
from drift.store.notices import add_run, departures
from drift.store.records import Capture, Notice
from drift.watch.entries import entry_id, parent_paths
from drift.watch.entry_files import redact
from drift.watch.resource import Failure, Target
from drift.watch.targets import targets_of
from drift.watch.watch_list import WatchList
from drift.weekly.capturer import Capturer
from drift.weekly.scope import LogFn, Scope
from drift.weekly.shards import WHOLE, CaptureResults, Shard
from ridescore_core import HOSTS, printable, wait_for_pending

_THREADS = 16
"""Most threads wait: for a host, which takes only a few at once, or for a core to profile on."""
_SECONDS_BETWEEN_PROGRESS = 2


def capture_shard(scope: Scope, shard: Shard, log: LogFn) -> None:
    """Capture one share of the watch list, and save its results for `capture_everything`."""
    with scope.lock(shard.index) as watched:
        shard.save(_capture_watch_list(watched, scope.watch_list, shard, log), watched.folder)


def capture_everything(
    scope: Scope, assets: Iterable[Target], log: LogFn, shards: Sequence[Shard] = ()
) -> Counter[str]:
    """Capture the project's data, and the watch list unless `shards` have done so.

    Return how many resources were `profiled`, `unchanged`, `failed` and `skipped`.
    """
    own = [*scope.own.sources(log), *assets] if scope.own else []
    watch_list, counts = scope.watch_list, Counter[str]()
    with scope.lock() as watched:
        if scope.own:
            history = replace(watched, name=scope.own.history)
            results = _capture_targets(Capturer(history), own, log)
            counts = _record_run(history, results, {history.name: ""})
        results = (
            CaptureResults() if shards else _capture_watch_list(watched, watch_list, WHOLE, log)
        )
        for shard in shards:
            results.add(shard.load(watched.folder))
        locations = {entry.id: entry.location for entry in watch_list.entries}
        counts += _record_run(watched, results, None if watch_list.mistakes else locations)
        for shard in shards:
            shard.clean_up(watched.folder)
    return counts


def _capture_watch_list(
    history: History, watch_list: WatchList, shard: Shard, log: LogFn
) -> CaptureResults:
    HOSTS.share_among(shard.count)
    capturer = Capturer(history, shard)
    listing = partial(targets_of, folder=watch_list.folder, cache=capturer.cache)
    with ThreadPoolExecutor(_THREADS) as pool:
        wanted = list(chain.from_iterable(pool.map(listing, watch_list.entries)))
    mine = [each for each in wanted if isinstance(each, Failure) or shard.takes(each.name)]
    results = _capture_targets(capturer, mine, log)
    results.failures = [
        replace(each, detail=redact(watch_list.entry_of(each.name), each.detail))
        for each in results.failures
    ]
    return results


def _capture_targets(
    capturer: Capturer, wanted: Sequence[Target | Failure], log: LogFn
) -> CaptureResults:
    """Capture the targets, and come back to those that their servers are still preparing."""
    targets = [each for each in wanted if isinstance(each, Target)]
    results = CaptureResults(failures=[each for each in wanted if isinstance(each, Failure)])
    for waits in count():
        pending, pause = [], 0.0
        for target, result in _side_by_side(capturer, targets, log):
            if asked := [o.retry_after for o in result.failures if o.retry_after is not None]:
                pending.append((target, result))
                pause = max(pause, *asked)
            else:
                results.add(result)
        if not (targets := [target for target, _ in pending]):
            return results
        log(f"{capturer.history.name}: waiting for {len(targets):,} that are being prepared")
        if not wait_for_pending(waits, pause):
            break
    for target, result in pending:
        if not target.fetch_instead:
            results.add(result)
    others = [Target(each.name, each.fetch_instead) for each in targets if each.fetch_instead]
    for _, result in _side_by_side(capturer, others, log):
        results.add(result)
    return results


def _side_by_side(
    capturer: Capturer, targets: Sequence[Target], log: LogFn
) -> Iterator[tuple[Target, CaptureResults]]:
    """Yield each target with its results as it is captured, and log the progress."""
    pool, last_logged = ThreadPoolExecutor(_THREADS), time.monotonic()
    try:
        jobs = {pool.submit(capturer.run, target): target for target in targets}
        for done, job in enumerate(as_completed(jobs), 1):
            yield jobs[job], job.result()
            if time.monotonic() - last_logged > _SECONDS_BETWEEN_PROGRESS or done == len(targets):
                log(f"{capturer.history.name}: captured {done:,} of {len(targets):,}")
                last_logged = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)


def _record_run(
    history: History, results: CaptureResults, locations: Mapping[str, str] | None
) -> Counter[str]:
    """Record a finished run with its notices, and return the count of resources by outcome.

    `locations` is what each entry now points at, or None if the watch list has mistakes.
    """
    with history.engine.begin() as db:
        known, departed = latest_captures(db, history.name), departures(db, history.name)
        notices = _absences(known, departed, results, locations)
        add_run(db, history.name, notices)
    kinds = Counter(notice.kind for notice in notices)
    failed = kinds["unreachable"] + kinds["unreadable"]
    return Counter(results.found.values()) + Counter(failed=failed, skipped=kinds["skipped"])


def _absences(
    known: Mapping[str, Capture],
    departed: Mapping[str, tuple[Notice, bool]],
    results: CaptureResults,
    locations: Mapping[str, str] | None,
) -> list[Notice]:
    """Return a notice for each failure, and for each resource that has newly gone.

    A resource is not gone if its entry, archive or database failed, or if `locations` is None.
    """
    failed = {printable(each.name): each for each in results.failures}
    blocked = {name for name, each in failed.items() if each.kind != "vanished"}
    duplicates = {name: failed.pop(name) for name in blocked if failed[name].kind == "duplicate"}
    known_paths = {ancestor for name in known for ancestor in parent_paths(name)}
    notices = []
    for name, each in sorted(failed.items()):
        if name in blocked:
            gone = each.gone and name in known and name not in departed
            notices.append(Notice(name, each.kind, each.detail, known[name].id if gone else None))
        elif name not in known_paths:
            notices.append(Notice(name, "unreachable", each.detail))
    ended = {name for name, (last, _) in departed.items() if last.kind in ("duplicate", "rekeyed")}
    for name in sorted(known.keys() - ended):
        if duplicate := next(filter(None, map(duplicates.get, parent_paths(name))), None):
            notices.append(Notice(name, "duplicate", duplicate.detail, known[name].id))
    if locations is None:
        return notices
    split = {ancestor for name in results.found for ancestor in parent_paths(name)}
    for name, capture in sorted(known.items()):
        if name in results.found or name in departed or not blocked.isdisjoint(parent_paths(name)):
            continue
        if name in split:
            notices.append(Notice(name, "split", "it now holds several tables", capture.id))
        elif locations.get(entry_id(name)) == capture.metadata.location:
            notices.append(Notice(name, "vanished", "it is no longer there", capture.id))
        else:
            detail = "the watch list no longer names it"
            notices.append(Notice(name, "unwatched", detail, capture.id))
    return notices
