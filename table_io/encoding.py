"""Detect the encoding of a text file."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_MARKS = {
    codecs.BOM_UTF8: "utf_8_sig",
    codecs.BOM_UTF32_LE: "utf_32",
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
_WORD = re.compile(rb"[@-\xff][0-9@-\xff]*")
_READINGS_SHOWN, _WORDS_SHOWN, _WORD_LENGTH, _LETTERS_SHOWN = 5, 4, 20, 8


@dataclass(frozen=True)
class EncodingGuess:
    """Text that is not UTF-8 and states no encoding. As a string, it asks a person for one."""

    line: int
    """The first line that is not UTF-8."""
    encoding: str
    """The encoding that it was read in."""
    sample: bytes = field(repr=False)
    is_private: bool = False
    """Whether the file has a private column, so that none of its words may be shown."""
    file: str = "the file"

    def __str__(self) -> str:
        return (
            f"line {self.line} of {self.file} is not UTF-8, so its encoding is a guess; correct "
            "that line, or set `encoding` under `format` to the right one"
        ) + ("" if self.is_private else f": {self.readings()}")

    def words(self, encoding: str) -> str:
        """Return a few decoded words, or else letters, that show whether an encoding is right."""
        text = self.sample.decode(encoding, "replace")
        if self.is_private:  # They are sorted, so that they spell nothing.
            letters = sorted({*re.findall("[^\0-\x7f]", text)})
            return ", ".join(map(repr, letters[:_LETTERS_SHOWN]))
        shown, seen = list[str](), set(map(chr, range(128)))
        for word in dict.fromkeys(re.findall(r"[\w\x80-\U0010ffff]+", text)):
            if len(shown) < _WORDS_SHOWN and not seen.issuperset(word):
                seen.update(word)
                shown.append(repr(word[:_WORD_LENGTH]))
        return ", ".join(shown)

    def readings(self) -> str:
        """Return the likeliest few encodings that read differently, each with its words."""
        import chardet

        era, words = chardet.EncodingEra, _words(self.sample)
        found = chardet.detect_all(
            words,
            ignore_threshold=True,
            encoding_era=era.MODERN_WEB | era.LEGACY_ISO | era.LEGACY_MAC | era.DOS,
            max_bytes=len(words),
            prefer_superset=True,
            compat_names=False,
        )
        readings: dict[str, str] = {}
        # Where most accents are sound UTF-8, the rest are likelier to be stray bytes.
        text = self.sample.decode(errors="replace")
        is_damaged = len(re.findall("[^\0-\x7f]", text)) >= 2 * text.count("\ufffd")
        names = ["utf-8" * is_damaged, self.encoding, *(each["encoding"] for each in found)]
        for name in filter(None, names):
            if len(readings) < _READINGS_SHOWN:
                readings.setdefault(self.words(name), name.replace("mac-", "mac_"))
        return "; ".join(f"{name} gives {shown}" for shown, name in readings.items())


def marked_encoding(raw: bytes) -> str | None:
    """Return the codec that a byte order mark declares. Writing with it restores the mark."""
    return next((codec for mark, codec in _MARKS.items() if raw.startswith(mark)), None)


def encoding_of(raw: bytes, among: Iterable[str] | None = None) -> str:
    """Return the likeliest codec. Only the words go to chardet, whose models are of prose."""
    if raw.isascii():
        return "utf-8"

    import chardet  # only now, since it takes longer to load than a description takes to check

    words = _words(raw)
    found = chardet.detect(
        words,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        include_encodings=among,
        max_bytes=len(words),
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def _words(raw: bytes) -> bytes:
    return b" ".join([b"", *_WORD.findall(raw), b""])
