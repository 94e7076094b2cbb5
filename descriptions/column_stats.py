"""Statistics of each column, gathered in one pass and bounded memory."""

from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from descriptions.model import VALUE_READERS, Value
from descriptions.ranges import Bound
from table_io import NUMERIC_TYPES, ColumnType, Table, decimal_text, decoded, geometry_types


@dataclass
class ColumnStats:
    """What `describe` observes in one column of the data."""

    name: str
    type: ColumnType
    typeless: bool = False
    """Whether it has no values and its file gives it no type, so that any type fits."""
    cast_failure: str | None = None
    """A value that the declared type cannot hold, in a format without exact types."""
    nulls: int = 0
    filled: int = 0
    longest: int = 0
    """The length of its longest text, in bytes."""
    span: tuple[float, float] | None = None
    values: set[Value] | None = field(default_factory=set)
    """The distinct values, or the geometry types. None where there are too many to list."""

    def has_number_outside(self, bounds: tuple[Bound, Bound] | None) -> bool:
        """Return whether any number lies outside a range."""
        low, high = bounds or (None, None)
        ends = self.span or ()
        return any((low is not None and n < low) or (high is not None and n > high) for n in ends)

    def add(self, array: pa.Array, max_values: int) -> None:
        present = decoded(array).drop_null()
        self.nulls += len(array) - len(present)
        self.filled += len(present)
        if not len(present):
            return
        if self.type in NUMERIC_TYPES:
            ends = pc.min_max(present)
            both = _to_python(pa.array([ends["min"], ends["max"]], present.type))
            both += self.span or ()
            self.span = min(both), max(both)
        if self.type == "string":
            self.longest = max(self.longest, pc.max(pc.binary_length(present)).as_py())
        if self.type == "geometry":
            present = geometry_types(present)
        elif self.type not in VALUE_READERS:
            self.values = None
        if self.values is not None:
            self.values.update(_to_python(pc.unique(present)[: max_values + 1]))
            if len(self.values) > max_values:
                self.values = None


def column_stats(table: Table, max_values: int) -> dict[str, ColumnStats]:
    """Return the statistics of each column whose type the grammar has, in the data's order."""
    columns = {
        column.name: ColumnStats(column.name, kind, typeless=pa.types.is_null(column.type))
        for column in table.schema
        if (kind := table.type_of(column.name))
    }
    for name, cast_failure in table.cast_failures.items():
        columns[name].cast_failure = cast_failure
    for batch in table.batches():
        for name, column in columns.items():
            column.add(batch[name], max_values)
    return columns


def _to_python(array: pa.Array) -> list[float]:
    """Convert to Python values, a float32 through its text so that 0.1 stays 0.1."""
    if array.type == pa.float32():
        array = array.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(array.type):
        return list(map(VALUE_READERS["decimal"].validate_python, decimal_text(array).to_pylist()))
    return list(array.to_pylist())
