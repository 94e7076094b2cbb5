"""A table as a format without exact types holds it, before its columns are given theirs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# These stand for a missing number, date or truth value. Among other text they are text.
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]

Stream = Callable[[], Iterator[pa.RecordBatch]]
"""Starts from the first row each time that it is called."""


@dataclass(frozen=True)
class Cells:
    schema: pa.Schema
    batches: Stream
    geometry: Mapping[str, str | None] = field(default_factory=dict)
    delimiter: str = ","
    text_only: bool = True
    """False where the format has numbers and truth values of its own, so that text is neither."""
    unnamed: frozenset[str] = frozenset()
    """The columns that the header does not name. They are left out if they hold nothing."""
    zeros_for_show: bool = False
    """A sheet's number format padded some numbers, so that `007` can be declared a number."""

    @classmethod
    def of(cls, columns: Mapping[str, pa.ChunkedArray], geometry: Mapping[str, str | None]) -> Self:
        """Columns in memory, some of which came with types."""
        data = pa.table(columns).combine_chunks()
        return cls(data.schema, lambda: iter(data.to_batches()), geometry, text_only=False)

    def column(self, name: str) -> Iterator[pa.Array]:
        return (batch[name] for batch in self.batches())


def text_schema(names: Sequence[str]) -> pa.Schema:
    return pa.schema(pa.field(name, pa.string()) for name in names)


def text_bytes(text: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each value starts, and the last ends, in the bytes of them all. Nothing is copied."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return bounds, np.frombuffer(data or b"", np.uint8, bounds[-1])
