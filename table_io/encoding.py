"""Detect the encoding of a text file."""

import codecs
import re
from collections.abc import Iterable

_MARKS = {
    codecs.BOM_UTF8: "utf_8_sig",
    codecs.BOM_UTF32_LE: "utf_32",
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
_WORD = re.compile(rb"[@-\xff][0-9@-\xff]*")


def marked_encoding(raw: bytes) -> str | None:
    """Return the codec that a byte order mark declares. Writing with it restores the mark."""
    return next((codec for mark, codec in _MARKS.items() if raw.startswith(mark)), None)


def encoding_of(raw: bytes, among: Iterable[str] | None = None) -> str:
    """Return the likeliest codec. Only the words go to chardet, whose models are of prose."""
    if raw.isascii():
        return "utf-8"

    import chardet  # only now, since it takes longer to load than a description takes to check

    words = b" ".join([b"", *_WORD.findall(raw), b""])
    found = chardet.detect(
        words,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=among,
        max_bytes=len(words),
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"
