"""Capture resources side by side. Each is committed as soon as it is profiled."""

import os
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from asset_checks.text import plain
from drift.snapshot import SchemaSnapshot
from drift.store.captures import add_capture, latest_captures
from drift.store.notices import add_notices, departures, start_round
from drift.store.records import Capture, Evidence
from ridescore_assets.errors import DataError
from ridescore_assets.files import sha256_of
from ridescore_assets.watch import resource as limits
from ridescore_assets.watch.resource import Failure, Resource, Target, failure
from ridescore_assets.weekly.history import History
from ridescore_assets.weekly.presence import presence_notices
from ridescore_assets.weekly.reading import parser_versions, profile

AT_ONCE = 8
_SECONDS_BETWEEN_PROGRESS = 2
_KEPT_READERS = ("file", "source")
"""A table's rows stay in their database, and a dataset can be built again."""


def capture_all(
    history: History,
    wanted: Sequence[Target | Failure],
    locations: Mapping[str, str] | None,
    say: Callable[[str], None],
) -> Counter[str]:
    """How many resources were `profiled`, `unchanged` and `failed`.

    `locations` is what each entry now points at, or None if the watch list is not whole.
    """
    shutil.rmtree(history.scratch, ignore_errors=True)
    history.scratch.mkdir(parents=True)
    history.kept.mkdir(parents=True, exist_ok=True)
    with history.engine.begin() as db:
        start_round(db, history.name)
        known, departed = latest_captures(db, history.name), set(departures(db, history.name))
    capturer = _Capturer(history, known, departed)
    targets = [each for each in wanted if isinstance(each, Target)]
    failures = [each for each in wanted if isinstance(each, Failure)]
    pool, last_said = ThreadPoolExecutor(AT_ONCE), time.monotonic()
    try:
        for done, job in enumerate(as_completed(pool.submit(capturer.run, t) for t in targets), 1):
            failures += job.result()
            if time.monotonic() - last_said > _SECONDS_BETWEEN_PROGRESS or done == len(targets):
                say(f"{history.name}: captured {done:,} of {len(targets):,}")
                last_said = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)
    news = presence_notices(known, departed, set(capturer.found), failures, locations)
    with history.engine.begin() as db:
        add_notices(db, history.name, news)
    failed = sum(notice.kind in ("unreachable", "unreadable") for notice in news)
    return Counter(capturer.found.values()) + Counter(failed=failed)


class _Capturer:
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
                    self._capture(replace(each, name=plain(each.name)), Path(scratch))
                except sa.exc.SQLAlchemyError:
                    raise
                except Exception as error:
                    failures.append(failure(each.name, error))
        return failures

    def _capture(self, resource: Resource, scratch: Path) -> None:
        last = self._known.get(resource.name)
        evidence = self._evidence(resource)
        unchanged = last is not None and last.evidence.profiled == evidence.profiled
        keeps = resource.reader in _KEPT_READERS
        if not unchanged or (keeps and not (self._history.kept / evidence.content).exists()):
            if resource.path.parent != scratch:  # Its owner may rewrite it while we read.
                copy = shutil.copyfile(resource.path, scratch / f"copy{resource.path.suffix}")
                resource = replace(resource, path=copy)
                if self._evidence(resource) != evidence:
                    raise DataError("it changed while it was being read")
            snapshot = None if unchanged else self._profile(resource.path, evidence, last)
            if keeps:
                resource.path.replace(self._history.kept / evidence.content)
        if last and unchanged:
            is_news = last.evidence != evidence or resource.name in self._departed
            snapshot = self._history.snapshot(last.snapshot) if is_news else None
        if snapshot:
            with self._writing, self._history.engine.begin() as db:
                add_capture(db, self._history.name, resource.name, evidence, snapshot)
        self.found[resource.name] = "unchanged" if unchanged else "profiled"

    def _evidence(self, resource: Resource) -> Evidence:
        return Evidence(
            sha256_of(resource.path),
            resource.reader,
            self._versions[resource.reader],
            resource.key,
            resource.location,
            resource.published,
            resource.built_from,
        )

    def _profile(self, path: Path, evidence: Evidence, last: Capture | None) -> SchemaSnapshot:
        try:
            with self._profiling:
                snapshot = profile(path, evidence, limits.MAX_ROWS)
        except DataError as error:
            raise DataError(str(error).replace(str(path), "it")) from None
        if evidence.reader == "file" and not (snapshot.rows or snapshot.exact_types):
            # Any line of text, such as a server's apology, reads as a header with no rows.
            before = self._history.snapshot(last.snapshot).by_name if last else None
            names = snapshot.by_name.keys()
            if names.isdisjoint(before) if before else len(names) < 2:
                raise DataError("it holds one line of text, and no table")
        return snapshot


def _fetched(target: Target, scratch: Path) -> Iterator[Resource | Failure]:
    try:
        yield from target.fetch(scratch)
    except Exception as error:
        yield failure(target.name, error)
