"""Step 2 of the weekly job: pass each new capture to the baseline's rules, and store the result."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from drift.cascade import Verdict
from drift.store.baselines import add_transitions, current_states, open_comparison
from drift.store.captures import repeat_capture, unclassified_captures
from drift.store.history import History, remember_watch_list
from drift.store.notices import add_notices, count_runs, departures, failures
from drift.store.records import BaselineState, Capture, DamagedRow, Notice, Transition
from drift.watch.entries import parent_paths
from drift.watch.resource import failure
from drift.weekly.baseline import NewCapture, advance, is_overdue, to_reprofile
from drift.weekly.kept_copies import KeptCopies, parser_versions
from drift.weekly.moved_resources import find_moved
from drift.weekly.outages import update_outages
from drift.weekly.scope import Rebuild, Scope
from drift.weekly.series import previous_parts

_BATCH = 200


@dataclass
class Update:
    """What one run's second step added to the history."""

    verdicts: list[Verdict] = field(default_factory=list)
    taken_back: list[str] = field(default_factory=list)
    """The ids of the findings that G7 cleared."""
    exonerated: dict[str, list[str]] = field(default_factory=dict)
    """The resources that each gate cleared."""

    def add(self, transition: Transition) -> None:
        verdicts = [transition.verdict] if transition.verdict else []
        self.verdicts += verdicts
        if transition.taken_back:
            finding, cleared = transition.taken_back
            self.taken_back.append(finding)
            verdicts.append(cleared.verdict)
        for gate in filter(None, (verdict.exonerated_by for verdict in verdicts)):
            self.exonerated.setdefault(gate, []).append(transition.capture.resource)


def update_baselines(scope: Scope) -> Update:
    """Compare every new capture with its baseline, and open and close findings."""
    update, watch_list = Update(), scope.watch_list
    with scope.lock() as watched:
        if own := scope.own:
            update_history(replace(watched, name=own.history), update, own.rebuild)
        update_history(watched, update)
        with watched.engine.begin() as db:
            if scope.watch and scope.watch.exists():
                says_anything = watch_list.entries or watch_list.policy or watch_list.mistakes
                remember_watch_list(db, scope.watched, scope.watch if says_anything else None)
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
    moved, move_notices = find_moved(history, waiting, states, recently_gone)
    parts = previous_parts(waiting, states, moved)
    # Each new part comes after the part before it, as that is now.
    position = {name: number for number, name in enumerate(parts, 1)}
    waiting.sort(key=lambda capture: position.get(capture.resource, 0))

    versions = parser_versions() if waiting else {}
    batch: dict[str, Transition] = {}
    postponed: dict[str, Notice] = {}

    def commit() -> None:
        with history.engine.begin() as db:
            add_transitions(db, history.name, list(batch.values()))
        for transition in batch.values():
            update.add(transition)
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
            copies = KeptCopies(history, versions, rebuild)
            copies.add(event.snapshots, [capture, *state.captures])
            event = replace(event, whole_diff=copies.diff)
            reprofiled = {old.id: copies.both(old, capture) for old in to_reprofile(state, event)}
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
    needed += [capture for capture in waiting if capture.resource in postponed]
    contents = {capture.metadata.content for capture in needed}
    for path in history.kept.glob("*"):
        if path.name not in contents:
            path.unlink()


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
