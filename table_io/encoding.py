"""The encoding in which a person saved a text file."""

import codecs
import re

_MARKS = {
    codecs.BOM_UTF8: "utf_8_sig",
    codecs.BOM_UTF32_LE: "utf_32",
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
# The ASCII around these words says nothing of their encoding, and in bulk it drowns them.
_WORD = re.compile(rb"(?<![@-\xff])[@-\x7f]*+[\x80-\xff][@-\xff]*")
_USUAL = "cp1252"
# chardet scores one language at a time. On a few words, or on names from several countries, it
# gives a fifth of Western texts to another code page, but seldom by more than this.
_USUAL_FACTOR, _USUAL_LEAD = 2, 0.012


def marked_encoding(raw: bytes) -> str | None:
    """The codec that a byte order mark declares, and that writes the mark back."""
    return next((codec for mark, codec in _MARKS.items() if raw.startswith(mark)), None)


def encoding_of(raw: bytes) -> str:
    """The likeliest codec. Text that is UTF-8 but for a stray byte is UTF-8, and damaged."""
    if marked := marked_encoding(raw):
        return marked
    words = dict.fromkeys(_WORD.findall(raw))
    not_utf8 = sum("\ufffd" in word.decode(errors="replace") for word in words)
    if not not_utf8 or 2 * not_utf8 < len(words):
        return "utf_8"
    if len({byte for word in words for byte in word if byte > 127}) == 1:
        return _USUAL  # One letter shows no language.

    import chardet

    found = chardet.detect_all(
        b" ".join([*words, b""]),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    usual = max((each["confidence"] for each in found if each["encoding"] == _USUAL), default=0)
    is_clear = found[0]["confidence"] > usual * _USUAL_FACTOR + _USUAL_LEAD
    return (is_clear and found[0]["encoding"]) or _USUAL
