"""The memory that DuckDB may take, and plain errors for running out of memory or disk space."""

import errno
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import NamedTuple, ParamSpec, TypeVar

import duckdb

from ridescore_core import CannotRun

P = ParamSpec("P")
T = TypeVar("T")

MEGABYTES = 1200
"""This leaves room within 2 GB for Python, and for the batches that pass through Arrow."""
THREADS = min(os.cpu_count() or 1, 4)
"""Each thread needs buffers of its own within the memory limit."""


class Limits(NamedTuple):
    megabytes: int
    threads: int
    batch_rows: int


_raised: ContextVar[Limits | None] = ContextVar("limits", default=None)


def current_limits() -> Limits:
    return _raised.get() or Limits(MEGABYTES, THREADS, 32_768)


def retried_with_more_memory(work: Callable[P, T]) -> Callable[P, T]:
    """Run a function again with twice the memory, while DuckDB lacks it and the machine has it.

    DuckDB spills all but a fixed number of rows for each thread, so long rows need more room.
    """

    @wraps(work)
    def retried(*args: P.args, **kwargs: P.kwargs) -> T:
        before, megabytes = _raised.get(), MEGABYTES
        try:
            while True:
                try:
                    return work(*args, **kwargs)
                except (OSError, duckdb.Error) as error:
                    if not _is_out_of_memory(error) or megabytes > _machine_megabytes():
                        raise
                _raised.set(Limits(megabytes, threads=1, batch_rows=2048))
                megabytes *= 2
        finally:
            _raised.set(before)

    return retried


@contextmanager
def exhaustion_reported() -> Iterator[None]:
    """Turn running out of memory or disk space into a plain error."""
    try:
        yield
    except (MemoryError, OSError, duckdb.Error) as error:
        text = str(error)
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if is_full or any(each in text for each in ("No space left", "max_temp_directory_size")):
            raise CannotRun(
                "The disk is full. Free some space where the package is written and in "
                f"{tempfile.gettempdir()}, or set TMPDIR to a folder on a larger disk."
            ) from None
        if _is_out_of_memory(error):
            raise CannotRun(
                "There is not enough memory. Working on a package takes up to 2 GB, or more if "
                "its rows are very large."
            ) from None
        raise


def _is_out_of_memory(error: Exception) -> bool:
    # An error that DuckDB meets while streaming reaches us through Arrow, as text alone.
    return isinstance(error, MemoryError) or "Out of Memory" in str(error)


def _machine_megabytes() -> int:
    """Return DuckDB's default limit, which is most of the machine's or the container's memory."""
    with duckdb.connect() as database:
        query = "SELECT parse_formatted_bytes(current_setting('memory_limit')) // 1000000"
        return int(database.sql(query).fetchall()[0][0])
