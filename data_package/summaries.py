"""Summarize each column of a table, in bounded memory."""

from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.limits import THREADS
from table_io import Table

MAX_DISTINCT = 10_000
"""The values of a column are no longer counted once it has more than this many."""
BINS = 20


@dataclass
class ColumnSummary:
    """A column's number of nulls, its extremes and histogram, and how often each value occurs."""

    type: pa.DataType
    nulls: int = 0
    bins: np.ndarray = field(default_factory=lambda: np.zeros(BINS, int))
    """The histogram of a column of numbers or times."""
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


def summarize(table: Table) -> dict[str, ColumnSummary]:
    """Return the summary of each column. Each thread takes some of the columns."""
    names = table.schema.names
    shares = [table.projected(names[n::THREADS]) for n in range(min(THREADS, len(names)))]
    with ThreadPoolExecutor(THREADS) as pool:
        found = ChainMap(*pool.map(_summarize, shares))
    return {name: found[name] for name in names}


def _summarize(table: Table) -> dict[str, ColumnSummary]:
    """Read every column once, and those with too many values to count again for a histogram."""
    summaries = {each.name: ColumnSummary(each.type) for each in table.schema}
    for batch in table.batches():
        for summary, values in zip(summaries.values(), batch.columns, strict=True):
            summary.add(values)
    ends = {}
    for name, summary in summaries.items():
        if summary.type in (pa.large_string(), pa.large_binary()):
            continue
        if (counted := summary.counts) is None:
            ends[name] = summary.extremes
        else:
            summary.bins += _bins(counted["values"], summary.extremes, counted["counts"])
    for batch in table.batches(list(ends)) if ends else ():
        for name, values in zip(ends, batch.columns, strict=True):
            summaries[name].bins += _bins(values.drop_null(), ends[name])
    return summaries


def _bins(values: pa.Array, extremes: pa.Array, counts: pa.Array | None = None) -> np.ndarray:
    """Return how many of the finite values lie in each bin. `counts` says how often each occurs."""
    if extremes.null_count:
        return np.zeros(BINS, int)
    numbers, (low, high) = _numbers(values), _numbers(extremes)
    # Whole numbers get bins of a whole width, or some would cover more values than others.
    if pa.types.is_integer(values.type):
        bins = (numbers - low) / np.ceil((high - low + 1) / BINS)
    else:
        bins = (numbers / 2 - low / 2) / ((high / 2 - low / 2) or 1) * BINS
    bins = np.where(np.isfinite(bins), np.minimum(bins, BINS - 1), BINS).astype(int)
    return np.bincount(bins, counts, BINS)[:BINS].astype(int)


def _numbers(values: pa.Array) -> np.ndarray:
    if pa.types.is_time(values.type):
        values = values.cast(pa.time64("ns")).cast(pa.int64())
    return np.asarray(values.to_numpy(zero_copy_only=False).astype("float64", copy=False))


def _value_counts(values: pa.Array) -> pa.Table:
    counted = pc.value_counts(values).flatten()
    return pa.table(counted, ["values", "counts"]).drop_null()
