"""Run a query over Arrow streams in a DuckDB that can reach no file, network or extension.

DuckDB counts neither the memory nor the time of a single call to a function. So a query that holds
a description's own SQL runs in another process, which has a limit on memory and can be killed. That
process runs this file as a script, which therefore imports little.
"""

import atexit
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa

from ridescore_core import private_duckdb

_WORKING_MEMORY = "2GB"
"""Larger joins and groups spill to a temporary folder."""
_PROCESS_MEMORY = 4 << 30
_LOCK = "SET enable_external_access = false; SET lock_configuration = true"
_connecting = threading.Lock()


class QueryFailed(Exception):
    """A query could not be evaluated. The message may quote values of the data."""


@cache
def _database(_process: int) -> duckdb.DuckDBPyConnection:
    """Return this process's locked database, which holds no table."""
    atexit.register((stack := ExitStack()).close)
    # One thread keeps rows in order. Callers run several queries at once.
    database = stack.enter_context(private_duckdb(memory_limit=_WORKING_MEMORY, threads=1))
    return database.execute(_LOCK)


def run_here(sql: str, streams: Mapping[str, pa.RecordBatchReader]) -> pa.Table:
    """Return a query's result. An error in reading a stream is raised as it is."""
    errors: list[Exception] = []

    def watched(stream: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        try:
            yield from stream
        except Exception as error:
            errors.append(error)

    with _connecting:
        connection = _database(os.getpid()).cursor()
    with connection:
        try:
            for name, stream in streams.items():
                reader = pa.RecordBatchReader.from_batches(stream.schema, watched(stream))
                connection.register(name, reader.__arrow_c_stream__())
            # Unlike `pa.table`, this does not load pandas.
            result = pa.RecordBatchReader.from_stream(connection.sql(sql)).read_all()
        except (duckdb.Error, pa.ArrowException, OSError, MemoryError) as error:
            errors.append(QueryFailed(str(error).strip().partition("\n")[0]))
    if errors:
        raise errors[0]
    return result


class _Worker:
    """The other process. It is started when first needed, and ends when this one does."""

    def __init__(self) -> None:
        self._spill = tempfile.TemporaryDirectory()
        libraries = os.pathsep.join(filter(None, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": libraries, "TMPDIR": self._spill.name},
        )
        atexit.register(self.stop)

    def ask(self, sql: str, stream: pa.RecordBatchReader) -> pa.Table | QueryFailed:
        assert self.process.stdin
        assert self.process.stdout
        pickle.dump(sql, self.process.stdin)
        with pa.ipc.new_stream(self.process.stdin, stream.schema) as writer:
            for batch in stream:
                writer.write_batch(batch)
        self.process.stdin.flush()
        answer = pickle.load(self.process.stdout)
        return QueryFailed(answer) if isinstance(answer, str) else answer

    def stop(self) -> None:
        atexit.unregister(self.stop)
        with suppress(OSError), self.process:
            self.process.kill()
        self._spill.cleanup()


_idle: dict[int, _Worker] = {}
"""By process id, since a forked process must not use its parent's."""


def run_confined(sql: str, stream: pa.RecordBatchReader, seconds: float) -> pa.Table:
    """Return the result of a query on the stream `s0`, within limits of time and memory."""
    worker = _idle.pop(os.getpid(), None) or _Worker()
    timer = threading.Timer(seconds, worker.process.kill)
    timer.start()
    try:
        answer = worker.ask(sql, stream)
    except BaseException as error:
        worker.stop()
        if isinstance(error, BrokenPipeError | EOFError | pickle.UnpicklingError):
            limits = f"{seconds:.0f} seconds or {_PROCESS_MEMORY >> 30} GB of memory"
            raise QueryFailed(f"it needs more than {limits}") from None
        raise
    finally:
        timer.cancel()
    if _idle.setdefault(os.getpid(), worker) is not worker:
        worker.stop()
    if isinstance(answer, QueryFailed):
        raise answer
    return answer


def _serve() -> None:
    """Answer each query on standard input, until that is closed."""
    _database(os.getpid())  # The libraries reserve address space, more on larger machines.
    with suppress(OSError, ValueError):  # This is not Linux, or a lower limit is in force.
        reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (reserved + _PROCESS_MEMORY,) * 2)
    while True:
        answer: pa.Table | str
        sql = pickle.load(sys.stdin.buffer)
        stream = pa.ipc.open_stream(sys.stdin.buffer)
        try:
            answer = run_here(sql, {"s0": stream})
        except QueryFailed as error:
            answer = str(error)
        for _ in stream:  # A query may stop before the end of its input.
            pass
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
