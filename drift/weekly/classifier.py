"""Classify every capture that has no verdict yet, then drop the bytes that no one will need."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from drift.cascade import Verdict
from drift.store.baselines import current_standings
from drift.store.captures import repeat_capture, unclassified_captures
from drift.store.database import DamagedRow
from drift.store.notices import add_notices, count_rounds, departures, failures
from drift.store.records import Capture, Judgement, Notice, Standing
from drift.store.verdicts import add_judgements
from drift.watch.entries import parent_paths
from drift.watch.resource import failure
from drift.weekly.history import History
from drift.weekly.judgements import Judge, is_overdue
from drift.weekly.moved_resources import match_rekeyed
from drift.weekly.reprofile import Rereader
from drift.weekly.series import parts_before

_BATCH = 200


@dataclass
class Classified:
    verdicts: list[Verdict] = field(default_factory=list)
    taken_back: list[str] = field(default_factory=list)
    """The findings that G7 cleared."""


def classify_new(history: History) -> Classified:
    with history.engine.begin() as db:
        standings = current_standings(db, history.name)
        departed, run = departures(db, history.name), count_rounds(db, history.name)
        waiting = unclassified_captures(db, history.name)
        # A stale copy that has not changed was not captured again, but its time may be up.
        others = {*departed, *failures(db, history.name), *(each.resource for each in waiting)}
        for name, standing in standings.items():
            if (
                standing.stale
                and is_overdue(standing, run)
                and others.isdisjoint(parent_paths(name))
            ):
                waiting.append(repeat_capture(db, standing.stale))
    lately_gone = {name: notice for name, (notice, recent) in departed.items() if recent}
    forerunners, identities = _identities(history, waiting, standings, lately_gone)
    parts = _parts(waiting, standings, forerunners)
    # Each new part comes after the part before it, as that is now.
    place = {name: number for number, name in enumerate(parts, 1)}
    waiting.sort(key=lambda capture: place.get(capture.resource, 0))

    classified, judge = Classified(), Judge(history, Rereader(history), run)
    batch: dict[str, Judgement] = {}
    stuck: dict[str, Notice] = {}

    def commit() -> None:
        with history.engine.begin() as db:
            add_judgements(db, history.name, list(batch.values()))
        for judgement in batch.values():
            classified.verdicts += [pair.verdict for pair in judgement.pairs]
            classified.taken_back += judgement.taken_back[:1] if judgement.taken_back else []
        batch.clear()

    for capture in waiting:
        name = capture.resource
        follows = name if name in standings else parts.get(name) or forerunners.get(name, name)
        if follows in batch or len(batch) >= _BATCH:  # Hindsight reads what the last capture left.
            commit()
        if why := stuck.get(name) or stuck.get(follows):
            stuck[name] = replace(why, resource=name)
            continue
        is_next_part = follows == parts.get(name)
        try:
            judgement = judge(standings.get(follows, Standing()), capture, is_next_part)
        except Exception as error:  # It waits for the next run, and holds up no other resource.
            detail = f"it could not be compared: {failure(name, error).detail}"
            stuck[name] = Notice(name, "unreadable", detail)
        else:
            news = [identities.pop(name)] if name in identities else []
            batch[name] = replace(judgement, notices=(*judgement.notices, *news))
            standings[name] = judgement.standing
    commit()
    with history.engine.begin() as db:
        add_notices(db, history.name, list(stuck.values()))
    long_gone = departed.keys() - lately_gone.keys()
    needed = [c for name, s in standings.items() if name not in long_gone for c in s.captures]
    _keep_only(history.kept, needed + [c for c in waiting if c.resource in stuck])
    return classified


def _parts(
    waiting: Sequence[Capture], standings: Mapping[str, Standing], moved: Mapping[str, str]
) -> dict[str, str]:
    """For each new part of a series, the part that it is compared with."""
    latest = {name: s.sound for name, s in standings.items() if s.sound}
    latest |= {capture.resource: capture for capture in waiting}
    parts = {name: capture for name, capture in latest.items() if capture.evidence.series}
    new = parts.keys() - standings.keys() - moved.keys()
    return parts_before((c for n, c in parts.items() if n not in new), map(parts.__getitem__, new))


def _identities(
    history: History,
    waiting: Sequence[Capture],
    standings: Mapping[str, Standing],
    gone: Mapping[str, Notice],
) -> tuple[dict[str, str], dict[str, Notice]]:
    """For the new resources: whose history each continues, and what to say of it."""
    new = {c.resource: c for c in reversed(waiting) if c.resource not in standings}
    last = {
        name: capture
        for name, notice in gone.items()
        if notice.kind != "rekeyed" and name in standings and (capture := standings[name].sound)
    }
    if not (new and last):
        return {}, {}
    last, new = (dict(_undamaged(history, side)) for side in (last, new))
    sure, doubtful = match_rekeyed(last, new, history.snapshot)
    news = {}
    for name, old in sure.items():
        detail = f"it is {old} under a new name, and continues its history"
        news[name] = Notice(name, "rekeyed", detail, gone[old].last_capture)
    for name, several in doubtful.items():
        detail = f"it matches {', '.join(several)}, but not uniquely,"
        news[name] = Notice(name, "ambiguous", f"{detail} so it starts a history of its own")
    return sure, news


def _undamaged(history: History, captures: Mapping[str, Capture]) -> Iterator[tuple[str, Capture]]:
    for name, capture in captures.items():
        with suppress(DamagedRow):
            history.snapshot(capture.snapshot)
            yield name, capture


def _keep_only(kept: Path, captures: Sequence[Capture]) -> None:
    needed = {capture.evidence.content for capture in captures}
    for path in kept.glob("*"):
        if path.name not in needed:
            path.unlink()
