"""Read a resource's bytes: when it is captured, and again to compare it with another version."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from drift.changes import Diff
from drift.code_version import code_fingerprint
from drift.diff import WholeTables, diff_snapshots
from drift.profiling import resolved_key, take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.store.history import History
from drift.store.records import Capture, CaptureMetadata, DamagedRow, Reader
from drift.thresholds import Thresholds
from drift.watch import resource as limits
from drift.watch.resource import failure
from drift.weekly.scope import Rebuild
from ridescore_core import DataError, sha256_of
from table_io import Format, ReadResult, Table, read_dump, read_file, read_source

RAW = "raw"
"""The normalization version of data that no stage has touched."""
_WHICH_TABLE = ("sheet", "layer")
"""The settings that choose a table in a file. The others say how to read it."""


def parser_versions() -> dict[Reader, str]:
    """Return the fingerprint of each reader's code."""
    files = code_fingerprint(read_file.__module__)
    tables = code_fingerprint(read_dump.__module__)
    return {"file": files, "dataset": files, "table": tables, "source": files}


def _read(path: Path, metadata: CaptureMetadata, max_rows: int | None = None) -> ReadResult:
    format = Format.model_validate(metadata.format)
    if metadata.reader == "table":
        table, is_truncated = read_dump(path, max_rows)
        return ReadResult(table, is_truncated=is_truncated)
    if metadata.reader == "source":
        return ReadResult(read_source(path, format))
    return read_file(path, max_rows if metadata.reader == "file" else None, format)


def profile(path: Path, metadata: CaptureMetadata, max_rows: int | None) -> SchemaSnapshot:
    """Return a file's snapshot. `max_rows` applies to watched tables, and not to our own data."""
    format, reading = Format.model_validate(metadata.format), _read(path, metadata, max_rows)
    is_raw = metadata.reader != "dataset"
    parser, normalization = (metadata.parser_version, RAW) if is_raw else metadata.made_by
    # A setting is ours, as the reader is.
    settings = [f"{k}={value}" for k, value in format.settings.items() if k not in _WHICH_TABLE]
    provenance = Provenance(
        parser and " ".join([parser, *settings]),
        normalization,
        reading.layout_profile,
        reading.header_quality,
        reading.is_truncated,
        reading.unsure,
    )
    return take_snapshot(reading.table, metadata.key, provenance)


@dataclass(frozen=True)
class KeptCopies:
    """Reads one resource's kept copies again: for all their rows, or with today's code."""

    history: History
    versions: dict[Reader, str]
    rebuild: Rebuild | None
    _sources: dict[str, CaptureMetadata] = field(default_factory=dict)
    """By a table's digest, the copy that holds it and how that is read."""
    _diffs: dict[str, Diff | None] = field(default_factory=dict)

    def add(self, snapshots: Mapping[str, SchemaSnapshot], captures: Iterable[Capture]) -> None:
        """Note which copy each of these captures' stored snapshots was taken from."""
        for capture in captures:
            if snapshot := snapshots.get(capture.snapshot):
                self._sources.setdefault(snapshot.digest, capture.metadata)

    def diff(
        self, before: SchemaSnapshot, after: SchemaSnapshot, thresholds: Thresholds
    ) -> Diff | None:
        """Return the diff of the whole tables behind two snapshots, or None if one is not kept."""
        if before.digest == after.digest or any(s.provenance.is_truncated for s in (before, after)):
            return None
        if (asked := repr((before.digest, after.digest, thresholds))) not in self._diffs:
            self._diffs[asked] = None
            with suppress(DataError):
                old, new = self._table(before), self._table(after)
                key = resolved_key(self._sources[after.digest].key, new.schema.names)
                tables = WholeTables(old, new, key)
                self._diffs[asked] = diff_snapshots(before, after, thresholds, tables)
        return self._diffs[asked]

    def _table(self, snapshot: SchemaSnapshot) -> Table:
        if metadata := self._sources.get(snapshot.digest):
            table = _read(self._kept(metadata), metadata).table
            if table.schema.names == list(snapshot.by_name):
                return table
        raise DataError("no kept copy is read today as this table")

    def both(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot] | str:
        """Return snapshots of both captures as today's code reads them, or why it cannot."""
        try:
            return self._profile_both(old, new)
        except Exception as error:
            return failure(new.resource, error).detail

    def _profile_both(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        if new.metadata.reader == "dataset":
            if new.metadata.built_from and old.metadata.built_from == new.metadata.built_from:
                return (self.history.snapshot(new.snapshot),) * 2
            return self._rebuilt(old), self._rebuilt(new)
        is_kept = (self.history.kept / old.metadata.content).exists()
        if new.metadata.reader == "table" and not is_kept:
            before = self.history.snapshot(old.snapshot)
            if not any(column.declared for column in before.columns):
                return before, self._as_schema_1_read_it(new, before)
        which = {k: v for k, v in old.metadata.format.items() if k in _WHICH_TABLE}
        settings = new.metadata.format | which
        # A table that stays past the cap is compared at the cap.
        rows = limits.MAX_ROWS if old.is_truncated and new.is_truncated else None
        after = self._profile(new, new.metadata, rows)
        with suppress(DataError):  # Settings that were made for the new file may not fit the old.
            return self._profile(old, replace(old.metadata, format=settings), rows), after
        return self._profile(old, old.metadata, rows), after

    def _profile(
        self, capture: Capture, metadata: CaptureMetadata, rows: int | None
    ) -> SchemaSnapshot:
        today = replace(metadata, parser_version=self.versions[metadata.reader])
        if today == capture.metadata and capture.is_truncated == (rows is not None):
            with suppress(DamagedRow):
                return self.history.snapshot(capture.snapshot)
        snapshot = profile(self._kept(today), today, rows)
        self._sources[snapshot.digest] = today
        return snapshot

    def _as_schema_1_read_it(self, new: Capture, before: SchemaSnapshot) -> SchemaSnapshot:
        """Profile a database table as history schema 1 did, which kept no copy to read again."""
        rows = before.rows if before.provenance.is_truncated else None
        table, _ = read_dump(self._kept(new.metadata), rows, exact=False)
        return take_snapshot(table, new.metadata.key, before.provenance)

    def _kept(self, metadata: CaptureMetadata) -> Path:
        path = self.history.kept / metadata.content
        if not path.is_file() or sha256_of(path) != metadata.content:
            raise DataError("the earlier bytes are not in this data folder")
        return path

    def _rebuilt(self, capture: Capture) -> SchemaSnapshot:
        if not (self.rebuild and capture.metadata.built_from):
            raise DataError("the input that it was made from is not kept")
        dataset = capture.resource.rpartition("/")[2]
        table = self.rebuild(dataset, capture.metadata.built_from)
        return take_snapshot(table, capture.metadata.key, Provenance())
