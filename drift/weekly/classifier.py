"""Classify every capture that has no verdict yet, then drop the bytes that no one will need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import sqlalchemy as sa

from drift.cascade import Verdict
from drift.store.captures import current_standings, unclassified_captures
from drift.store.notices import add_notices, departures
from drift.store.records import Capture, Judgement, Notice, Standing
from drift.store.verdicts import add_judgements
from drift.watch.resource import failure
from drift.weekly.forerunners import match_rekeyed
from drift.weekly.history import History
from drift.weekly.judgements import judge
from drift.weekly.rereader import Rereader

_BATCH = 200


@dataclass
class Classified:
    verdicts: list[Verdict] = field(default_factory=list)
    taken_back: list[str] = field(default_factory=list)
    """The findings that G7 cleared."""


def classify_new(history: History) -> Classified:
    with history.engine.connect() as db:
        waiting = unclassified_captures(db, history.name)
        standings = current_standings(db, history.name)
        departed = departures(db, history.name)
    lately_gone = {name: notice for name, (notice, recent) in departed.items() if recent}
    forerunners, identities = _identities(history, waiting, standings, lately_gone)
    classified, reread = Classified(), Rereader(history)
    batch: dict[str, Judgement] = {}
    stuck: set[str] = set()

    def commit() -> None:
        news = [identities.pop(name) for name in batch if name in identities] + reread.failures
        with history.engine.begin() as db:
            add_judgements(db, history.name, list(batch.values()))
            add_notices(db, history.name, news)
        for judgement in batch.values():
            classified.verdicts += [pair.verdict for pair in judgement.pairs]
            classified.taken_back += judgement.taken_back[:1] if judgement.taken_back else []
        batch.clear()
        reread.failures.clear()

    for capture in waiting:
        name = capture.resource
        if name in batch or len(batch) >= _BATCH:  # Hindsight reads what the last capture left.
            commit()
        if name in stuck:
            continue
        standing = standings.get(name) or standings.get(forerunners.get(name, ""), Standing())
        try:
            batch[name] = judge(history, standing, capture, reread)
        except sa.exc.SQLAlchemyError:
            raise
        except Exception as error:  # It waits for the next run, and holds up no other resource.
            stuck.add(name)
            detail = f"it could not be compared: {failure(name, error).detail}"
            reread.failures.append(Notice(name, "unreadable", detail))
        else:
            standings[name] = batch[name].standing
    commit()
    long_gone = departed.keys() - lately_gone.keys()
    held = (s for name, s in standings.items() if name not in long_gone)
    needed = [c for s in held for c in (s.sound, s.capped, s.fallback) if c]
    _keep_only(history.kept, needed + [c for c in waiting if c.resource in stuck])
    return classified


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
        if notice.kind != "rekeyed" and name in standings
        if (capture := standings[name].capped or standings[name].sound)
    }
    if not (new and last):
        return {}, {}
    sure, doubtful = match_rekeyed(last, new, history.snapshot)
    news = {}
    for name, old in sure.items():
        detail = f"it holds the rows of {old}, and continues its history"
        news[name] = Notice(name, "rekeyed", detail, gone[old].last_capture)
    for name, several in doubtful.items():
        detail = f"it holds the rows of {', '.join(several)}, but the match is not unique,"
        news[name] = Notice(name, "ambiguous", f"{detail} so it starts a history of its own")
    return sure, news


def _keep_only(kept: Path, captures: Sequence[Capture]) -> None:
    needed = {capture.evidence.content for capture in captures}
    for path in kept.glob("*"):
        if path.name not in needed:
            path.unlink()
