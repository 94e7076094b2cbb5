"""Tally one column, chunk by chunk and in bounded memory, into its profile."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drift.profiles import value_formats
from drift.profiles.categories import labels_to_keep
from drift.profiles.chunks import Encoded, as_floats, is_number, take_truncated
from drift.profiles.estimates import day_comes_first, parse_month, parse_number
from drift.profiles.traits import traits_of
from drift.snapshot import ColumnProfile, Floats
from table_io import Hashes, Table, decoded_type, geometry_types, hash_texts, hash_values, shorten

VALUES_KEPT = 96
TIMES_KEPT = 64
"""This many of the sampled dates keep their minute of the week."""
_QUANTILES = np.linspace(0, 1, 21)
_RUNNING_QUANTILES = np.linspace(0, 1, 1001)


class ColumnTally:
    """Keeps the values with the smallest hashes, with exact counts, and running quantiles."""

    def __init__(self, field: pa.Field, table: Table) -> None:
        about = field.metadata or {}
        self._name, self._crs = field.name, table.geometry.get(field.name)
        self._type = _stored_type(field, table)
        self._declared = about.get(b"declared", b"").decode() or None
        # The share of the numbers that their reader found written with separators.
        self._formatted = float(about.get(b"formatted", 0))
        self._zoned = bool(field.type.tz) if pa.types.is_timestamp(field.type) else None
        self._filled = 0
        self._values: pa.Array = None
        self._hashes = np.empty(0, np.uint64)
        self._counts = np.empty(0, np.int64)
        self._points = self._weights = np.empty(0)

    def add(self, column: Encoded) -> None:
        self._filled += int(column.counts.sum())
        self._keep_smallest(column)
        if is_number(column.values.type):
            self._merge_quantiles(column)

    def _keep_smallest(self, column: Encoded) -> None:
        # One more than is stored, which shows whether any were left out.
        room = VALUES_KEPT + 1
        new = np.arange(len(column.hashes))
        if len(new) > room:
            new = np.argpartition(column.hashes, room)[:room]
        values = take_truncated(column.values, new)
        if self._values is not None:
            values = pa.concat_arrays([self._values, values])
        hashes = np.concatenate([self._hashes, column.hashes[new]])
        counts = np.concatenate([self._counts, column.counts[new]])
        hashes, first, place = np.unique(hashes, return_index=True, return_inverse=True)
        self._hashes, self._values = hashes[:room], values.take(first[:room])
        self._counts = np.bincount(place, counts)[:room].astype(np.int64)

    def _merge_quantiles(self, column: Encoded) -> None:
        numbers = as_floats(column.values)
        usable = np.isfinite(numbers) & (numbers != 0)
        self._points = np.concatenate([self._points, numbers[usable]])
        self._weights = np.concatenate([self._weights, column.counts[usable]])
        if len(self._points) > len(_RUNNING_QUANTILES):
            self._points = _quantiles(self._points, self._weights, _RUNNING_QUANTILES)
            self._weights = np.full(len(self._points), self._weights.sum() / len(self._points))

    def profile(self, sample: pa.Array, boxes: Floats | None, is_key: bool) -> ColumnProfile:
        """Return the profile, given the column's sampled values. Of a key, only hashes are kept."""
        places, shape_size = (np.empty(0), 0.0) if boxes is None else _centres_and_size(boxes)
        kind, distinct = sample.type, self._distinct()
        texts = _lower_case(self._values) if pa.types.is_large_string(kind) else []
        shares = self._forms(texts)
        form = max(shares, key=shares.__getitem__, default="")
        day_first = day_comes_first(texts) if value_formats.is_date(form) else None
        is_flagged = form == value_formats.TEXT and value_formats.are_flagged_numbers(texts)
        read_as = value_formats.NUMBER if is_flagged else form
        cells, numbers = _cells_and_numbers(sample, read_as, day_first)
        step, quantiles = 0.0, np.empty(0)
        if is_number(kind):
            step = value_formats.rounding_step(as_floats(self._values))
            quantiles = _quantiles(self._points, self._weights, _QUANTILES)
        elif value_formats.is_numeric(read_as):
            step = value_formats.rounding_step(numbers)
        hashes, counts = shorten(self._hashes[:VALUES_KEPT]), self._counts[:VALUES_KEPT]
        is_text = form in (value_formats.TEXT, value_formats.BOOLEAN)
        labels = labels_to_keep(self._values, hashes, counts) if is_text else {}
        # To keep a snapshot small, labels and numbers written as text have no traits.
        # Nor has JSON, which would be no JSON if it were cut short.
        is_json = self._type == "json" or (self._declared or "").startswith("json")
        traits = traits_of(sample)[: TIMES_KEPT if pa.types.is_timestamp(kind) else None]
        traits = (
            traits[:0] if texts and (labels or is_json or is_flagged or not is_text) else traits
        )
        return ColumnProfile(
            name=self._name,
            type=self._type,
            filled=self._filled,
            distinct=distinct,
            forms=shares,
            packed_values=hashes.astype("<u4").tobytes(),
            packed_counts=np.minimum(counts, 2**32 - 1).astype("<u4").tobytes(),
            packed_cells=shorten(cells).astype("<u4").tobytes(),
            packed_numbers=b"" if is_key and not value_formats.is_date(form) else _pack(numbers),
            packed_quantiles=_pack(quantiles),
            step=step,
            day_first=day_first,
            labels=labels,
            crs=self._crs,
            packed_traits=traits.astype("<u2").tobytes(),
            zoned=self._zoned,
            packed_places=_pack(places),
            shape_size=shape_size,
            declared=self._declared,
            is_prose=form == value_formats.TEXT and value_formats.are_prose(texts),
        )

    def _distinct(self) -> int:
        if len(self._hashes) <= VALUES_KEPT:
            return len(self._hashes)
        estimate = round(VALUES_KEPT * 2**64 / int(self._hashes[-1]))
        all_different = self._counts.max() == 1
        return self._filled if all_different else min(max(estimate, VALUES_KEPT + 1), self._filled)

    def _forms(self, texts: list[str]) -> dict[str, float]:
        values = self._values
        if self._type == "geometry":
            each = geometry_types(values).to_pylist()
        elif pa.types.is_timestamp(values.type):
            layout = "YYYY-NN-NN" if self._type == "date" else "YYYY-NN-NN hh:mm"
            each = [value_formats.DATE + layout] * len(values)
        elif pa.types.is_large_string(values.type):
            each = [value_formats.form_of(text) for text in texts]
        else:
            each = [value_formats.NUMBER if is_number(values.type) else "bytes"] * len(values)
        rows: Counter[str] = Counter()
        for form, count in zip(each, self._counts.tolist(), strict=True):
            if form:
                rows[form] += count
        if formatted := round(self._formatted * rows[value_formats.NUMBER]):
            rows -= Counter({value_formats.NUMBER: formatted})
            rows[value_formats.FORMATTED_NUMBER] = formatted
        return {form: round(count / rows.total(), 3) for form, count in rows.most_common(4)}


