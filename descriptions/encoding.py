"""The encoding in which a person saved a text file."""

import chardet

# Left to choose freely, the library takes a few Western accents for another code page.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
# It also takes a short file with a colour code for binary, of which NUL is the surer sign.
_WITHOUT_CONTROLS = bytes.maketrans(bytes(range(1, 32)), b"\t" * 31)


def encoding_of(raw: bytes) -> str | None:
    """The codec that reads the bytes and writes them back with their mark. None if binary."""
    return chardet.detect(
        raw.translate(_WITHOUT_CONTROLS),
        max_bytes=len(raw) + 1,  # the only accent may be in the last row
        include_encodings=_ENCODINGS,
        compat_names=False,
    )["encoding"]
