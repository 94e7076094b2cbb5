"""Convert a text file to UTF-8 from whatever encoding it was saved in."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ridescore_core import DataError
from table_io.encoding import EncodingGuess, encoding_of, marked_encoding
from table_io.readers.context import ReadContext, settings
from table_io.scratch import Scratch

_CHUNK = 1 << 20
_SAMPLE_BYTES = 1 << 20
"""The encoding is detected from this many bytes of the chunks that are not ASCII."""
# Some exports pad a value with NULs. These are what a crash leaves, or UTF-16, or no text at all.
_NOT_PADDING = re.compile(rb"\n\0|\0{512}|\0[^\0]\0[^\0]\0")
_LONE_RETURN = re.compile(rb"\r[^\n]")
_END_OF_FILE = "\x1a"
"""DOS programs end a file with this character."""


def as_utf8(path: Path, context: ReadContext, scratch: Scratch) -> Path:
    """Return the file itself if it is clean UTF-8, or else a copy in UTF-8 with line feeds."""
    encoding = marked_encoding(next(file_chunks(path), b"")) or context.format.stated_encoding
    is_wide = bool(encoding) and "\0" in "a".encode(encoding or "").decode("latin-1")
    sample, has_old_ends, position = bytearray(), False, 0
    for chunk in file_chunks(path):
        if not is_wide and b"\0" in chunk and (nuls := _NOT_PADDING.search(chunk)):
            line = line_at(path, position + nuls.end())
            wide = "utf-16-le" if chunk[0] else "utf-16-be"
            advice = f"; if it is UTF-16, say so with {settings(encoding=wide)}" * (line < 3)
            raise DataError(
                f"it is damaged, or in no known format: line {line} holds NUL bytes{advice}"
            )
        position += len(chunk)
        has_old_ends |= b"\r" in chunk and bool(_LONE_RETURN.search(chunk))
        has_old_ends |= chunk.endswith(_END_OF_FILE.encode())
        if len(sample) < _SAMPLE_BYTES and not chunk.isascii():
            sample += chunk
    is_stated, encoding = bool(encoding), codecs.lookup(encoding or "utf-8").name
    if sample and not (is_wide or encoding.startswith("utf-8") or _first_bad_line(path, "utf-8")):
        context.doubt(
            f"it is UTF-8, which `encoding: {context.format.encoding}` would garble; set "
            f"{settings(encoding='utf-8')}, and save any other parts as UTF-8 too"
        )
        encoding = "utf-8"
    bad_line = _first_bad_line(path, encoding) if sample or is_wide else 0
    if bad_line:
        likeliest = codecs.lookup(encoding_of(bytes(sample))).name
        guess = EncodingGuess(bad_line, likeliest, bytes(sample), bool(context.private))
        if not is_stated:
            encoding, bad_line = guess.encoding, _first_bad_line(path, guess.encoding)
            context.guesses.append(guess)
        if not (is_stated or encoding == "utf-8"):
            context.assume(f"the encoding is {encoding}, which gives {guess.words(encoding)}")
    if bad_line:
        context.doubt(
            f"line {bad_line} is not text in {encoding.removesuffix('-sig')}; correct it, or set "
            f"`encoding` under `format` to the file's own: {guess.readings()}"
        )
    if encoding.startswith("utf-8") and not (bad_line or has_old_ends):
        return path
    with (
        path.open(encoding=encoding, errors="replace") as text,
        (copy := scratch.path("utf-8")).open("w", encoding="utf-8", errors="replace") as file,
    ):
        parts = iter(partial(text.read, _CHUNK), "")
        file.writelines(part.removesuffix(_END_OF_FILE) for part in parts)
    return copy


def _first_bad_line(path: Path, encoding: str) -> int:
    """Return the number of the first line that is not text in this encoding, or 0."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in file_chunks(path):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        return line
    return 0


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
