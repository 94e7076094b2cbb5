"""One round of capturing: many resources side by side, then news of those that are absent."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from drift.store.captures import latest_captures
from drift.store.notices import add_round, departures
from drift.store.records import FAILURES
from drift.watch.resource import Failure, Target
from drift.weekly.capturer import Capturer
from drift.weekly.history import History
from drift.weekly.presence import presence_notices

AT_ONCE = 8
_SECONDS_BETWEEN_PROGRESS = 2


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
        known, departed = latest_captures(db, history.name), set(departures(db, history.name))
    capturer = Capturer(history, known, departed)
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
        add_round(db, history.name, news)
    failed = sum(notice.kind in FAILURES for notice in news)
    return Counter(capturer.found.values()) + Counter(failed=failed)
