"""The two steps of the weekly job."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date

from drift.summary import summarize
from drift.watch.resource import Failure, Target
from drift.watch.targets import targets_of
from drift.watch.watch_list import read_watch_list
from drift.weekly.classifier import classify_new
from drift.weekly.history import WATCHED, History, drift_folder, hold_history
from drift.weekly.report import Report, read_report
from drift.weekly.rounds import AT_ONCE, capture_all
from ridescore_assets.graph.watched import own_targets
from ridescore_assets.project import Project


def capture_everything(
    project: Project, day: date | None, say: Callable[[str], None]
) -> Counter[str]:
    """How many resources were `profiled`, `unchanged` and `failed`."""
    settings, folder = project.settings, drift_folder(project.settings)
    own = list(own_targets(project, day, say))
    watch_list = read_watch_list(settings.watch)
    with hold_history(settings) as engine:
        counts = capture_all(History(engine, project.name, folder), own, {project.name: ""}, say)
        watched: list[Target | Failure] = []
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for found in pool.map(lambda e: targets_of(e, watch_list.folder), watch_list.entries):
                watched += [found] if isinstance(found, Failure) else found
        locations = {entry.id: entry.location for entry in watch_list.entries}
        whole = None if watch_list.mistakes else locations
        return counts + capture_all(History(engine, WATCHED, folder), watched, whole, say)


def classify_and_report(project: Project) -> Report:
    """With the summary of the pairs that this call was the first to classify."""
    settings, histories = project.settings, (project.name, WATCHED)
    with hold_history(settings) as engine:
        new = [classify_new(History(engine, name, drift_folder(settings))) for name in histories]
        with engine.connect() as db:
            report = read_report(db, project.label, histories, read_watch_list(settings.watch))
    return replace(
        report,
        summary=summarize(verdict for each in new for verdict in each.verdicts),
        taken_back=[finding for each in new for finding in each.taken_back],
    )
