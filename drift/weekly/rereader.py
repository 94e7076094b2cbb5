"""Read two captures again with today's code, so that only their publisher's part can differ."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa
from msgspec.structs import replace

from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.store.database import DamagedRow
from drift.store.evidence import Evidence
from drift.store.records import Capture
from drift.watch import resource as limits
from drift.watch.resource import failure
from drift.weekly.history import History
from drift.weekly.profiler import WHICH_TABLE, parser_versions, profile
from table_io.errors import DataError
from table_io.readers.dumps import read_dump
from table_io.whole_files import sha256_of


class NotComparable(Exception):
    """The message says why."""


class Rereader:
    def __init__(self, history: History) -> None:
        self._history = history
        self._versions = parser_versions()

    def __call__(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        try:
            return self._both(old, new)
        except sa.exc.SQLAlchemyError:
            raise
        except Exception as error:
            raise NotComparable(failure(new.resource, error).detail) from None

    def _both(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        if new.evidence.reader == "dataset":
            if new.evidence.built_from and old.evidence.built_from == new.evidence.built_from:
                return (self._history.snapshot(new.snapshot),) * 2
            return self._rebuilt(old), self._rebuilt(new)
        is_kept = (self._history.kept / old.evidence.content).exists()
        if new.evidence.reader == "table" and not is_kept:
            before = self._history.snapshot(old.snapshot)
            if not any(column.declared for column in before.columns):
                return before, self._as_schema_1_read_it(new, before)
        which = {k: v for k, v in old.evidence.format.items() if k in WHICH_TABLE}
        settings = new.evidence.format | which
        # A table that stays past the cap is compared at the cap.
        rows = limits.MAX_ROWS if old.is_truncated and new.is_truncated else None
        after = self._read(new, new.evidence, rows)
        with suppress(DataError):  # Settings that were made for the new file may not fit the old.
            return self._read(old, replace(old.evidence, format=settings), rows), after
        return self._read(old, old.evidence, rows), after

    def _read(self, capture: Capture, evidence: Evidence, rows: int | None) -> SchemaSnapshot:
        today = replace(evidence, parser_version=self._versions[evidence.reader])
        if today == capture.evidence and capture.is_truncated == (rows is not None):
            with suppress(DamagedRow):
                return self._history.snapshot(capture.snapshot)
        return profile(self._kept(capture), today, rows)

    def _as_schema_1_read_it(self, new: Capture, before: SchemaSnapshot) -> SchemaSnapshot:
        """It kept no rows of a database, so the new ones are read as the old ones were."""
        rows = before.rows if before.provenance.is_truncated else None
        table, _ = read_dump(self._kept(new), rows, exact=False)
        return take_snapshot(table, new.evidence.key, before.provenance)

    def _kept(self, capture: Capture) -> Path:
        path = self._history.kept / capture.evidence.content
        if not path.is_file() or sha256_of(path) != capture.evidence.content:
            raise DataError("the earlier bytes are not in this data folder")
        return path

    def _rebuilt(self, capture: Capture) -> SchemaSnapshot:
        if not (self._history.rebuild and capture.evidence.built_from):
            raise DataError("the input that it was made from is not kept")
        dataset = capture.resource.rpartition("/")[2]
        table = self._history.rebuild(dataset, capture.evidence.built_from)
        return take_snapshot(table, capture.evidence.key, Provenance())
