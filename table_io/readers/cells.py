"""`Cells`, the rows of a format without exact types, before any type is inferred."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# These stand for a missing number, date or truth value. Among other text they are text.
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]

Stream = Callable[[], Iterator[pa.RecordBatch]]
"""Yields the rows from the start each time that it is called."""


@dataclass(frozen=True)
class Cells:
    schema: pa.Schema
    batches: Stream
    geometry: Mapping[str, str | None] = field(default_factory=dict)
    delimiter: str = ","
    """Hints at the decimal mark. It holds several characters where a folder's parts differ."""
    text_only: bool = True
    """False if the format has its own numbers and booleans, so that text is never read as one."""
    unnamed: frozenset[str] = frozenset()
    """The columns that the header does not name. They are left out if they hold nothing."""
    has_padded_numbers: bool = False
    """Whether a sheet's number format padded numbers, so that `007` may be declared a number."""

    @classmethod
    def of(cls, columns: Mapping[str, pa.ChunkedArray], geometry: Mapping[str, str | None]) -> Self:
        """Wrap columns that are in memory, some of which already have types."""
        data = pa.table(columns).combine_chunks()
        return cls(data.schema, lambda: iter(data.to_batches()), geometry, "", text_only=False)

    def column(self, name: str) -> Iterator[pa.Array]:
        return (batch[name] for batch in self.batches())


def text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema(pa.field(name, pa.string()) for name in names)


def text_bytes(text: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return the offsets and the bytes of a string array, without copying."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return bounds, np.frombuffer(data or b"", np.uint8, bounds[-1])