def _stored_type(field: pa.Field, table: Table) -> str:
    """Return the grammar's type name, or Arrow's where the grammar's would hide a change."""
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    name = table.type_of(field.name)
    widened = not pa.types.is_string_view(kind) and decoded_type(kind) != kind
    return str(field.type) if widened or name in (None, "decimal", "time", "json") else str(name)


def _lower_case(texts: pa.Array) -> list[str]:
    return [(text or "").strip().lower() for text in texts.to_pylist()]


def _cells_and_numbers(
    sample: pa.Array, form: str, day_first: bool | None
) -> tuple[Hashes, Floats]:
    present = np.flatnonzero(sample.is_valid().to_numpy(zero_copy_only=False))
    values = sample.drop_null()
    cells, numbers = np.zeros(len(sample), np.uint64), np.full(len(sample), np.nan)
    if pa.types.is_large_string(sample.type):
        texts = _lower_case(values)
        cells[present] = hash_texts(texts)
        if value_formats.is_date(form):
            numbers[present] = [parse_month(text, day_first) for text in texts]
        elif value_formats.is_numeric(form):
            numbers[present] = [parse_number(text) for text in texts]
        # One stray word makes text of a column of numbers, which are the same numbers still.
        plain = {
            row: float(t)
            for row, t in zip(present, texts, strict=True)
            if value_formats.is_plain_number(t)
        }
        cells[list(plain)] = hash_values(pa.array(plain.values(), pa.float64()))
    else:
        cells[present] = hash_values(values)
        if is_number(sample.type):
            numbers[present] = as_floats(values)
        elif pa.types.is_timestamp(sample.type):
            numbers[present] = 12 * pc.year(values).to_numpy() + pc.month(values).to_numpy()
    return cells, numbers


def _centres_and_size(boxes: Floats) -> tuple[Floats, float]:
    """Return the centre of each box, and the median diagonal."""
    low, high = boxes[:, :2], boxes[:, 2:]
    diagonals = np.hypot(*(high - low).T)
    known = diagonals[np.isfinite(diagonals)]
    return (low + high) / 2, float(np.median(known)) if len(known) else 0.0


def _quantiles(points: Floats, weights: Floats, levels: Floats) -> Floats:
    if not len(points):
        return points
    order = np.argsort(points)
    reached = np.cumsum(weights[order])
    chosen: Floats = points[order[np.searchsorted(reached, levels * reached[-1])]]
    return chosen


def _pack(numbers: Floats) -> bytes:
    if np.isnan(numbers).all():
        return b""
    largest = np.finfo(np.float32).max
    return np.clip(numbers, -largest, largest).astype("<f4").tobytes()
