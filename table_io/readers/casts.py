"""Infer a type for a batch of one column's values, and cast the batch to a type."""

import json
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from table_io.arrow_types import comparable
from table_io.readers import datetimes, numbers
from table_io.readers.context import ReadContext, settings
from table_io.readers.layout import NO_VALUE
from table_io.readers.locale_detection import Locale, missing_as_null
from table_io.types import NUMERIC_TYPES, ColumnType

_TRUE = ["true", "t", "yes", "y", "1"]
_FALSE = ["false", "f", "no", "n", "0"]
_NUMBER_LIKE = re.compile(r"[-+\u2212]?([\d.,][\d\s.,'\u2019eE+-]*|inf|infinity)", re.IGNORECASE)
_ARROW_TYPES = {
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "json": pa.json_(),
    "geometry": pa.binary(),
}


def suggested_type(name: str, written: pa.Array, locale: Locale) -> ColumnType | None:
    """Return the first value's type if all values fit it, or else string. None if all are null."""
    text_only = locale.cells.text_only
    text = missing_as_null(written) if text_only else written
    if text.null_count == len(text):
        return None
    first, dates = text.drop_null()[0].as_py(), locale.context.format.dates
    kind: ColumnType = "string"
    if datetimes.looks_like_date(first) or (dates and datetimes.parse_datetime(first, dates)):
        if text_only or not locale.context.verbatim:
            kind = "timestamp" if pc.match_substring(text, ":").true_count else "date"
    elif text_only and first.lower() in ("true", "false"):
        kind = "bool"
    elif text_only and (_NUMBER_LIKE.fullmatch(first) or NO_VALUE.fullmatch(first)):
        if (kind := _number_type(name, text, locale)) == "string":
            _note_non_number(name, text, locale.context)
        return kind
    values = _read_as(name, text, kind, arrow_type(name, kind, locale), locale)
    return kind if values.null_count == text.null_count else "string"


def _number_type(name: str, text: pa.Array, locale: Locale) -> ColumnType:
    if (has_marks := numbers.has_marks(text)) and locale.holds_lists(text):
        return "string"
    mark = locale.mark_for(name, text)
    usual: ColumnType = "float64" if has_marks else "int64"
    if has_marks and numbers.exceed_float_precision(text, mark):
        kinds: list[ColumnType] = ["decimal", "float64"]
    elif mark == "." and numbers.fast_cast(text, pa.type_for_alias(usual)) is not None:
        return usual
    else:
        kinds = ["float64", "decimal"]
    plain = numbers.plain_numerals(text, mark)
    for kind in ("int64", "decimal") if numbers.are_whole(plain) else kinds:
        target = numbers.decimal_type([plain]) if kind == "decimal" else pa.type_for_alias(kind)
        if numbers.as_numbers(plain, target).null_count == text.null_count:
            return kind
    return "string"


def _note_non_number(name: str, text: pa.Array, context: ReadContext) -> None:
    """Tell the user when a value such as `#REF!` or `<5` makes a column of numbers text."""
    if context.watching or context.declared.get(name) == "string":
        return
    values = text.drop_null().unique().to_pylist()
    strays = [v for v in values if not (_NUMBER_LIKE.fullmatch(v) and v.strip(".,"))]
    marks = [stray for stray in strays if NO_VALUE.fullmatch(stray) and stray[0] not in "<>#"]
    if strays and (numbers.are_mostly_numbers(text) or marks == strays != values):
        missing = settings(missing=[*(context.format.missing or ()), *marks])
        advice = f"; if that is a missing value, set {missing} and the column's type"
        cause = f"it holds {context.quoted(strays[0], name)}{advice if marks == strays else ''}"
        context.assume(f"the numbers in column {name!r} are text, since {cause}")


def arrow_type(name: str, kind: ColumnType, locale: Locale) -> pa.DataType:
    """Return the Arrow type for a column. A decimal gets the scale of its longest fraction."""
    if kind != "decimal":
        return _ARROW_TYPES.get(kind) or pa.type_for_alias(kind)
    texts = (missing_as_null(_text(each)) for each in locale.cells.column(name))
    return numbers.decimal_type(_numerals(name, text, kind, locale) for text in texts)


def cast_column(
    name: str, column: pa.Array, kind: ColumnType, target: pa.DataType, locale: Locale
) -> tuple[pa.Array, pa.Array]:
    """Return the cast values, with null where a cast failed, and the text of those failures."""
    no_failures = pa.nulls(len(column), pa.string())
    if column.type == target:
        return column, no_failures
    text = _text(column)
    is_plain = kind in NUMERIC_TYPES and kind != "decimal" and locale.mark_for(name, text) == "."
    if is_plain and (values := numbers.fast_cast(text, target)) is not None:
        return values, no_failures
    text = text if kind == "string" else missing_as_null(text)
    values = _read_as(name, text, kind, target, locale)
    if values.null_count == text.null_count:
        return values, no_failures
    return values, pc.if_else(values.is_null(), text, None)


def _text(column: pa.Array) -> pa.Array:
    """Return the values as text, through which a typed value is cast to another type."""
    return comparable(column).cast(pa.string())


def _read_as(
    name: str, text: pa.Array, kind: ColumnType, target: pa.DataType, locale: Locale
) -> pa.Array:
    match kind:
        case "string":
            return text
        case "bool":
            position = pc.index_in(pc.ascii_lower(text), pa.array(_TRUE + _FALSE))
            return pc.less(position, len(_TRUE))
        case "date" | "timestamp":
            timestamps = datetimes.as_timestamps(text, lambda: locale.date_layout(name))
            return datetimes.as_dates(timestamps) if kind == "date" else timestamps
        case "time":
            return datetimes.as_times(text)
        case "json":
            return pa.array(map(_if_json, text.to_pylist()), pa.string()).cast(target)
        case "geometry":
            import shapely

            shapes = shapely.from_wkt(text.to_numpy(zero_copy_only=False), on_invalid="ignore")
            return pa.array(shapely.to_wkb(shapes), target)
    return numbers.as_numbers(_numerals(name, text, kind, locale), target)


def _numerals(name: str, text: pa.Array, kind: ColumnType, locale: Locale) -> pa.Array:
    if locale.cells.has_padded_numbers:
        text = pc.replace_substring_regex(text, r"^0+(\d)", r"\1")
    if not kind.startswith("int"):  # 09.88 is a padded number, where 0042 is a code
        text = pc.replace_substring_regex(text, r"^([-+]?)0+(\d+[.,]\d)", r"\1\2")
    return numbers.plain_numerals(text, locale.mark_for(name, text))


def _if_json(text: str | None) -> str | None:
    with suppress(ValueError, RecursionError):
        json.loads(text or "", parse_constant=int)  # which refuses NaN, as JSON does
        return text
    return None
