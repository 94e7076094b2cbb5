"""The rows of a CSV file, in whatever encoding and with whatever delimiter it was saved."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

from ridescore_assets.errors import DataError

# Among every encoding that exists, a few accented letters are as often as not read wrongly.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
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
    match = charset_normalizer.from_path(
        path, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None or len(re.findall("[\x01-\x08]", str(match)[:_SAMPLE_CHARACTERS])) > 2:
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
    with path.open(encoding=encoding) as file:
        # Strict, because a quote that is never closed would swallow the rows below it.
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        last_whole_line = 0
        try:
            for row in reader:
                last_whole_line = reader.line_num
                yield row
        except csv.Error as error:
            raise DataError(
                f"line {last_whole_line + 1} has a quote that does not close its field ({error})"
            ) from None
