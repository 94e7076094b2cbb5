"""Step 2 of the weekly job: pass each new capture to the baseline's rules, and store the result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from drift.cascade import Verdict
from drift.store.baselines import add_transitions, current_states, open_comparison
from drift.store.captures import repeat_capture, unclassified_captures
from drift.store.history import History, HistoryLocation, lock_history, remember_watch_list
from drift.store.notices import add_notices, count_runs, departures, failures
from drift.store.records import BaselineState, Capture, DamagedRow, Notice, Transition
from drift.watch.entries import parent_paths
from drift.watch.resource import failure
from drift.watch.watch_list import WatchList
from drift.weekly.baseline import NewCapture, advance, is_overdue, to_reprofile
from drift.weekly.moved_resources import match_moved
from drift.weekly.outages import update_outages
from drift.weekly.reprofile import Reprofiler, parser_versions
from drift.weekly.scope import Rebuild, Scope
from drift.weekly.series import parts_before

_BATCH = 200


@dataclass
class Update:
    """What one run's second step added to the history."""

    verdicts: list[Verdict] = field(default_factory=list)
    taken_back: list[str] = field(default_factory=list)
    """The ids of the findings that G7 cleared."""


def update_baselines(location: HistoryLocation, scope: Scope, watch_list: WatchList) -> Update:
    """Compare every new capture with its baseline, and open and close findings."""
    update = Update()
    with lock_history(location) as engine:
        if own := scope.own:
            update_history(History(engine, own.history, location.folder), update, own.rebuild)
        update_history(History(engine, scope.watched, location.folder), update)
        with engine.begin() as db:
            if scope.watch and scope.watch.exists() and not scope.name:
                says_anything = watch_list.entries or watch_list.policy or watch_list.mistakes
                remember_watch_list(db, scope.watch if says_anything else None)
            if own:
                update_outages(db, own.history, None)
            update_outages(db, scope.watched, watch_list)
    return update


def update_history(history: History, update: Update, rebuild: Rebuild | None = None) -> None:
    """Advance one history's baselines, add to `update`, and delete the copies no longer needed."""
    with history.engine.begin() as db:
        states = current_states(db, history.name)
        departed, run = departures(db, history.name), count_runs(db, history.name)
        waiting = unclassified_captures(db, history.name)
        # A stale copy that has not changed was not captured again, but its time may be up.
        others = {*departed, *failures(db, history.name), *(each.resource for each in waiting)}
        for name, state in states.items():
            if state.stale and is_overdue(state, run) and others.isdisjoint(parent_paths(name)):
                waiting.append(repeat_capture(db, state.stale))
    recently_gone = {name: notice for name, (notice, recent) in departed.items() if recent}
    moved, move_notices = _find_moved(history, waiting, states, recently_gone)
    parts = _previous_parts(waiting, states, moved)
    # Each new part comes after the part before it, as that is now.
    position = {name: number for number, name in enumerate(parts, 1)}
    waiting.sort(key=lambda capture: position.get(capture.resource, 0))

    reprofiler = Reprofiler(history, parser_versions() if waiting else {}, rebuild)
    batch: dict[str, Transition] = {}
    postponed: dict[str, Notice] = {}

    def commit() -> None:
        with history.engine.begin() as db:
            add_transitions(db, history.name, list(batch.values()))
        for transition in batch.values():
            update.verdicts += [pair.verdict for pair in transition.comparisons]
            update.taken_back += transition.taken_back[:1] if transition.taken_back else []
        batch.clear()

    for capture in waiting:
        name = capture.resource
        follows = name if name in states else parts.get(name) or moved.get(name, name)
        if follows in batch or len(batch) >= _BATCH:  # Its event reads the last one's finding.
            commit()
        if why := postponed.get(name) or postponed.get(follows):
            postponed[name] = replace(why, resource=name)
            continue
        state = states.get(follows, BaselineState())
        try:
            event = _event(history, state, capture, run, follows == parts.get(name))
            reprofiled = {
                old.id: reprofiler.both(old, capture) for old in to_reprofile(state, event)
            }
            transition = advance(state, replace(event, reprofiled=reprofiled))
        except Exception as error:  # It waits for the next run, and holds up no other resource.
            detail = f"it could not be compared: {failure(name, error).detail}"
            postponed[name] = Notice(name, "unreadable", detail)
        else:
            notices = [move_notices.pop(name)] if name in move_notices else []
            batch[name] = replace(transition, notices=(*transition.notices, *notices))
            states[name] = transition.state
    commit()
    with history.engine.begin() as db:
        add_notices(db, history.name, list(postponed.values()))
    long_gone = departed.keys() - recently_gone.keys()
    needed = [c for name, s in states.items() if name not in long_gone for c in s.captures]
    _keep_only(history.kept, needed + [c for c in waiting if c.resource in postponed])


def _event(
    history: History, state: BaselineState, capture: Capture, run: int, is_next_part: bool
) -> NewCapture:
    """Load from the history what `advance` needs to compare a capture."""
    snapshots, change = {}, None
    for digest in {each.snapshot for each in (capture, *state.captures) if state.baseline}:
        with suppress(DamagedRow):
            snapshots[digest] = history.snapshot(digest)
    if state.finding:
        with history.engine.connect() as db:
            change = open_comparison(db, state.finding)
    return NewCapture(history.name, capture, run, snapshots, is_next_part, change)


def _previous_parts(
    waiting: Sequence[Capture], states: Mapping[str, BaselineState], moved: Mapping[str, str]
) -> dict[str, str]:
    """Return, for each new part of a series, the part that it is compared with."""
    latest = {name: s.baseline for name, s in states.items() if s.baseline}
    latest |= {capture.resource: capture for capture in waiting}
    parts = {name: capture for name, capture in latest.items() if capture.metadata.series}
    new = parts.keys() - states.keys() - moved.keys()
    return parts_before((c for n, c in parts.items() if n not in new), map(parts.__getitem__, new))


def _find_moved(
    history: History,
    waiting: Sequence[Capture],
    states: Mapping[str, BaselineState],
    gone: Mapping[str, Notice],
) -> tuple[dict[str, str], dict[str, Notice]]:
    """Return the old name of each new resource that has moved, and the notices about moves."""
    new = {c.resource: c for c in reversed(waiting) if c.resource not in states}
    last = {
        name: capture
        for name, notice in gone.items()
        if notice.kind != "rekeyed" and name in states and (capture := states[name].baseline)
    }
    if not (new and last):
        return {}, {}
    last, new = (dict(_undamaged(history, side)) for side in (last, new))
    sure, doubtful = match_moved(last, new, history.snapshot)
    notices = {}
    for name, old in sure.items():
        detail = f"it is {old} under a new name, and continues its history"
        notices[name] = Notice(name, "rekeyed", detail, gone[old].last_capture)
    for name, several in doubtful.items():
        detail = f"it matches {', '.join(several)}, but not uniquely,"
        notices[name] = Notice(name, "ambiguous", f"{detail} so it starts a history of its own")
    return sure, notices


def _undamaged(history: History, captures: Mapping[str, Capture]) -> Iterator[tuple[str, Capture]]:
    for name, capture in captures.items():
        with suppress(DamagedRow):
            history.snapshot(capture.snapshot)
            yield name, capture


def _keep_only(kept: Path, captures: Sequence[Capture]) -> None:
    needed = {capture.metadata.content for capture in captures}
    for path in kept.glob("*"):
        if path.name not in needed:
            path.unlink()
