"""Capture one target: profile what has changed in it, keep its bytes, and commit at once."""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from drift.snapshot import SchemaSnapshot
from drift.store.captures import add_capture, latest_captures, repeat_capture
from drift.store.database import DamagedRow
from drift.store.evidence import NO_VALIDATORS, Evidence
from drift.store.notices import departures, failures
from drift.store.records import Capture
from drift.watch import resource as limits
from drift.watch.downloads import Recall
from drift.watch.resource import Failure, Found, LocalIOError, Resource, Target, Unchanged, failure
from drift.weekly.history import History
from drift.weekly.reprofile import parser_versions, profile
from drift.weekly.shards import WHOLE, Haul, Shard
from ridescore_core import DataError, printable, sha256_of

_KEPT_READERS = ("file", "source", "table")
"""A dataset can be built again."""
_LONGEST_MESSAGE = 10
"""The lines of a server's apology. What has more is a table."""


class Capturer:
    """One is shared by all the threads of a round, or of one shard of it."""

    def __init__(self, history: History, shard: Shard = WHOLE) -> None:
        self.history = history
        with history.engine.connect() as db:
            self._known = latest_captures(db, history.name)
            self._departed = set(departures(db, history.name))
            failed = set(failures(db, history.name))
        self.recall = Recall(self._known, failed, self._is_current)
        self._versions = parser_versions()
        self._writing = threading.Lock()
        self._prefix = f"{shard.index}-"
        for left in history.scratch.glob("*" if shard == WHOLE else f"{self._prefix}*"):
            shutil.rmtree(left, ignore_errors=True)
        for folder in (history.scratch, history.kept.parent, history.kept):
            folder.mkdir(0o700, exist_ok=True)

    def run(self, target: Target) -> Haul:
        """Whatever goes wrong with a resource stays with it. Only our own faults end a run."""
        haul, captured = Haul(), []
        with tempfile.TemporaryDirectory(prefix=self._prefix, dir=self.history.scratch) as scratch:
            for each in self._fetched(target, Path(scratch)):
                if isinstance(each, Failure):
                    haul.failures.append(each)
                elif isinstance(each, Unchanged):
                    haul.found |= dict.fromkeys(each.names, "unchanged")
                else:
                    name = printable(each.name)
                    try:
                        evidence, snapshot = self._capture(name, each, Path(scratch))
                    except Exception as error:
                        haul.failures.append(self._failure(name, error, each.is_tentative))
                    else:
                        captured.append((name, evidence, snapshot))
                        haul.found[name] = "profiled" if snapshot else "unchanged"
        if haul.failures:  # It has to come again, or what failed in it would be forgotten.
            captured = [(n, replace(e, validators=NO_VALIDATORS), s) for n, e, s in captured]
        self._commit(captured)
        return haul

    def _fetched(self, target: Target, scratch: Path) -> Iterator[Found]:
        try:
            yield from target.fetch(scratch)
        except Exception as error:
            yield self._failure(target.name, error)

    def _failure(self, name: str, error: Exception, is_tentative: bool = False) -> Failure:
        if isinstance(error, OSError):
            written = Path(str(error.filename2 or error.filename))
            if written.is_relative_to(self.history.folder):
                raise LocalIOError(error) from None
        failed = failure(name, error)
        return replace(failed, kind="skipped") if is_tentative else failed

    def _is_current(self, capture: Capture) -> bool:
        evidence = capture.evidence
        return (
            capture.resource not in self._departed
            and evidence.parser_version == self._versions[evidence.reader]
            and (self.history.kept / evidence.content).exists()
        )

    def _capture(
        self, name: str, resource: Resource, scratch: Path
    ) -> tuple[Evidence, SchemaSnapshot | None]:
        """With no snapshot where the last one stands."""
        evidence = resource.evidence(self._versions[resource.reader])
        last, kept = self._known.get(name), self.history.kept / evidence.content
        is_changed = not last or last.evidence.profiled != evidence.profiled
        keeps = resource.reader in _KEPT_READERS and not kept.exists()
        if not (is_changed or keeps):
            return evidence, None
        path = _own_copy(resource.path, evidence, scratch)
        snapshot = self._profile(path, evidence, last) if is_changed else None
        if keeps:
            path.chmod(0o600)
            path.replace(kept)
        return evidence, snapshot

    def _profile(self, path: Path, evidence: Evidence, last: Capture | None) -> SchemaSnapshot:
        with limits.turn_to_read(path):
            snapshot = profile(path, evidence, limits.MAX_ROWS)
        if evidence.reader == "file" and _is_loose_text(snapshot):
            before = None
            with suppress(DamagedRow):
                before = self.history.snapshot(last.snapshot) if last else None
            one_phrase = not snapshot.rows and len(snapshot.columns) < 2
            if _share_nothing(before, snapshot) if before else one_phrase:
                raise DataError("it holds a message in plain text, and no table")
        return snapshot

    def _commit(self, captured: list[tuple[str, Evidence, SchemaSnapshot | None]]) -> None:
        """All of a download's tables together, so that its validators speak for every one."""
        news = [
            (name, evidence, snapshot)
            for name, evidence, snapshot in captured
            if snapshot or name in self._departed or self._known[name].evidence != evidence
        ]
        if not news:
            return
        with self._writing, self.history.engine.begin() as db:
            for name, evidence, snapshot in news:
                if snapshot:
                    add_capture(db, self.history.name, name, evidence, snapshot)
                else:
                    repeat_capture(db, replace(self._known[name], evidence=evidence))


def _is_loose_text(snapshot: SchemaSnapshot) -> bool:
    """A server's apology reads as a header alone, or as text that its commas split unevenly."""
    columns = snapshot.columns
    uneven = len(columns) < 2 or any(column.filled < snapshot.rows for column in columns)
    all_text = all(column.type == "string" or not column.filled for column in columns)
    is_short = snapshot.rows < _LONGEST_MESSAGE
    return not snapshot.exact_types and all_text and is_short and (uneven or snapshot.rows < 2)


def _share_nothing(before: SchemaSnapshot, after: SchemaSnapshot) -> bool:
    """Neither a column's name nor a value."""
    old, new = (
        {each for column in snapshot.columns for each in (column.name, *column.value_counts)}
        for snapshot in (before, after)
    )
    return old.isdisjoint(new)


def _own_copy(path: Path, evidence: Evidence, scratch: Path) -> Path:
    """The bytes that were hashed, where their owner cannot rewrite them as we read."""
    if path.parent == scratch:
        return path
    copy = shutil.copyfile(path, scratch / f"copy{path.suffix}")
    if sha256_of(copy) != evidence.content:
        raise DataError("it changed while it was being read")
    return copy
