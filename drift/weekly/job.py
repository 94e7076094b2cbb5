"""The two steps of the weekly job."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain

from drift.store.watch_lists import remember_watch_list
from drift.summary import summarize
from drift.watch.entry_files import redact
from drift.watch.resource import Failure, Target
from drift.watch.targets import targets_of
from drift.watch.watch_list import WatchList, read_watch_list
from drift.weekly.capture_run import AT_ONCE, capture_all, close_round
from drift.weekly.capturer import Capturer
from drift.weekly.classifier import classify_new
from drift.weekly.history import History, HistoryLocation, hold_history
from drift.weekly.outages import update_outages
from drift.weekly.outbox import notify
from drift.weekly.report import Report, read_report
from drift.weekly.report_text import news_of
from drift.weekly.scope import WATCHED, LogFn, Scope
from drift.weekly.shards import WHOLE, Haul, Shard
from ridescore_core import HOSTS


def capture_shard(place: HistoryLocation, scope: Scope, shard: Shard, say: LogFn) -> None:
    """Capture a share of the watch list, for `capture_everything` to gather."""
    with hold_history(place, shard.index) as engine:
        history = History(engine, WATCHED, place.folder)
        shard.leave(_watched(history, read_watch_list(scope.watch), shard, say), place.folder)


def capture_everything(
    place: HistoryLocation,
    scope: Scope,
    assets: Iterable[Target],
    say: LogFn,
    shards: Sequence[Shard] = (),
) -> Counter[str]:
    """As `close_round` counts. The watch list is captured here, unless `shards` have done so."""
    own = [*scope.own.sources(say), *assets] if scope.own else []
    watch_list, counts = read_watch_list(scope.watch), Counter[str]()
    with hold_history(place) as engine:
        if scope.own:
            history = History(engine, scope.own.history, place.folder)
            haul = capture_all(Capturer(history), own, say)
            counts = close_round(history, haul, {history.name: ""})
        history = History(engine, WATCHED, place.folder)
        haul = Haul() if shards else _watched(history, watch_list, WHOLE, say)
        for shard in shards:
            haul.add(shard.haul(place.folder))
        locations = {entry.id: entry.location for entry in watch_list.entries}
        counts += close_round(history, haul, None if watch_list.mistakes else locations)
        for shard in shards:
            shard.forget(place.folder)
    return counts


def _watched(history: History, watch_list: WatchList, shard: Shard, say: LogFn) -> Haul:
    HOSTS.share_among(shard.count)
    capturer = Capturer(history, shard)
    listing = partial(targets_of, folder=watch_list.folder, recall=capturer.recall)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        wanted = list(chain.from_iterable(pool.map(listing, watch_list.entries)))
    mine = [each for each in wanted if isinstance(each, Failure) or shard.takes(each.name)]
    haul = capture_all(capturer, mine, say)
    haul.failures = [
        replace(each, detail=redact(watch_list.entry_of(each.name), each.detail))
        for each in haul.failures
    ]
    return haul


def classify_and_report(place: HistoryLocation, scope: Scope) -> Report:
    """With the summary of the pairs that this call was the first to classify."""
    watch_list = read_watch_list(scope.watch)
    with hold_history(place) as engine:
        histories = [History(engine, WATCHED, place.folder)]
        if own := scope.own:
            histories.insert(0, History(engine, own.history, place.folder, own.rebuild))
        new = list(map(classify_new, histories))
        with engine.begin() as db:
            if scope.watch and scope.watch.exists():
                says_anything = watch_list.entries or watch_list.policy or watch_list.mistakes
                remember_watch_list(db, scope.watch if says_anything else None)
            for history in histories:
                update_outages(db, history.name, watch_list)
        with engine.connect() as db:
            report = read_report(db, scope, watch_list)
    return replace(
        report,
        summary=summarize(verdict for each in new for verdict in each.verdicts),
        taken_back=[finding for each in new for finding in each.taken_back],
        unsent=notify(f"Drift in {scope.label}: new findings", news_of(report)),
    )
