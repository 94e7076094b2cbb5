"""Sum up a column as a small chart. The page's template draws it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.cell_text import exact_text, plain_values, rounded_text
from data_package.descriptor import SchemaField
from descriptions import Value

BINS = 20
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


def chart_of(field: SchemaField, column: pa.ChunkedArray) -> Chart:
    """Return a bar chart of a column's categories or commonest values, or else a histogram."""
    values = column.drop_null()
    if field.stored_as == "decimal" and not field.listed:
        values = values.cast(pa.float64())
    counted = pc.value_counts(values)
    distinct, counts = counted.field("values"), counted.field("counts")
    if field.listed:
        permitted = pa.array([category.value for category in field.listed]).cast(values.type)
        found = counts.take(pc.index_in(permitted, distinct)).fill_null(0).to_pylist()
        pairs = zip(field.listed, found, strict=True)
        return Chart(tuple(Bar(exact_text(c.value), count) for c, count in pairs))
    if field.stored_as in ("string", "json"):
        return _commonest(distinct, counts)
    if len(distinct) > MAX_BARS:
        return _histogram(values)
    order = pc.sort_indices(distinct)
    labels = map(rounded_text, _labels(distinct.take(order)))
    return Chart(tuple(map(Bar, labels, counts.take(order).to_pylist())))


def _commonest(distinct: pa.Array, counts: pa.Array) -> Chart:
    rows = pc.sum(counts).as_py() or 0
    if len(distinct) == rows > MAX_BARS:
        return Chart((Bar("all different", rows),))
    ranked = pa.table({"text": distinct, "count": counts})
    shown = MAX_BARS if len(ranked) <= MAX_BARS else MAX_BARS - 1
    top = ranked.sort_by([("count", "descending"), ("text", "ascending")]).slice(0, shown)
    labels = [text if len(text) <= 60 else f"{text[:59]}…" for text in top["text"].to_pylist()]
    bars = list(map(Bar, labels, top["count"].to_pylist()))
    if others := len(ranked) - len(top):
        bars.append(Bar(f"{others:,} others", rows - sum(bar.count for bar in bars)))
    return Chart(tuple(bars))


def _histogram(values: pa.ChunkedArray) -> Chart:
    if pa.types.is_floating(values.type):
        values = values.filter(pc.is_finite(values))
    is_time = pa.types.is_time(values.type)
    counted = values.cast(pa.time64("ns")).cast(pa.int64()) if is_time else values
    numbers = counted.to_numpy().astype("float64")
    low, high = numbers.min(), numbers.max()
    # Whole numbers get bins of a whole width, or some bins would cover more values than others.
    if pa.types.is_integer(values.type):
        bins = (numbers - low) // np.ceil((high - low + 1) / BINS)
    else:
        bins = (numbers / 2 - low / 2) / ((high / 2 - low / 2) or 1) * BINS
    counts = np.bincount(bins.astype(int).clip(max=BINS - 1))
    extremes = pc.min_max(values)
    first, last = map(rounded_text, _labels(pa.array([extremes["min"], extremes["max"]])))
    return Chart(tuple(Bar("", count) for count in counts.tolist()), (first, last))


def _labels(values: pa.Array) -> list[Value]:
    """Return the values as labels. Timestamps are shortened to dates if those are distinct."""
    if pa.types.is_temporal(values.type):
        values = plain_values(values)
        days = pc.replace_substring_regex(values, " .*", "")
        values = days if len(days.unique()) == len(days) else values
    labels: list[Value] = values.to_pylist()
    return labels
