"""Summarize each column of a dataset as a small chart. The page's template draws it."""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.cell_text import exact_text, plain_values, rounded_text
from data_package.dataset import Dataset
from data_package.descriptor import SchemaField
from data_package.limits import THREADS, retried_with_more_memory
from data_package.sql import connect
from data_package.summaries import ColumnSummary, summarize
from descriptions import Value
from table_io import Table

BINS = 20
MAX_BARS = 6
"""Up to this many distinct values get a bar each."""
_ONE_DATABASE = threading.Lock()
"""Each database may take all of the memory limit."""


@dataclass(frozen=True)
class Bar:
    label: str
    count: int


@dataclass(frozen=True)
class Chart:
    """A bar chart with labels, or a histogram if `ends` gives the labels of its two ends."""

    bars: tuple[Bar, ...]
    ends: tuple[str, str] | None = None


def charts_of(
    fields: Sequence[SchemaField], dataset: Dataset
) -> dict[str, tuple[int, Chart | None]]:
    """Return each column's number of nulls and its chart. Each thread takes some of the columns."""
    threads = min(THREADS, len(fields))
    with ThreadPoolExecutor(threads) as pool:
        found = pool.map(lambda n: _charts(fields[n::threads], dataset), range(threads))
        return {name: chart for each in found for name, chart in each.items()}


def _charts(fields: Sequence[SchemaField], dataset: Dataset) -> dict[str, tuple[int, Chart | None]]:
    inexact = {f.name for f in fields if f.stored_as == "decimal" and not f.listed}
    own = dataset.rows.projected([field.name for field in fields])
    rows = own.converted(lambda name, v: v.cast(pa.float64()) if name in inexact else v)
    summaries = summarize(rows.schema, rows.batches())
    drawn = [field for field in fields if field.stored_as != "geometry"]
    charts = {field.name: _bar_chart(field, summaries[field.name], dataset) for field in drawn}
    ends = {name: summaries[name].extremes for name, chart in charts.items() if not chart}
    charts |= _histograms(rows, ends)
    return {name: (summary.nulls, charts.get(name)) for name, summary in summaries.items()}


def _bar_chart(field: SchemaField, summary: ColumnSummary, dataset: Dataset) -> Chart | None:
    """Return a chart of a column's categories or commonest values, or None for a histogram."""
    counted = summary.counts
    if field.listed and counted is not None:
        permitted = pa.array([category.value for category in field.listed]).cast(summary.type)
        found = counted["counts"].take(pc.index_in(permitted, counted["values"])).fill_null(0)
        pairs = zip(field.listed, found.to_pylist(), strict=True)
        return Chart(tuple(Bar(exact_text(c.value), count) for c, count in pairs))
    if field.stored_as in ("string", "json"):
        return _commonest(dataset, field.name, counted, dataset.row_count - summary.nulls)
    if counted is None or len(counted) > MAX_BARS:
        return None
    counted = counted.sort_by("values")
    labels = map(rounded_text, _labels(counted["values"]))
    return Chart(tuple(map(Bar, labels, counted["counts"].to_pylist())))


@retried_with_more_memory
def _commonest(dataset: Dataset, column: str, counted: pa.Table | None, rows: int) -> Chart:
    if counted is not None:
        distinct = len(counted)
        top = counted.sort_by([("counts", "descending"), ("values", "ascending")])
    elif dataset.description.key == (column,):
        distinct = rows
    else:
        with _ONE_DATABASE, connect() as database:
            top = database.sql(f"""
                WITH counted AS MATERIALIZED (
                    SELECT text, count(*) AS counts FROM ({dataset.sql.select({column: "text"})})
                    WHERE text IS NOT NULL GROUP BY text)
                SELECT text AS "values", counts, (SELECT count(*) FROM counted) AS "distinct"
                FROM counted ORDER BY counts DESC, text LIMIT {MAX_BARS}""").to_arrow_table()
        distinct = top["distinct"][0].as_py()
    if distinct == rows > MAX_BARS:
        return Chart((Bar("all different", rows),))
    top = top.slice(0, MAX_BARS if distinct <= MAX_BARS else MAX_BARS - 1)
    labels = [text if len(text) <= 60 else f"{text[:59]}…" for text in top["values"].to_pylist()]
    bars = list(map(Bar, labels, top["counts"].to_pylist()))
    if others := distinct - len(top):
        bars.append(Bar(f"{others:,} others", rows - sum(bar.count for bar in bars)))
    return Chart(tuple(bars))


def _histograms(rows: Table, ends: Mapping[str, pa.Array]) -> dict[str, Chart]:
    """Return a histogram for each column whose lowest and highest values are given."""
    counts = {name: np.zeros(BINS, int) for name in ends}
    for batch in rows.batches(list(ends)) if ends else ():
        for name, values in zip(ends, batch.columns, strict=True):
            numbers, (low, high) = _finite_numbers(values), _finite_numbers(ends[name])
            # Whole numbers get bins of a whole width, or some would cover more values than others.
            if pa.types.is_integer(values.type):
                bins = (numbers - low) / np.ceil((high - low + 1) / BINS)
            else:
                bins = (numbers / 2 - low / 2) / ((high / 2 - low / 2) or 1) * BINS
            counts[name] += np.bincount(bins.astype(int).clip(max=BINS - 1), minlength=BINS)
    charts = {}
    for name, found in counts.items():
        first, last = map(rounded_text, _labels(ends[name]))
        bars = tuple(Bar("", count) for count in np.trim_zeros(found, "b").tolist())
        charts[name] = Chart(bars, (first, last))
    return charts


def _finite_numbers(values: pa.Array) -> np.ndarray:
    if pa.types.is_time(values.type):
        values = values.cast(pa.time64("ns")).cast(pa.int64())
    numbers = values.drop_null().to_numpy(zero_copy_only=False).astype("float64", copy=False)
    return np.asarray(numbers[np.isfinite(numbers)])


def _labels(values: pa.Array) -> list[Value]:
    """Return the values as labels. Timestamps are shortened to dates if those are distinct."""
    if pa.types.is_temporal(values.type):
        values = plain_values(values)
        days = pc.replace_substring_regex(values, " .*", "")
        values = days if len(days.unique()) == len(days) else values
    labels: list[Value] = values.to_pylist()
    return labels
