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
from drift.store.history import History
from drift.store.notices import departures, failures
from drift.store.records import NO_VALIDATORS, Capture, CaptureMetadata, DamagedRow
from drift.watch import resource as limits
from drift.watch.downloads import DownloadCache
from drift.watch.resource import Failure, Found, LocalIOError, Resource, Target, Unchanged, failure
from drift.weekly.kept_copies import parser_versions, profile
from drift.weekly.shards import WHOLE, CaptureResults, Shard
from ridescore_core import DataError, UserError, printable, sha256_of
from table_io import Format, header_is_record, read_file

_KEPT_READERS = ("file", "source", "table")
"""The readers whose files are kept. A dataset is not, since it can be built again."""
_MAX_MESSAGE_LINES = 10
"""Text with this many lines is taken for a table, and never for a server's error message."""


class Capturer:
    """Captures targets into one history. All the threads of a run or shard share one."""

    def __init__(self, history: History, shard: Shard = WHOLE) -> None:
        self.history = history
        with history.engine.connect() as db:
            self._known = latest_captures(db, history.name)
            self._departed = set(departures(db, history.name))
            failed = set(failures(db, history.name))
        self._versions, kept = parser_versions(), {path.name for path in history.kept.glob("*")}
        reusable = {
            name
            for name, capture in self._known.items()
            if name not in self._departed
            and capture.metadata.parser_version == self._versions[capture.metadata.reader]
            and capture.metadata.content in kept
        }
        self.cache = DownloadCache(self._known, failed, reusable)
        self._writing = threading.Lock()
        self._prefix = f"{shard.index}-"
        for left in history.scratch.glob("*" if shard == WHOLE else f"{self._prefix}*"):
            shutil.rmtree(left, ignore_errors=True)
        for folder in (history.scratch, history.kept.parent, history.kept):
            folder.mkdir(0o700, exist_ok=True)

    def run(self, target: Target) -> CaptureResults:
        """Fetch, profile and store a target. Only a fault of this machine is raised."""
        results, captured = CaptureResults(), []
        with tempfile.TemporaryDirectory(prefix=self._prefix, dir=self.history.scratch) as scratch:
            for each in self._fetched(target, Path(scratch)):
                if isinstance(each, Failure):
                    results.failures.append(each)
                elif isinstance(each, Unchanged):
                    results.found |= dict.fromkeys(each.names, "unchanged")
                else:
                    name = printable(each.name)
                    try:
                        metadata, snapshot = self._capture(name, each, Path(scratch))
                    except Exception as error:
                        results.failures.append(self._failure(name, error, each.is_tentative))
                    else:
                        captured.append((name, metadata, snapshot))
                        results.found[name] = "profiled" if snapshot else "unchanged"
        if results.failures:  # Fetch it again next time, or its failures would be forgotten.
            captured = [(n, replace(e, validators=NO_VALIDATORS), s) for n, e, s in captured]
        self._commit(captured)
        return results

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

    def _capture(
        self, name: str, resource: Resource, scratch: Path
    ) -> tuple[CaptureMetadata, SchemaSnapshot | None]:
        """Return the resource's metadata, and a new snapshot only if it has changed."""
        metadata = resource.metadata(self._versions[resource.reader])
        last, kept = self._known.get(name), self.history.kept / metadata.content
        is_changed = not last or last.metadata.profiled != metadata.profiled
        keeps = resource.reader in _KEPT_READERS and not kept.exists()
        if not (is_changed or keeps):
            return metadata, None
        path = _own_copy(resource.path, metadata, scratch)
        snapshot = self._profile(path, metadata, last) if is_changed else None
        if keeps:
            path.chmod(0o600)
            path.replace(kept)
        return metadata, snapshot

    def _profile(
        self, path: Path, metadata: CaptureMetadata, last: Capture | None
    ) -> SchemaSnapshot:
        with limits.read_slot(path):
            snapshot = profile(path, metadata, limits.MAX_ROWS)
        if metadata.reader != "file" or not _is_all_text(snapshot):
            return snapshot
        before = None
        with suppress(DamagedRow):
            before = self.history.snapshot(last.snapshot) if last else None
        one_phrase = not snapshot.rows and len(snapshot.columns) < 2
        if _is_loose(snapshot) and (_share_nothing(before, snapshot) if before else one_phrase):
            raise DataError("it holds a message in plain text, and no table")
        if last and before and before.by_name.keys() != snapshot.by_name.keys():
            with limits.read_slot(path):
                _require_header(self.history.kept / last.metadata.content, path, metadata)
        return snapshot

    def _commit(self, captured: list[tuple[str, CaptureMetadata, SchemaSnapshot | None]]) -> None:
        """Store a download's tables in one transaction, since its validators cover them all."""
        changed = [
            (name, metadata, snapshot)
            for name, metadata, snapshot in captured
            if snapshot or name in self._departed or self._known[name].metadata != metadata
        ]
        if not changed:
            return
        with self._writing, self.history.engine.begin() as db:
            for name, metadata, snapshot in changed:
                if snapshot:
                    add_capture(db, self.history.name, name, metadata, snapshot)
                else:
                    repeat_capture(db, replace(self._known[name], metadata=metadata))


def _is_all_text(snapshot: SchemaSnapshot) -> bool:
    texts = (column.type == "string" or not column.filled for column in snapshot.columns)
    return not snapshot.exact_types and all(texts)


def _is_loose(snapshot: SchemaSnapshot) -> bool:
    """Return whether text looks like an error message: a lone header, or a few uneven lines."""
    columns = snapshot.columns
    uneven = len(columns) < 2 or any(column.filled < snapshot.rows for column in columns)
    return snapshot.rows < _MAX_MESSAGE_LINES and (uneven or snapshot.rows < 2)


def _require_header(kept: Path, path: Path, metadata: CaptureMetadata) -> None:
    """Raise if the first row of either version is data in the other, and so names no columns."""
    format = Format.model_validate(metadata.format)
    try:
        old, new = (read_file(each, limits.MAX_ROWS, format).table for each in (kept, path))
    except UserError:  # The earlier copy is gone, or does not fit today's settings.
        return
    if header_is_record(new, old) or header_is_record(old, new):
        raise DataError(
            "the first row of this or the last version is a record in the other; give its entry "
            "format: {header_rows: 0} if it now has no header, or else format: {header_row: 1}"
        )


def _share_nothing(before: SchemaSnapshot, after: SchemaSnapshot) -> bool:
    """Return whether two snapshots have no column name and no value in common."""
    old, new = (
        {each for column in snapshot.columns for each in (column.name, *column.value_counts)}
        for snapshot in (before, after)
    )
    return old.isdisjoint(new)


def _own_copy(path: Path, metadata: CaptureMetadata, scratch: Path) -> Path:
    """Return a copy of the hashed bytes, which their owner cannot rewrite while we read."""
    if path.parent == scratch:
        return path
    copy = shutil.copyfile(path, scratch / f"copy{path.suffix}")
    if sha256_of(copy) != metadata.content:
        raise DataError("it changed while it was being read")
    return copy
