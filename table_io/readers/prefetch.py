"""Map a function over a stream in parallel, keeping only a few items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_WORKERS = 8
"""Each worker keeps a block in memory, and more would only wait for the one reading thread."""


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Yield the results in order. A single item, as most files give, starts no thread."""
    rest = iter(items)
    if len(start := list(islice(rest, 2))) < 2:
        yield from map(work, start)
        return
    workers = ThreadPoolExecutor(count := min(pa.cpu_count(), _MOST_WORKERS))
    waiting: deque[Future[_Result]] = deque()
    try:
        for item in chain(start, rest):
            waiting.append(workers.submit(work, item))
            if len(waiting) > count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        workers.shutdown(wait=False, cancel_futures=True)
