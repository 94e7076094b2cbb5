"""A text file as UTF-8, whatever encoding it was saved in."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from table_io.encoding import encoding_of, marked_encoding
from table_io.errors import DataError
from table_io.readers.request import Request, settings
from table_io.readers.scratch import Scratch

_CHUNK = 1 << 20
_SAMPLE_BYTES = 200_000
"""Of the lines that are not ASCII, wherever in the file they are."""
_LONE_RETURN = re.compile(rb"\r[^\n]")


def as_utf8(path: Path, request: Request, scratch: Scratch) -> Path:
    """The file itself where it will do, or else a copy in UTF-8 whose lines end in line feeds."""
    marked = marked_encoding(next(_chunks(path), b""))
    sample, has_nuls, has_lone_returns = bytearray(), False, False
    for chunk in _chunks(path):
        if has_nuls := b"\0" in chunk:
            break
        has_lone_returns |= b"\r" in chunk and bool(_LONE_RETURN.search(chunk))
        if len(sample) < _SAMPLE_BYTES and not chunk.isascii():
            sample += b"\n".join(line for line in chunk.splitlines() if not line.isascii()) + b"\n"
    encoding = marked or request.format.encoding or encoding_of(bytes(sample[:_SAMPLE_BYTES]))
    encoding = codecs.lookup(encoding).name
    is_utf8 = encoding.startswith("utf-8")
    if not (is_utf8 or request.format.encoding):
        request.assume(f"the encoding is {encoding}")
    if has_nuls and not encoding.startswith(("utf-16", "utf-32")):
        raise DataError(
            f"it is damaged, or in no known format: line {_line_of_nul(path)} holds NUL bytes, "
            f"as text does only in an encoding such as {settings(encoding='utf-16-le')}"
        )
    if sample or not is_utf8:
        _check_decoding(path, encoding, request)
    if is_utf8 and not (has_lone_returns or request.unsure):
        return path
    with (
        path.open(encoding=encoding, errors="replace") as text,
        (copy := scratch.path("utf-8")).open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(iter(partial(text.read, _CHUNK), ""))
    return copy


def _check_decoding(path: Path, encoding: str, request: Request) -> None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for chunk in _chunks(path):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        request.doubt(
            f"line {line} is not text in {encoding.removesuffix('-sig')}; correct it, or give "
            f"the file's own encoding, as in {settings(encoding='cp1250')}"
        )


def _line_of_nul(path: Path) -> int:
    line = 1
    for chunk in _chunks(path):
        before, found, _ = chunk.partition(b"\0")
        line += before.count(b"\n")
        if found:
            break
    return line


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _CHUNK), b"")
