"""`Table`, the streamed Arrow data that checking, describing and profiling all work on."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

import pyarrow as pa

from ridescore_core import printable
from table_io.arrow_types import column_type
from table_io.encoding import EncodingGuess
from table_io.format import DEFAULT_FORMAT, Format
from table_io.types import ColumnType

Part = Callable[[Sequence[str] | None], Iterator[pa.RecordBatch]]
"""Streams a range of rows, with the named columns or all. Parts may be read concurrently."""


def cast_failures_of(column: str) -> str:
    """Return the name of the extra column with the values that do not fit this one's type."""
    return f"{column}\x1fcast_failures"


@dataclass(frozen=True)
class Table:
    """A schema, and rows that are streamed anew each time that they are read."""

    schema: pa.Schema
    parts: Sequence[Part]
    geometry: Mapping[str, str | None] = field(default_factory=dict)
    """Each WKB column and its CRS, such as `EPSG:4326`; None where the CRS is unknown."""
    exact_types: bool = True
    """False where the format has no exact types, so that the schema's were inferred."""
    cast_failures: Mapping[str, str] = field(default_factory=dict)
    """Each column that could not take its declared type, with a value that does not fit it."""
    as_declared: "Table | None" = None
    """The same rows with those columns cast as declared, each with its `cast_failures_of`."""
    from_wkt: frozenset[str] = frozenset()
    """The geometry columns that were written as text, and so name no CRS of their own."""
    file: Path | None = None
    """The file that it was opened from."""
    format: Format = DEFAULT_FORMAT
    """The settings that it was opened with."""
    assumed: tuple[str, ...] = ()
    """What the reader assumed about the file, such as its encoding, in sentences for the user."""
    encoding_guess: EncodingGuess | None = None
    """The encoding, if it had to be guessed. No package may rest on that."""

    @classmethod
    def of(
        cls,
        data: pa.Table,
        geometry: Mapping[str, str | None] | None = None,
        exact_types: bool = True,
    ) -> Self:
        """Wrap an Arrow table that is already in memory."""

        def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
            yield from (data if columns is None else data.select(list(columns))).to_batches()

        return cls(data.schema, [part], geometry or {}, exact_types)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        for part in self.parts:
            yield from part(columns)

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Read the named columns, or all, into memory."""
        chosen = self.schema if columns is None else map(self.schema.field, columns)
        return pa.Table.from_batches(self.batches(columns), pa.schema(chosen))

    def count_rows(self) -> int:
        """Count the rows, by reading one column."""
        return sum(map(len, self.batches(self.schema.names[:1])))

    def head(self, rows: int) -> "Table":
        """Return the table with only its first rows."""

        def part(columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
            left = rows
            for batch in self.batches(columns):
                yield batch[:left]
                if (left := left - len(batch)) <= 0:
                    return

        return self.with_parts([part])

    def take(self, positions: pa.Array, columns: Sequence[str] | None = None) -> pa.Table:
        """Read the rows at these positions into memory. A null position gives a row of nulls."""
        import numpy as np
        import pyarrow.compute as pc

        wanted = np.unique(positions.drop_null().to_numpy())
        batches, start, kept = self.batches(columns), 0, []
        while len(wanted) and start <= wanted[-1] and (batch := next(batches, None)) is not None:
            first, last = np.searchsorted(wanted, [start, start + len(batch)])
            kept.append(batch.take(wanted[first:last] - start))
            start += len(batch)
        fields = self.schema if columns is None else map(self.schema.field, columns)
        found = pa.Table.from_batches(kept, pa.schema(fields))
        return found.take(pc.index_in(positions, pa.array(wanted)))

    def converted(self, convert: Callable[[str, pa.Array], pa.Array]) -> "Table":
        """Return a table that passes each column's name and values to `convert` as it is read."""

        def converting(part: Part) -> Part:
            return lambda columns: map(converted_batch, part(columns))

        def converted_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
            names = batch.schema.names
            return pa.record_batch(list(map(convert, names, batch.columns)), names)

        fields = ((f.name, convert(f.name, pa.nulls(0, f.type)).type) for f in self.schema)
        return Table(pa.schema(fields), list(map(converting, self.parts)))

    def in_memory(self) -> "Table":
        """Return a copy in memory, which later changes to the file do not affect."""
        as_declared = self.as_declared and self.as_declared.in_memory()
        return self.with_parts(Table.of(self.read()).parts, as_declared)

    def with_parts(self, parts: Sequence[Part], as_declared: "Table | None" = None) -> "Table":
        """Return a table like this one, whose rows come from `parts` and not from a database."""
        kept = {each.name: getattr(self, each.name) for each in fields(Table)}
        return replace(Table(**kept), parts=parts, as_declared=as_declared)

    def projected(self, names: Sequence[str]) -> "Table":
        """Return the table with only the named columns."""
        if list(names) == self.schema.names:
            return self

        def narrowed(part: Part) -> Part:
            return lambda columns: part(names if columns is None else columns)

        return replace(
            self.with_parts([narrowed(part) for part in self.parts], self.as_declared),
            schema=pa.schema(map(self.schema.field, names)),
            geometry={name: crs for name, crs in self.geometry.items() if name in names},
        )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Export the table to any reader of Arrow, with geometry marked as GeoArrow."""
        schema = pa.schema(
            f.with_metadata(_geoarrow(self.geometry[f.name])) if f.name in self.geometry else f
            for f in self.schema
        )
        stream = pa.RecordBatchReader.from_batches(schema, (b.cast(schema) for b in self.batches()))
        return stream.__arrow_c_stream__(requested_schema)

    def type_of(self, column: str) -> ColumnType | None:
        """Return the column's type in the grammar, or None if the grammar has none for it."""
        if column in self.geometry:
            return "geometry"
        return column_type(self.schema.field(column).type)


def print_assumptions(table: Table) -> None:
    """Print on standard error what the reader had to assume about the table's file."""
    for sentence in table.assumed:
        print(printable(f"assumed of {table.file}: {sentence}"), file=sys.stderr, flush=True)


def _geoarrow(crs: str | None) -> dict[str, str]:
    about = json.dumps({"crs": crs} if crs else {})
    return {"ARROW:extension:name": "geoarrow.wkb", "ARROW:extension:metadata": about}
