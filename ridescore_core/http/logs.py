"""Keep libraries from logging our URLs, without changing what they log for the host process."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def muted_logs(*libraries: str) -> Iterator[None]:
    """Drop the records that these imported libraries log from this thread, within the block."""
    for name, logger in logging.root.manager.loggerDict.copy().items():
        # A logger's filter does not see its children's records, so each needs its own.
        if name.partition(".")[0] in libraries and isinstance(logger, logging.Logger):
            logger.addFilter(_unless_muted)
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def _unless_muted(record: logging.LogRecord) -> bool:
    return not _is_muted.get()
