"""`SchemaSnapshot`, a profile of bounded size by which a table is diffed once its data is gone."""

from functools import cached_property
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from table_io import Hashes

FORMAT = 1
"""Increase this whenever a stored field changes its meaning, as with any change to a hash."""

_SERIAL_SPAN = 1.1
"""Row numbers span this many times their count, as a few rows get deleted."""

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]


class Provenance(msgspec.Struct, frozen=True):
    """The versions of our code that made a snapshot, and how it read the file. None is unknown.

    Data that no stage has touched still needs a known `normalization_version`, such as `raw`.
    """

    parser_version: str | None = None
    normalization_version: str | None = None
    layout_profile: str | None = None
    header_quality: str | None = None
    is_truncated: bool | None = None
    unsure: tuple[str, ...] = ()
    """The guesses that the reader had to make. No gate looks at them."""


class ColumnProfile(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """The profile of one column. Its packed little-endian arrays are read through properties."""

    name: str
    type: str
    filled: int
    """The number of rows that hold a value."""
    distinct: int
    """The number of distinct values: exact if `is_complete`, and otherwise an estimate."""
    forms: dict[str, float]
    """How the values are written, and the share of each: `number`, `date YYYY-NN`, `Point`."""
    packed_values: bytes
    packed_counts: bytes
    packed_cells: bytes
    packed_numbers: bytes = b""
    packed_quantiles: bytes = b""
    step: float = 0.0
    """What the numbers are rounded to: 1 for whole numbers, 0 where no rounding shows."""
    day_first: bool | None = None
    labels: dict[str, int] = {}
    """The only text kept in the clear: a category column's labels, each with its hash."""
    crs: str | None = None
    packed_places: bytes = b""
    shape_size: float = 0.0
    """The diagonal of the box around a typical sampled shape."""
    declared: str | None = None
    """A database's own name for the type, such as `numeric(18,6)`."""
    is_prose: bool = False
    """Whether most values are words without digits, which no id, code or stamp is."""
    packed_traits: bytes = b""
    zoned: bool | None = None
    """Whether a timestamp has a time zone. Early snapshots kept neither this nor the traits."""

    @cached_property
    def value_counts(self) -> dict[int, int]:
        """The smallest hashes of the column's values, each with its number of rows."""
        hashes = np.frombuffer(self.packed_values, "<u4").tolist()
        return dict(zip(hashes, np.frombuffer(self.packed_counts, "<u4").tolist(), strict=True))

    @property
    def is_complete(self) -> bool:
        """Whether `value_counts` holds every value of the column."""
        return len(self.packed_values) // 4 == self.distinct

    @property
    def is_serial(self) -> bool:
        """Whether the values look like row numbers: all different, and nearly consecutive."""
        dense = len(self.quantiles) > 0 and np.ptp(self.quantiles) < _SERIAL_SPAN * self.filled
        return bool(dense and self.step == 1 and self.distinct == self.filled)

    @property
    def cells(self) -> Hashes:
        """For each sampled row, the hash of its value in lower case; 0 for a null."""
        return np.frombuffer(self.packed_cells, "<u4").astype(np.uint64)

    @property
    def numbers(self) -> Floats:
        """For each sampled row, its number (a date's month) or NaN. Empty where none are kept."""
        return np.frombuffer(self.packed_numbers, "<f4").astype(np.float64)

    @property
    def traits(self) -> NDArray[np.uint16]:
        """What `traits_of` keeps of each sampled text, or of the first sampled dates."""
        return np.frombuffer(self.packed_traits, "<u2")

    @property
    def centres(self) -> Floats:
        """For each sampled row, the x and y of its shape's centre. Early snapshots kept none."""
        return np.frombuffer(self.packed_places, "<f4").astype(np.float64).reshape(-1, 2)

    @property
    def quantiles(self) -> Floats:
        """Evenly spaced quantiles of the numbers, without zeros, which no new unit moves."""
        return np.frombuffer(self.packed_quantiles, "<f4").astype(np.float64)

    @property
    def inner_quantiles(self) -> Floats:
        """The quantiles from 10% to 90%, which outliers do not affect."""
        return self.quantiles[2:-2]

    @property
    def form(self) -> str:
        """How most values are written; empty for a column with no values."""
        return max(self.forms, key=self.forms.__getitem__, default="")


class Counts(msgspec.Struct, frozen=True):
    """A table's number of rows, and the number of non-null values in each column."""

    rows: int
    filled: dict[str, int]


class SchemaSnapshot(msgspec.Struct, frozen=True):
    rows: int
    columns: tuple[ColumnProfile, ...]
    key: tuple[str, ...]
    """The columns, declared or inferred, whose hash chose most of the sampled rows."""
    exact_types: bool
    digest: str
    """A hash of the names, types and values, whatever the order of rows and columns."""
    row_hashes: tuple[str, ...]
    """The smallest hashes of whole rows. Tables that `have_same_rows` share at least one."""
    provenance: Provenance
    format: int = FORMAT
    distinct_rows: tuple[int, ...] = ()
    """Estimated distinct rows, with and without id columns. Early snapshots kept neither."""

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return msgspec.json.decode(text, type=cls)

    @property
    def counts(self) -> Counts:
        return Counts(self.rows, {column.name: column.filled for column in self.columns})

    @property
    def by_name(self) -> dict[str, ColumnProfile]:
        return {column.name: column for column in self.columns}
