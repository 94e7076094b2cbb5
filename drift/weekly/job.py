"""The two steps of the weekly job."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from drift.summary import summarize
from drift.watch.resource import Failure, Target
from drift.watch.targets import targets_of
from drift.watch.watch_list import read_watch_list
from drift.weekly.classifier import classify_new
from drift.weekly.history import History, HistoryPlace, hold_history
from drift.weekly.report import Report, read_report
from drift.weekly.rounds import AT_ONCE, capture_all
from drift.weekly.scope import WATCHED, Say, Scope


def capture_everything(
    place: HistoryPlace, scope: Scope, assets: Iterable[Target], say: Say
) -> Counter[str]:
    """How many resources were `profiled`, `unchanged` and `failed`."""
    own = [*scope.own.sources(say), *assets] if scope.own else []
    watch_list, counts = read_watch_list(scope.watch), Counter[str]()
    with hold_history(place) as engine:
        if scope.own:
            name = scope.own.history
            counts = capture_all(History(engine, name, place.folder), own, {name: ""}, say)
        watched: list[Target | Failure] = []
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for found in pool.map(lambda e: targets_of(e, watch_list.folder), watch_list.entries):
                watched += [found] if isinstance(found, Failure) else found
        locations = {entry.id: entry.location for entry in watch_list.entries}
        whole = None if watch_list.mistakes else locations
        return counts + capture_all(History(engine, WATCHED, place.folder), watched, whole, say)


def classify_and_report(place: HistoryPlace, scope: Scope) -> Report:
    """With the summary of the pairs that this call was the first to classify."""
    with hold_history(place) as engine:
        histories = [History(engine, WATCHED, place.folder)]
        if own := scope.own:
            histories.insert(0, History(engine, own.history, place.folder, own.rebuild))
        new = list(map(classify_new, histories))
        with engine.connect() as db:
            report = read_report(db, scope.label, scope.histories, read_watch_list(scope.watch))
    return replace(
        report,
        summary=summarize(verdict for each in new for verdict in each.verdicts),
        taken_back=[finding for each in new for finding in each.taken_back],
    )
