"""64-bit hashes of Arrow values, for finding repeated keys and for profiling.

They are plain arithmetic on little-endian words, so that no process, machine or library release
can change them under a stored snapshot. They are not cryptographic.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from table_io.arrow_types import decimal_text
from table_io.buffers import bytes_and_offsets

Hashes = NDArray[np.uint64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * n) - 1 for n in (8, 1, 2, 3, 4, 5, 6, 7)], np.uint64)
_DIGITS_IN_A_FLOAT = 15
_LONGEST_IDENTIFIER = 128
"""Texts that all have one length, up to this many bytes, take a faster path to the same hash."""


def mix(words: Hashes) -> Hashes:
    """Apply SplitMix64's step, so that each bit of a word affects every bit of its hash."""
    words = words + _GOLDEN
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def hash_values(values: pa.Array) -> Hashes:
    """Return a hash for each number, timestamp or large string. None may be null."""
    if pa.types.is_large_string(values.type) or pa.types.is_large_binary(values.type):
        return _hash_bytes(values)
    if pa.types.is_decimal(values.type):  # as its float, unless a float would lose digits
        text = decimal_text(values)
        digits = pc.binary_length(pc.replace_substring_regex(text, r"^[-0.]+|\.|0+$", ""))
        as_float = hash_values(values.cast(pa.float64(), safe=False))
        return np.where(digits.to_numpy() > _DIGITS_IN_A_FLOAT, _hash_bytes(text), as_float)
    if pa.types.is_time(values.type):
        values = values.cast(pa.time64("ns")).view(pa.int64())
    if pa.types.is_timestamp(values.type):
        values = values.view(pa.int64())
    numbers = values.to_numpy()
    floats = numbers.astype(np.float64) + 0.0  # So that 25 is 25.0, and -0.0 is 0.0.
    words = floats.view(np.uint64)
    if numbers.dtype.kind in "iu":
        words = np.where(np.abs(floats) < 2**53, words, numbers.astype(np.uint64))
    return mix(words)


def hash_texts(texts: list[str]) -> Hashes:
    return _hash_bytes(pa.array(texts, pa.large_string()))


def shorten(hashes: Hashes) -> Hashes:
    """Return the top 32 bits, which snapshots store. The hashes keep their order."""
    return hashes >> np.uint64(32)


def _hash_bytes(values: pa.Array) -> Hashes:
    """Mix every 8-byte word with its place in its value, and add up each value's words."""
    if not len(values):
        return np.empty(0, np.uint64)
    data, offsets = bytes_and_offsets(values)
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(8, np.uint8)])
    lengths = np.diff(offsets)
    length = int(lengths[0])
    if 0 < length <= _LONGEST_IDENTIFIER and (lengths == length).all():
        total = np.zeros(len(values), np.uint64)
        for place, start in enumerate(range(0, length, 8)):
            word = np.ndarray(len(values), "<u8", padded, start, length)
            mask = _LOW_BYTES[min(length - start, 8) % 8]
            total += mix((word & mask) + np.uint64(place * int(_GOLDEN) % 2**64))
        return mix(total + np.uint64(length))

    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    counts = np.maximum((lengths + 7) // 8, 1)
    ends = np.cumsum(counts)
    firsts = ends - counts
    places = np.arange(ends[-1]) - np.repeat(firsts, counts)
    words = word_at[np.repeat(offsets[:-1] - offsets[0], counts) + 8 * places]
    words[ends - 1] &= np.where(lengths > 0, _LOW_BYTES[lengths % 8], np.uint64(0))
    words += places.view(np.uint64) * _GOLDEN
    return mix(np.add.reduceat(mix(words), firsts) + lengths.view(np.uint64))
