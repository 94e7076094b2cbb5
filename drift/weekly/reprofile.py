"""A resource's bytes read into a snapshot: when it is captured, and again once our code changed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from drift.code_version import code_fingerprint
from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.store.database import DamagedRow
from drift.store.evidence import Evidence, Reader
from drift.store.records import Capture
from drift.watch import resource as limits
from drift.watch.resource import failure
from drift.weekly.history import History
from ridescore_core import DataError, sha256_of
from table_io import Format, ReadResult, read_dump, read_file, read_source

RAW = "raw"
"""The normalization version of data that no stage has touched."""
_WHICH_TABLE = ("sheet", "layer")
"""The settings that choose a table in a file. The others say how to read it."""


def parser_versions() -> dict[Reader, str]:
    files = code_fingerprint(read_file.__module__)
    tables = code_fingerprint(read_dump.__module__)
    return {"file": files, "dataset": files, "table": tables, "source": files}


def profile(path: Path, evidence: Evidence, max_rows: int | None) -> SchemaSnapshot:
    """The row cap is for other people's tables: our own sources and datasets are read in full."""
    format = Format.model_validate(evidence.format)
    if evidence.reader == "table":
        table, is_truncated = read_dump(path, max_rows)
        reading = ReadResult(table, is_truncated=is_truncated)
    elif evidence.reader == "source":
        reading = ReadResult(read_source(path, format))
    else:
        reading = read_file(path, max_rows if evidence.reader == "file" else None, format)
    is_raw = evidence.reader != "dataset"
    parser, normalization = (evidence.parser_version, RAW) if is_raw else evidence.made_by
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
    return take_snapshot(reading.table, evidence.key, provenance)


class NotComparable(Exception):
    """The message says why."""


@dataclass
class Rereader:
    """Reads two captures with today's code, so that only their publisher's part can differ."""

    history: History

    @cached_property
    def _versions(self) -> dict[Reader, str]:
        return parser_versions()

    def __call__(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        try:
            return self._both(old, new)
        except Exception as error:
            raise NotComparable(failure(new.resource, error).detail) from None

    def _both(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot]:
        if new.evidence.reader == "dataset":
            if new.evidence.built_from and old.evidence.built_from == new.evidence.built_from:
                return (self.history.snapshot(new.snapshot),) * 2
            return self._rebuilt(old), self._rebuilt(new)
        is_kept = (self.history.kept / old.evidence.content).exists()
        if new.evidence.reader == "table" and not is_kept:
            before = self.history.snapshot(old.snapshot)
            if not any(column.declared for column in before.columns):
                return before, self._as_schema_1_read_it(new, before)
        which = {k: v for k, v in old.evidence.format.items() if k in _WHICH_TABLE}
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
                return self.history.snapshot(capture.snapshot)
        return profile(self._kept(capture), today, rows)

    def _as_schema_1_read_it(self, new: Capture, before: SchemaSnapshot) -> SchemaSnapshot:
        """It kept no rows of a database, so the new ones are read as the old ones were."""
        rows = before.rows if before.provenance.is_truncated else None
        table, _ = read_dump(self._kept(new), rows, exact=False)
        return take_snapshot(table, new.evidence.key, before.provenance)

    def _kept(self, capture: Capture) -> Path:
        path = self.history.kept / capture.evidence.content
        if not path.is_file() or sha256_of(path) != capture.evidence.content:
            raise DataError("the earlier bytes are not in this data folder")
        return path

    def _rebuilt(self, capture: Capture) -> SchemaSnapshot:
        if not (self.history.rebuild and capture.evidence.built_from):
            raise DataError("the input that it was made from is not kept")
        dataset = capture.resource.rpartition("/")[2]
        table = self.history.rebuild(dataset, capture.evidence.built_from)
        return take_snapshot(table, capture.evidence.key, Provenance())
