"""Summarize each column of a stream of batches, in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

MAX_DISTINCT = 10_000
"""The values of a column are no longer counted once it has more than this many."""


@dataclass
class ColumnSummary:
    """A column's number of nulls, its extremes, and how often each value occurs."""

    type: pa.DataType
    nulls: int = 0
    _extremes: list[pa.Scalar] = field(default_factory=list)
    _counts: list[pa.Table] | None = field(default_factory=list)

    def add(self, values: pa.Array) -> None:
        self.nulls += values.null_count
        if self.type == pa.large_binary():
            self._counts = None
        elif self.type != pa.large_string():
            is_float = pa.types.is_floating(self.type)
            finite = values.filter(pc.is_finite(values)) if is_float else values
            self._extremes += pc.min_max(finite).values()
        if self._counts is not None:
            self._counts.append(_value_counts(values))
            if sum(map(len, self._counts)) > 2 * MAX_DISTINCT:
                merged = self.counts
                self._counts = None if merged is None else [merged]

    @property
    def extremes(self) -> pa.Array:
        """The lowest and the highest finite value of a column that is not text."""
        return pa.array(pc.min_max(pa.array(self._extremes, self.type)).values(), self.type)

    @property
    def counts(self) -> pa.Table | None:
        """The distinct `values` with their `counts`, or None if there are too many."""
        if self._counts is None:
            return None
        every = pa.concat_tables([_value_counts(pa.array([], self.type)), *self._counts])
        merged = every.group_by("values", use_threads=False).aggregate([("counts", "sum")])
        return merged.rename_columns(["values", "counts"]) if len(merged) <= MAX_DISTINCT else None


def summarize(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> dict[str, ColumnSummary]:
    """Return the summary of each column, after one pass over the batches."""
    summaries = {each.name: ColumnSummary(each.type) for each in schema}
    for batch in batches:
        for summary, values in zip(summaries.values(), batch.columns, strict=True):
            summary.add(values)
    return summaries


def _value_counts(values: pa.Array) -> pa.Table:
    counted = pc.value_counts(values).flatten()
    return pa.table(counted, ["values", "counts"]).drop_null()
