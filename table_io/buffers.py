"""Convert between Arrow and NumPy arrays without copying.

pyarrow's own conversions first wait for pandas to load, which takes as long as a large check.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def bytes_and_offsets(values: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Return the bytes of a text or binary array, and the offsets of its values."""
    values = values.cast(pa.large_binary())
    _, offsets, data = values.buffers()
    if not len(values):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    ends = np.frombuffer(offsets, np.int64, len(values) + 1, 8 * values.offset)
    return np.frombuffer(data or b"", np.uint8), ends


def from_numpy(numbers: NDArray[Any]) -> pa.Array:
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])
