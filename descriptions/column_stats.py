"""What a machine can know about each column, gathered in one pass and bounded memory."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from descriptions.model import VALUE_READERS, Value
from table_io import NUMERIC_TYPES, ColumnType, Table, decimal_text, decoded, geometry_types


@dataclass
class ColumnStats:
    name: str
    type: ColumnType
    typeless: bool = False
    """It has no values and its file gives it no type, so any declared type will do."""
    misfit: str | None = None
    """In a format without exact types: a value that the declared type cannot hold."""
    nulls: int = 0
    filled: int = 0
    longest: int = 0
    """The bytes in its longest text."""
    span: tuple[float, float] | None = None
    values: set[Value] | None = field(default_factory=set)
    """The distinct values, or the geometry types. None where there are too many to list."""

    def take(self, array: pa.Array, most_values: int) -> None:
        present = decoded(array).drop_null()
        self.nulls += len(array) - len(present)
        self.filled += len(present)
        if not len(present):
            return
        if self.type in NUMERIC_TYPES:
            ends = pc.min_max(present)
            both = [
                *_python(pa.array([ends["min"], ends["max"]], present.type)),
                *(self.span or ()),
            ]
            self.span = min(both), max(both)
        if self.type == "string":
            self.longest = max(self.longest, pc.max(pc.binary_length(present)).as_py())
        if self.type == "geometry":
            present = geometry_types(present)
        elif self.type not in VALUE_READERS:
            self.values = None
        if self.values is not None:
            self.values.update(_python(pc.unique(present)[: most_values + 1]))
            if len(self.values) > most_values:
                self.values = None


def observe(table: Table, most_values: int) -> dict[str, ColumnStats]:
    """Every column, in the data's order. Columns of a type that the grammar lacks are left out."""
    columns = {
        column.name: ColumnStats(column.name, kind, typeless=pa.types.is_null(column.type))
        for column in table.schema
        if (kind := table.type_of(column.name))
    }
    for name, misfit in table.cast_failures.items():
        columns[name].misfit = misfit
    for batch in table.batches():
        for name, column in columns.items():
            column.take(batch[name], most_values)
    return columns


def _python(array: pa.Array) -> list[float]:
    """A float32 goes by way of its text, so that 0.1 does not become 0.10000000149."""
    if array.type == pa.float32():
        array = array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(array.type):
        return list(map(VALUE_READERS["decimal"].validate_python, decimal_text(array).to_pylist()))
    return list(array.to_pylist())
