"""Summarize each column of a dataset as a small chart. The page's template draws it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.cell_text import exact_text, plain_values, rounded_text
from data_package.dataset import Dataset
from data_package.descriptor import SchemaField
from data_package.limits import retried_with_more_memory
from data_package.sql import connect
from descriptions import Value

MAX_BARS = 6
"""Up to this many distinct values get a bar each."""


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
    """Return each column's number of nulls and its chart."""
    summaries = dataset.summaries
    return {each.name: (summaries[each.name].nulls, _chart(each, dataset)) for each in fields}


def _chart(field: SchemaField, dataset: Dataset) -> Chart | None:
    """Return a chart of a column's categories or commonest values, or else its histogram."""
    if field.stored_as == "geometry":
        return None
    summary = dataset.summaries[field.name]
    counted = summary.counts
    if field.listed and counted is not None:
        permitted = pa.array([category.value for category in field.listed]).cast(summary.type)
        found = counted["counts"].take(pc.index_in(permitted, counted["values"])).fill_null(0)
        pairs = zip(field.listed, found.to_pylist(), strict=True)
        return Chart(tuple(Bar(exact_text(c.value), count) for c, count in pairs))
    if field.stored_as in ("string", "json"):
        return _commonest(dataset, field.name, counted, dataset.row_count - summary.nulls)
    if counted is None or len(counted) > MAX_BARS:
        first, last = map(rounded_text, _labels(summary.extremes))
        bars = tuple(Bar("", count) for count in np.trim_zeros(summary.bins, "b").tolist())
        return Chart(bars, (first, last))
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
        with connect() as database:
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


def _labels(values: pa.Array) -> list[Value]:
    """Return the values as labels. Timestamps are shortened to dates if those are distinct."""
    if pa.types.is_temporal(values.type):
        values = plain_values(values)
        days = pc.replace_substring_regex(values, " .*", "")
        values = days if len(days.unique()) == len(days) else values
    labels: list[Value] = values.to_pylist()
    return labels
