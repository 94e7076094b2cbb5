"""Private Parquet copies of tables, which later changes to their sources do not affect."""

import errno
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import duckdb
import pyarrow as pa

from ridescore_core import CannotRun
from table_io import Part, Scratch, Table, open_parquet, write_parquet


@dataclass(frozen=True, kw_only=True)
class StagedTable(Table):
    """A table whose rows are in a Parquet file."""

    parquet: Path

    @classmethod
    def open(cls, parquet: Path, scratch: Scratch | None = None) -> Self:
        """Open a file. Its `scratch` folder, if any, lasts as long as anything can read it."""
        table = open_parquet(parquet)
        parts = [partial(_read, part, scratch) for part in table.parts or [lambda _: iter(())]]
        return cls(**vars(replace(table, parts=parts)), parquet=parquet)


def staged(table: Table) -> StagedTable:
    """Stream a table to a temporary Parquet file, and return the table that reads that file."""
    scratch = Scratch()
    write_parquet(table, parquet := scratch.path("rows.parquet"))
    copy = StagedTable.open(parquet, scratch)
    moved = replace(table.with_parts(copy.parts), schema=copy.schema)
    return StagedTable(**vars(moved), parquet=parquet)


def _read(part: Part, _: Scratch | None, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
    yield from part(columns)


@contextmanager
def exhaustion_reported() -> Iterator[None]:
    """Turn running out of memory or disk space into a plain error."""
    try:
        yield
    except (MemoryError, OSError, duckdb.Error) as error:
        # An error that DuckDB meets while streaming reaches us through Arrow, as text alone.
        text = str(error)
        is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if is_full or any(each in text for each in ("No space left", "max_temp_directory_size")):
            raise CannotRun(
                "The disk is full. Free some space where the package is written and in "
                f"{tempfile.gettempdir()}, or set TMPDIR to a folder on a larger disk."
            ) from None
        if isinstance(error, MemoryError) or "Out of Memory" in text:
            raise CannotRun(
                "There is not enough memory. Working on a package takes up to 2 GB, or more if "
                "its rows are very large."
            ) from None
        raise
