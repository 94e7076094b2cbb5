"""Read both versions of a column alike, as numbers, dates, shapes or text, whatever their types."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from drift.damage.rows import Cells, Points, ValueKind
from drift.profiles.chunks import as_floats, is_number
from drift.profiles.estimates import day_comes_first, parse_number
from drift.profiles.row_sample import boxes_of
from drift.profiles.traits import ZERO_PADDED, Traits, traits_of
from drift.profiles.value_formats import form_of, is_date
from drift.snapshot import Floats
from table_io import Hashes, hash_values

_LONGEST_KEPT = 60
_PLACEHOLDERS = pa.array(["", "-", "--", "n/a", "na", "nan", "nat", "none", "null", "#n/a"])
"""Texts that stand for a null."""
_PLAIN_NUMBER = r"^-?\d{1,15}(\.\d+)?$"
_TEXTS_TRIED = 50
_MICROSECONDS_A_DAY = 86_400e6


class StoredColumn(NamedTuple):
    """What a sample keeps of a column, in a bounded number of bytes for each row."""

    values: pa.Array
    """Numbers, timestamps, or the start of each text. Shapes and bytes are left out."""
    hashes: Hashes
    traits: Traits
    boxes: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        values, *others = zip(*parts, strict=True)
        return cls(pa.concat_arrays(values), *map(np.concatenate, others))

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_large_string(self.values.type))

    @property
    def centres(self) -> Points:
        x, y = (self.boxes[:, :2] + self.boxes[:, 2:]).T / 2
        centres: Points = x + 1j * y
        return centres


class ColumnVersions(NamedTuple):
    """A column's old and new cells, before the rows are paired."""

    kind: ValueKind
    old: Cells
    new: Cells
    values: Sequence[pa.Array]


def hashes_of(values: pa.Array) -> Hashes:
    """Return each value's hash, or 0 for a null."""
    if not values.null_count:
        return hash_values(values)
    hashes = np.zeros(len(values), np.uint64)
    hashes[values.is_valid().to_numpy(zero_copy_only=False)] = hash_values(values.drop_null())
    return hashes


def stored_column(values: pa.Array, is_shape: bool) -> StoredColumn:
    boxes = boxes_of(values) if is_shape else np.empty((0, 4))
    if not pa.types.is_large_string(values.type):
        kept = pa.nulls(len(values)) if pa.types.is_large_binary(values.type) else values
        return StoredColumn(kept, hashes_of(values), traits_of(values), boxes)
    encoded = values.dictionary_encode("encode")
    texts, codes = encoded.dictionary, encoded.indices.to_numpy()
    is_blank = pc.is_in(pc.ascii_lower(pc.ascii_trim_whitespace(texts)), _PLACEHOLDERS)
    texts = pc.if_else(is_blank, pa.scalar(None, texts.type), texts)
    starts = pc.utf8_slice_codeunits(texts, 0, _LONGEST_KEPT).take(codes)
    return StoredColumn(starts, hashes_of(texts)[codes], traits_of(texts)[codes], boxes)


def read_alike(old: StoredColumn, new: StoredColumn) -> ColumnVersions:
    """Return how the column is compared, and its cells. Text is read as what it spells."""
    kind = _kind(old)
    if kind == "text" and not new.is_text:
        kind = _kind(new)
    day_first = kind == "date" and day_comes_first(
        [*some_texts(old.values), *some_texts(new.values)]
    )

    def cells(column: StoredColumn, other: StoredColumn) -> Cells:
        values, hashes, traits = column.values, column.hashes, column.traits
        if column.is_text and kind in ("number", "date"):
            values = _as_dates(values, bool(day_first)) if kind == "date" else _as_numbers(values)
            # A retyped value is the same value, unless it is a code that had leading zeros.
            is_code = ((traits & ZERO_PADDED > 0) | other.is_text) & (kind == "number")
            parsed = hashes_of(values)
            hashes = np.where((parsed == 0) | is_code, hashes, parsed)
            traits = traits_of(values) if kind == "date" else traits
        elif other.is_text and is_number(values.type):
            traits = traits_of(values.cast(pa.large_string()))
        numbers = np.full(len(values), np.nan)
        if kind == "date" and pa.types.is_timestamp(values.type):
            numbers = _floats(values.cast(pa.int64())) / _MICROSECONDS_A_DAY
        elif kind == "number" and is_number(values.type):
            numbers = _floats(values)
        return Cells(hashes, np.where(np.isinf(numbers), np.nan, numbers), traits, column.centres)

    return ColumnVersions(kind, cells(old, new), cells(new, old), (old.values, new.values))


def _kind(column: StoredColumn) -> ValueKind:
    if len(column.boxes):
        return "shape"
    texts = some_texts(column.values)
    dates = [text for text in texts if is_date(form_of(text))]
    is_dated = dates and len(_as_dates(pa.array(dates), False).drop_null()) > len(texts) / 2
    if is_dated or pa.types.is_timestamp(column.values.type):
        return "date"
    numbers = np.isfinite([parse_number(text) for text in texts]).sum()
    return "number" if is_number(column.values.type) or numbers > len(texts) / 2 else "text"


def some_texts(values: pa.Array) -> list[str]:
    """Return some different texts from all over the column, in lower case."""
    if not pa.types.is_large_string(values.type):
        return []
    texts = values.unique().drop_null()
    return [text.strip().lower() for text in texts[:: len(texts) // _TEXTS_TRIED + 1].to_pylist()]


def _as_numbers(texts: pa.Array) -> pa.Array:
    distinct = texts.unique().drop_null()
    is_plain = pc.match_substring_regex(distinct, _PLAIN_NUMBER)
    plain, rest = distinct.filter(is_plain), distinct.filter(pc.invert(is_plain))
    parsed = [parse_number(text.strip().lower()) for text in rest.to_pylist()]
    numbers = pa.array(np.append(as_floats(plain), parsed), from_pandas=True)
    return numbers.take(pc.index_in(texts, pa.concat_arrays([plain, rest])))


def _as_dates(texts: pa.Array, day_first: bool) -> pa.Array:
    import pandas as pd  # Slow to import, and few tables have dates as text.

    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(texts.to_pandas(), "coerce", day_first, utc=True, format="mixed")
    return pa.array(dates).cast(pa.timestamp("us"), safe=False)


def _floats(numbers: pa.Array) -> Floats:
    floats: Floats = numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return floats
