"""The rows of a CSV file, in whatever encoding and with whatever delimiter it was saved."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from table_io.encoding import encoding_of
from table_io.errors import DataError

_NOT_TEXT = (
    "it is not a known format, nor text in UTF-8, UTF-16 or Windows-1252; "
    "save it as Parquet, GeoJSON, GeoPackage, xlsx, or CSV in UTF-8"
)
_BINARY = re.compile("[\0-\x08]")
# What Windows-1252 makes of another script, or of UTF-8 that has a stray byte.
_GARBLED = re.compile("[^\0-\x7f]{5}|^ï»¿")
_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 20_000
_MAX_CELL_CHARACTERS = 50_000_000


def delimited_rows(path: Path) -> tuple[Iterator[list[str]], str]:
    """The file's rows, read as they are asked for, and its delimiter."""
    if (encoding := encoding_of(path.read_bytes())) is None:
        raise DataError(_NOT_TEXT)
    with path.open(encoding=encoding) as file:
        lines = (line for line in file if line.strip() and not line.startswith("# "))
        sample = list(islice(lines, _SAMPLE_LINES))
    text = "".join(sample)[:_SAMPLE_CHARACTERS]
    is_binary = len(_BINARY.findall(text)) > 2 + len(text) / 50
    if is_binary or (encoding == "cp1252" and _GARBLED.search(text)):
        raise DataError(_NOT_TEXT)
    delimiter = _delimiter(sample)
    return _rows(path, encoding, delimiter), delimiter


def _delimiter(lines: list[str]) -> str:
    frequent = [d for d in _DELIMITERS if 3 * sum(d in line for line in lines) >= len(lines)]
    if len(frequent) < 2:
        return frequent[0] if frequent else ","

    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(delimiter, '"', "") for delimiter in frequent]
    sample = "".join(lines)[:_SAMPLE_CHARACTERS]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _rows(path: Path, encoding: str, delimiter: str) -> Iterator[list[str]]:
    csv.field_size_limit(_MAX_CELL_CHARACTERS)
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    with path.open(encoding=encoding) as file:
        line = ""
        # Strict, because a quote that is never closed would swallow the rows below it.
        reader = parse(((line := each) for each in file), strict=True)
        while True:
            number = reader.line_num + 1
            try:
                yield next(reader)
            except StopIteration:
                return
            except csv.Error:
                if reader.line_num > number or line.count('"') % 2:
                    raise DataError(f"line {number} opens a quote that is not closed") from None
                yield next(parse([line]))  # quotes inside a value, such as "Bo" Diddley
