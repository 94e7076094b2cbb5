"""Give types to the columns of a format that has no exact ones: as declared, or else inferred."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from table_io.crs import LON_LAT
from table_io.errors import DataError
from table_io.readers import moments, numerals
from table_io.table import Fit, Table
from table_io.types import ColumnType

Declared = Mapping[str, ColumnType]

# These stand for a missing number, date or truth value. Among other text they are text.
MISSING = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]
_TRUE = ["true", "t", "yes", "y", "1"]
_FALSE = ["false", "f", "no", "n", "0"]
_TELLING_ROWS = 10_000
_NUMBER_LIKE = re.compile(r"[-+\u2212]?([\d.,][\d\s.,eE+-]*|inf|infinity)", re.IGNORECASE)


@dataclass(frozen=True)
class Spelling:
    """One file's columns, and how it writes its numbers and dates."""

    columns: Mapping[str, pa.ChunkedArray]
    delimiter: str = ","
    as_written: bool = False
    """Leave grouped thousands and local dates as text, so that a change to them shows."""
    text_only: bool = True
    """False where the format has numbers and truth values of its own, so that text is neither."""

    def plain_numerals(self, name: str, text: pa.ChunkedArray) -> pa.ChunkedArray:
        """The column's numbers, by the decimal mark that it or else its file shows."""
        mark = numerals.decimal_mark([text[:_TELLING_ROWS]])
        if mark is None and (doubtful := numerals.first_ambiguous(text)):
            mark = numerals.decimal_mark([text]) or self._mark_for(doubtful)
            if mark is None and not self.as_written and numerals.are_mostly_numbers(text):
                raise DataError(
                    f"{doubtful!r} in column {name!r} may hold a decimal mark or a thousands "
                    "separator; save the file with commas between fields and decimal points"
                )
            mark = mark or ("," if "," in doubtful else ".")
        return numerals.plain_numerals(text, mark or ".", not self.as_written)

    def _mark_for(self, doubtful: str) -> numerals.Mark | None:
        """The mark that the other columns show and the delimiter suggests, unless they disagree."""
        # Semicolons go with either mark, and so does a comma in a number among tabs.
        usual = self.delimiter == "," or (self.delimiter != ";" and "." in doubtful)
        if usual:
            return None if self._shown_mark == "," else "."
        return self._shown_mark

    @cached_property
    def _shown_mark(self) -> numerals.Mark | None:
        texts = [column for column in self.columns.values() if column.type == pa.string()]
        return numerals.decimal_mark(_present(text[:_TELLING_ROWS]) for text in texts)


def typed_table(
    spelling: Spelling,
    declared: Declared,
    geometry: Mapping[str, str | None] | None = None,
) -> Table:
    """Each column as declared where all its values fit; otherwise inferred."""
    geometry, from_wkt = dict(geometry or {}), set()
    columns, partial_fits = dict(spelling.columns), {}
    loose = [
        name
        for name, column in columns.items()
        if not (name in geometry or pa.types.is_nested(column.type) or column.type == pa.binary())
    ]
    with ThreadPoolExecutor(pa.cpu_count()) as workers:
        typed = workers.map(partial(_typed, spelling, declared), loose)
        for name, (values, partial_fit) in zip(loose, typed, strict=True):
            columns[name] = values
            if partial_fit:
                partial_fits[name] = partial_fit
            elif declared.get(name) == "geometry":
                geometry[name] = LON_LAT
                from_wkt.add(name)
    table = Table.of(pa.table(columns), geometry, exact_types=False)
    return replace(table, partial_fits=partial_fits, from_wkt=frozenset(from_wkt))


def _typed(spelling: Spelling, declared: Declared, name: str) -> tuple[pa.ChunkedArray, Fit | None]:
    """The column, and its fit to the declared type where some values keep it from that."""
    column = spelling.columns[name]
    fit = _fit(name, column, declared[name], spelling) if name in declared else None
    if fit and fit.misfits.null_count == len(column):
        return fit.values, None
    return _inferred(name, column, spelling) if column.type == pa.string() else column, fit


def _fit(name: str, column: pa.ChunkedArray, kind: ColumnType, spelling: Spelling) -> Fit:
    if column.type != pa.string():  # a value that came with a type fits if its text does
        column, spelling = column.cast(pa.string()), Spelling({})
    text = column if kind == "string" else _present(column)
    try:
        values = _read_as(name, text, kind, spelling)
    except moments.AmbiguousDates as error:
        raise DataError(
            f"{error.args[0]!r} in column {name!r} may have its day or its month first; "
            "write dates as 2024-01-31, or declare the column a string"
        ) from None
    return Fit(values, pc.if_else(values.is_null(), text, None))


def _read_as(
    name: str, text: pa.ChunkedArray, kind: ColumnType, spelling: Spelling
) -> pa.ChunkedArray:
    match kind:
        case "string":
            return text
        case "bool":
            position = pc.index_in(pc.ascii_lower(text), pa.array(_TRUE + _FALSE))
            return pc.less(position, len(_TRUE))
        case "date" | "timestamp":
            timestamps = moments.as_timestamps(text, any_layout=not spelling.as_written)
            return moments.as_dates(timestamps) if kind == "date" else timestamps
        case "geometry":
            import shapely

            shapes = shapely.from_wkt(text.to_pylist(), on_invalid="ignore")
            return pa.chunked_array([shapely.to_wkb(shapes)], pa.binary())
        case "float32" | "float64":  # 09.88 is a padded number, where 0042 is a code
            text = pc.replace_substring_regex(text, r"^([-+]?)0+(\d+[.,]\d)", r"\1\2")
    convert = numerals.as_integers if kind.startswith("int") else numerals.as_floats
    return convert(spelling.plain_numerals(name, text), pa.type_for_alias(kind))


def _inferred(name: str, written: pa.ChunkedArray, spelling: Spelling) -> pa.ChunkedArray:
    """The first value suggests a type, which the column takes if every value fits it."""
    text = _present(written) if spelling.text_only else written
    if text.null_count == len(text):
        return text
    first = text.drop_null()[0].as_py()
    values = None
    if moments.looks_like_a_moment(first):
        has_times = pc.any(pc.match_substring(text, ":")).as_py()
        with suppress(moments.AmbiguousDates):
            values = _read_as(name, text, "timestamp" if has_times else "date", spelling)
    elif spelling.text_only and first.lower() in ("true", "false"):
        values = _read_as(name, text, "bool", spelling)
    elif spelling.text_only and _NUMBER_LIKE.fullmatch(first):
        values = numerals.as_numbers(spelling.plain_numerals(name, text))
    return values if values is not None and values.null_count == text.null_count else written


def _present(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
