"""Convert a text file to UTF-8 from whatever encoding it was saved in."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ridescore_core import DataError
from table_io.encoding import encoding_of, marked_encoding
from table_io.readers.context import ReadContext, settings
from table_io.scratch import Scratch

_CHUNK = 1 << 20
_SAMPLE_BYTES = 1 << 20
"""The encoding is detected from this many bytes of the chunks that are not ASCII."""
_WORDS_SHOWN, _WORD_LENGTH = 5, 20
# Some exports pad a value with NULs. These are what a crash leaves, or UTF-16, or no text at all.
_NOT_PADDING = re.compile(rb"\n\0|\0{512}|\0[^\0]\0[^\0]\0")
_LONE_RETURN = re.compile(rb"\r[^\n]")
_END_OF_FILE = "\x1a"
"""DOS programs end a file with this character."""


def as_utf8(path: Path, context: ReadContext, scratch: Scratch) -> Path:
    """Return the file itself if it is clean UTF-8, or else a copy in UTF-8 with line feeds."""
    encoding = marked_encoding(next(file_chunks(path), b"")) or context.format.encoding
    is_wide = bool(encoding) and "\0" in "a".encode(encoding or "").decode("latin-1")
    sample, has_old_ends, position = bytearray(), False, 0
    for chunk in file_chunks(path):
        if not is_wide and b"\0" in chunk and (nuls := _NOT_PADDING.search(chunk)):
            line = line_at(path, position + nuls.end())
            raise DataError(
                f"it is damaged, or in no known format: line {line} holds NUL bytes, "
                f"as text does only in an encoding such as {settings(encoding='utf-16-le')}"
            )
        position += len(chunk)
        has_old_ends |= b"\r" in chunk and bool(_LONE_RETURN.search(chunk))
        has_old_ends |= chunk.endswith(_END_OF_FILE.encode())
        if len(sample) < _SAMPLE_BYTES and not chunk.isascii():
            sample += chunk
    encoding = codecs.lookup(encoding or encoding_of(bytes(sample))).name
    is_utf8 = encoding.startswith("utf-8")
    if not (is_utf8 or context.format.encoding):
        context.assume(f"the encoding is {encoding}{_sample_words(sample, encoding)}")
    is_valid = (is_utf8 and not sample) or _decodes(path, encoding, context)
    if is_utf8 and is_valid and not has_old_ends:
        return path
    with (
        path.open(encoding=encoding, errors="replace") as text,
        (copy := scratch.path("utf-8")).open("w", encoding="utf-8", errors="replace") as file,
    ):
        parts = iter(partial(text.read, _CHUNK), "")
        file.writelines(part.removesuffix(_END_OF_FILE) for part in parts)
    return copy


def _sample_words(sample: bytearray, encoding: str) -> str:
    """Return a few decoded words by which a person can tell whether the encoding is right."""
    words = dict.fromkeys(re.findall(r"[\w\x80-\U0010ffff]+", sample.decode(encoding, "ignore")))
    shown = [repr(word[:_WORD_LENGTH]) for word in words if not word.isascii()][:_WORDS_SHOWN]
    return f", which gives {', '.join(shown)}" if shown else ""


def _decodes(path: Path, encoding: str, context: ReadContext) -> bool:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in file_chunks(path):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        context.doubt(
            f"line {line} is not text in {encoding.removesuffix('-sig')}; correct it, or give "
            f"the file's own encoding, as in {settings(encoding='cp1250')}"
        )
        return False
    return True


def line_at(path: Path, position: int) -> int:
    """Return the number of the line that contains this byte."""
    line = 1
    for chunk in file_chunks(path):
        line += chunk.count(b"\n", 0, position)
        if (position := position - len(chunk)) <= 0:
            break
    return line


def file_chunks(path: Path) -> Iterator[bytes]:
    """Yield the file in chunks that end at line ends, so that no character is cut in two."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk + file.readline(_CHUNK)
