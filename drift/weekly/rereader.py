"""Read two captures again with today's code, so that only their publisher's part can differ."""

from msgspec.structs import replace

from drift.profiling import take_snapshot
from drift.snapshot import Provenance, SchemaSnapshot
from drift.store.records import Capture, Notice
from drift.watch import resource as limits
from drift.watch.resource import failure
from drift.weekly.history import History
from drift.weekly.profiler import parser_versions, profile
from table_io.errors import DataError
from table_io.whole_files import sha256_of


class Rereader:
    def __init__(self, history: History) -> None:
        self.failures: list[Notice] = []
        self._history = history
        self._versions = parser_versions()

    def __call__(self, old: Capture, new: Capture) -> tuple[SchemaSnapshot, SchemaSnapshot] | None:
        try:
            if new.evidence.reader != "dataset":
                capped = old.is_truncated and new.is_truncated
                return self._read(old, capped), self._read(new, capped)
            if not new.evidence.built_from or old.evidence.built_from != new.evidence.built_from:
                return self._rebuilt(old), self._rebuilt(new)
        except Exception as error:
            why = failure(new.resource, error).detail
            detail = f"a change was put down to our code, and not checked like for like: {why}"
            self.failures.append(Notice(new.resource, "unchecked", detail))
        return None

    def _read(self, capture: Capture, capped: bool) -> SchemaSnapshot:
        today = replace(capture.evidence, parser_version=self._versions[capture.evidence.reader])
        if today == capture.evidence and capture.is_truncated == capped:
            return self._history.snapshot(capture.snapshot)
        path = self._history.kept / today.content
        if not path.is_file() or sha256_of(path) != today.content:
            raise DataError("the earlier bytes are not in this data folder")
        return profile(path, today, limits.MAX_ROWS if capped else None)

    def _rebuilt(self, capture: Capture) -> SchemaSnapshot:
        if not (self._history.rebuild and capture.evidence.built_from):
            raise DataError("the raw files behind it are not known")
        dataset = capture.resource.rpartition("/")[2]
        table = self._history.rebuild(dataset, capture.evidence.built_from)
        return take_snapshot(table, capture.evidence.key, Provenance())
