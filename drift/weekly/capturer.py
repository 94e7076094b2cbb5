"""Capture one resource: profile it unless it is unchanged, keep its bytes, and commit at once."""

import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

import sqlalchemy as sa

from drift.snapshot import SchemaSnapshot
from drift.store.captures import add_capture
from drift.store.evidence import Evidence
from drift.store.records import Capture
from drift.watch import resource as limits
from drift.watch.resource import Failure, Resource, Target, failure
from drift.weekly.history import History
from drift.weekly.profiler import parser_versions, profile
from table_io.errors import DataError
from table_io.printable import printable
from table_io.whole_files import sha256_of

_KEPT_READERS = ("file", "source", "table")
"""A dataset can be built again."""


class Capturer:
    """One is shared by all the threads of a round."""

    def __init__(self, history: History, known: Mapping[str, Capture], departed: set[str]) -> None:
        self.found: dict[str, str] = {}
        self._history, self._known, self._departed = history, known, departed
        self._versions = parser_versions()
        # More may wait on the network than may hold a whole table in memory.
        self._profiling = threading.Semaphore(os.cpu_count() or 1)
        self._writing = threading.Lock()

    def run(self, target: Target) -> list[Failure]:
        """Whatever goes wrong with a resource stays with it. Only the store's errors end a run."""
        failures = []
        with tempfile.TemporaryDirectory(dir=self._history.scratch) as scratch:
            for each in _fetched(target, Path(scratch)):
                if isinstance(each, Failure):
                    failures.append(each)
                    continue
                try:
                    self._capture(printable(each.name), each, Path(scratch))
                except sa.exc.SQLAlchemyError:
                    raise
                except Exception as error:
                    failures.append(failure(each.name, error))
        return failures

    def _capture(self, name: str, resource: Resource, scratch: Path) -> None:
        evidence = Evidence(
            content=sha256_of(resource.path),
            reader=resource.reader,
            parser_version=self._versions[resource.reader],
            key=resource.key,
            location=resource.location,
            published=resource.published,
            built_from=resource.built_from,
            made_by=resource.made_by,
            series=resource.series,
            format=resource.format.settings,
        )
        last, kept = self._known.get(name), self._history.kept / evidence.content
        keeps = resource.reader in _KEPT_READERS
        if last and last.evidence.profiled == evidence.profiled:
            if keeps and not kept.exists():
                _own_copy(resource.path, evidence, scratch).replace(kept)
            if last.evidence != evidence or name in self._departed:
                self._commit(name, evidence, self._history.snapshot(last.snapshot))
            self.found[name] = "unchanged"
        else:
            path = _own_copy(resource.path, evidence, scratch)
            snapshot = self._profile(path, evidence, last)
            if keeps:
                path.replace(kept)
            self._commit(name, evidence, snapshot)
            self.found[name] = "profiled"

    def _profile(self, path: Path, evidence: Evidence, last: Capture | None) -> SchemaSnapshot:
        try:
            with self._profiling:
                snapshot = profile(path, evidence, limits.MAX_ROWS)
        except DataError as error:
            raise DataError(str(error).replace(str(path), "it")) from None
        if evidence.reader == "file" and _is_loose_text(snapshot):
            before = self._history.snapshot(last.snapshot) if last else None
            one_phrase = not snapshot.rows and len(snapshot.columns) < 2
            if _share_nothing(before, snapshot) if before else one_phrase:
                raise DataError("it holds a message in plain text, and no table")
        return snapshot

    def _commit(self, name: str, evidence: Evidence, snapshot: SchemaSnapshot) -> None:
        with self._writing, self._history.engine.begin() as db:
            add_capture(db, self._history.name, name, evidence, snapshot)


def _is_loose_text(snapshot: SchemaSnapshot) -> bool:
    """A server's apology reads as a header alone, or as text that its commas split unevenly."""
    columns = snapshot.columns
    uneven = len(columns) < 2 or any(column.filled < snapshot.rows for column in columns)
    all_text = all(column.type == "string" or not column.filled for column in columns)
    return not snapshot.exact_types and all_text and (uneven or snapshot.rows < 2)


def _share_nothing(before: SchemaSnapshot, after: SchemaSnapshot) -> bool:
    """Neither a column's name nor a value."""
    old, new = (
        {each for column in snapshot.columns for each in (column.name, *column.value_counts)}
        for snapshot in (before, after)
    )
    return old.isdisjoint(new)


def _fetched(target: Target, scratch: Path) -> Iterator[Resource | Failure]:
    try:
        yield from target.fetch(scratch)
    except Exception as error:
        yield failure(target.name, error)


def _own_copy(path: Path, evidence: Evidence, scratch: Path) -> Path:
    """The bytes that were hashed, where their owner cannot rewrite them as we read."""
    if path.parent == scratch:
        return path
    copy = shutil.copyfile(path, scratch / f"copy{path.suffix}")
    if sha256_of(copy) != evidence.content:
        raise DataError("it changed while it was being read")
    return copy
