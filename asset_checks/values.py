"""Columns in the form in which their values are compared."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import comparable
from table_io.table import Table

ROW = "row"


def as_declared(table: Table) -> Table:
    """Each partly fitting column in its declared type, so that the values that fit are checked."""
    fitted = table.fitted
    return replace(table, schema=fitted.schema, parts=fitted.parts) if fitted else table


def is_comparable(table: Table, column: str) -> bool:
    """Whether the table has the column, and of a kind whose values can be told apart."""
    return column in table.schema.names and (
        table.type_of(column) is not None or pa.types.is_integer(table.schema.field(column).type)
    )


def complete_rows(table: Table, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """The rows that have a value in each column: `ROW`, then the columns named by position."""
    start = 0
    for batch in table.batches(list(dict.fromkeys(columns))):
        arrays = {str(n): _without_minus_zero(comparable(batch[c])) for n, c in enumerate(columns)}
        rows = pa.record_batch({ROW: np.arange(start, start + batch.num_rows)} | arrays).drop_null()
        start += batch.num_rows
        if rows.num_rows:
            yield rows


def _without_minus_zero(values: pa.Array) -> pa.Array:
    """Arrow groups and joins floats by their bits, where -0.0 is not 0.0."""
    return (
        pc.add(values, pa.scalar(0, values.type)) if pa.types.is_floating(values.type) else values
    )
