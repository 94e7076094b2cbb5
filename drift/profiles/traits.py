"""Reduce a text or a date to two bytes that show how it was damaged, and not what it says."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Traits = NDArray[np.uint16]

WEEK = 7 * 24 * 60
"""A date's trait is its minute of the week."""
UNKNOWN = 0xFFFF
"""The trait of a date for which none was kept."""
LENGTH = 0x0FFF
"""A text's trait is its length, in these bits, and the flags below."""
GARBLED, QUESTION_MARK, NOT_ASCII, ZERO_PADDED = 0x1000, 0x2000, 0x4000, 0x8000

_TRAILING_BYTE = r"[\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"  # noqa: RUF001
_PATTERNS = {
    # UTF-8 that was read as Windows-1252, Mac Roman or code page 437, or characters that were lost.
    GARBLED: rf"[Â-ÅÎ-ÑØÙ]{_TRAILING_BYTE}|[à-ð]{_TRAILING_BYTE}{{2}}|[√├][^\x00-\x7f]"
    r"|\x{fffd}|\?\?|^\?",
    QUESTION_MARK: r"\?",
    NOT_ASCII: r"[^\x00-\x7f]",
    ZERO_PADDED: r"^0\w",
}


def traits_of(values: pa.Array) -> Traits:
    """Return each value's trait, or 0 for a null. Types other than text and timestamp have none."""
    if pa.types.is_timestamp(values.type):
        micros = values.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).fill_null(0)
        minutes: Traits = (micros.to_numpy() // 60_000_000 % WEEK).astype(np.uint16)
        return minutes
    if not pa.types.is_large_string(values.type):
        return np.empty(0, np.uint16)
    texts = values.fill_null("")
    traits: Traits = np.minimum(pc.utf8_length(texts).to_numpy(), LENGTH).astype(np.uint16)
    for flag, pattern in _PATTERNS.items():
        traits[pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)] |= flag
    return traits
