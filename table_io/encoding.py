"""The encoding in which a person saved a text file."""

import math

from charset_normalizer import from_bytes

# In order of preference. Left to choose freely, the library misreads a file with few accents.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def encoding_of(raw: bytes) -> str | None:
    """The codec that reads the bytes, and writes back a byte order mark if they had one."""
    found = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not found:
        return None
    match = min(found, key=lambda match: _ENCODINGS.index(match.encoding))
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding
