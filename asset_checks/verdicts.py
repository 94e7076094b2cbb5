"""Have pandera decide from each rule's number of offenders whether the rule fails."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pyarrow as pa

_UNUSED = ("pandas", "polars", "hypothesis", "ibis", "dask", "modin", "pyspark")
"""pandera or pyarrow import these if they can, which takes longer than checking a million rows."""


class _HideUnused:
    """An import hook that makes those libraries seem not to be installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def loading_pandera() -> Iterator[None]:
    """Load pandera, without the libraries that it does not need, while a command reads its data.

    pandera then lacks their support for good. So this does nothing in a program that only calls the
    command, or beside a project's own code.
    """
    if sys.argv[1:2] != ["check"] or "dagster" in sys.modules or "pandas" in sys.modules:
        yield
        return
    sys.meta_path.insert(0, hook := _HideUnused())
    try:
        with ThreadPoolExecutor(1) as background:
            background.submit(failures, [0])
            yield
    finally:
        sys.meta_path.remove(hook)


def failures(offenders: Sequence[int]) -> list[bool]:
    """Return for each rule whether pandera rejects its number of offenders.

    The check is called by itself. Within a schema, a PANDERA_ variable could turn it off.
    """
    # Only now, so that a table can be read while these load.
    import narwhals.stable.v1 as nw
    from pandera.pyarrow import Check

    summary = pa.table({"offenders": pa.array(offenders, pa.int64())})
    accepted = Check.equal_to(0)(summary, "offenders").check_output
    return list(nw.from_native(summary).select(~accepted).to_native()[0].to_pylist())
