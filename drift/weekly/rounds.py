"""One round of capturing: many resources side by side, then news of those that are absent."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from drift.store.captures import latest_captures
from drift.store.notices import add_round, departures
from drift.watch.resource import Failure, Target
from drift.weekly.capturer import Capturer
from drift.weekly.history import History
from drift.weekly.presence import presence_notices
from drift.weekly.scope import Say
from drift.weekly.shards import Haul

AT_ONCE = 16
"""Most of them wait: on a host, which takes only a few, or for a core to be profiled on."""
_SECONDS_BETWEEN_PROGRESS = 2


def capture_all(capturer: Capturer, wanted: Sequence[Target | Failure], say: Say) -> Haul:
    targets = [each for each in wanted if isinstance(each, Target)]
    haul = Haul(failures=[each for each in wanted if isinstance(each, Failure)])
    pool, last_said = ThreadPoolExecutor(AT_ONCE), time.monotonic()
    try:
        for done, job in enumerate(as_completed(pool.submit(capturer.run, t) for t in targets), 1):
            haul.add(job.result())
            if time.monotonic() - last_said > _SECONDS_BETWEEN_PROGRESS or done == len(targets):
                say(f"{capturer.history.name}: captured {done:,} of {len(targets):,}")
                last_said = time.monotonic()
    finally:
        pool.shutdown(cancel_futures=True)
    return haul


def close_round(history: History, haul: Haul, locations: Mapping[str, str] | None) -> Counter[str]:
    """How many resources were `profiled`, `unchanged`, `failed` and `skipped`.

    `locations` is what each entry now points at, or None if the watch list is not whole.
    """
    with history.engine.begin() as db:
        known, departed = latest_captures(db, history.name), set(departures(db, history.name))
        news = presence_notices(known, departed, set(haul.found), haul.failures, locations)
        add_round(db, history.name, news)
    kinds = Counter(notice.kind for notice in news)
    failed = kinds["unreachable"] + kinds["unreadable"]
    return Counter(haul.found.values()) + Counter(failed=failed, skipped=kinds["skipped"])
