"""Private Parquet copies of tables, which later changes to their sources do not affect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import pyarrow as pa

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
