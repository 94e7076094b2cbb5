"""The rows of a CSV file, in whatever encoding and with whatever delimiter it was saved."""

import csv
import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer

from ridescore_assets.errors import DataError

# In order of preference. Left to choose freely, the library misreads a file with few accents.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_BINARY = re.compile("[\0-\x08]")
_ANOTHER_SCRIPT = re.compile("[^\0-\x7f]{5}")
_DELIMITERS = ",;\t|"
_SAMPLE_LINES = 40
_SAMPLE_CHARACTERS = 20_000
_MAX_CELL_CHARACTERS = 50_000_000


def delimited_rows(path: Path) -> tuple[Iterator[list[str]], str]:
    """The file's rows, read as they are asked for, and its delimiter."""
    encoding = _encoding(path)
    with path.open(encoding=encoding) as file:
        lines = (line for line in file if line.strip() and not line.startswith("# "))
        delimiter = _delimiter(list(islice(lines, _SAMPLE_LINES)))
    return _rows(path, encoding, delimiter), delimiter


def _encoding(path: Path) -> str:
    matches = charset_normalizer.from_path(
        path, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    sample = str(match)[:_SAMPLE_CHARACTERS]
    if (
        match is None
        or len(_BINARY.findall(sample)) > 2 + len(sample) / 50
        or (match.encoding == "cp1252" and _ANOTHER_SCRIPT.search(sample))
    ):
        raise DataError("it is not a known format, nor text in UTF-8, UTF-16 or Windows-1252")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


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
