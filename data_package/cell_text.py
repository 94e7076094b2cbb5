"""Format values of any type as text for pages, legends and spreadsheets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from descriptions import Value
from table_io import decimal_text

MAX_CHARACTERS = 2_000
"""A page shows this much of a cell."""


def exact_text(value: Value) -> str:
    """Format a value without rounding, as a description would spell it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def rounded_text(value: Value) -> str:
    """Format a value for an axis or a legend, to about five significant digits."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:,.5g}"
    return exact_text(value)


def readable_text(value: Value) -> str:
    """Format one row's value. A float keeps six digits, and at least two decimals."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        exponent = int(f"{value:e}".partition("e")[2] or 0)
        return f"{round(value, max(2, 5 - exponent)) or 0:.15g}"
    return str(value)


def plain_values(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Leave numbers and booleans as they are, and cast all else to text, with times in UTC."""
    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return values
    if pa.types.is_decimal(kind):
        return decimal_text(values).cast(pa.large_string())
    if pa.types.is_timestamp(kind):
        values = values.cast(pa.timestamp(kind.unit))
    text = values.cast(pa.large_string())  # Arrow reaches years that Python's own dates do not
    return pc.replace_substring_regex(text, r"\.0+$", "") if pa.types.is_temporal(kind) else text


def whole_texts(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return each value as unrounded text. A zoned time is local, with its offset from UTC."""
    if zone := getattr(values.type, "tz", None):
        offset = " UTC" if zone.endswith("UTC") else pc.strftime(values, " UTC%Ez")
        return _suffixed(whole_texts(pc.local_timestamp(values)), offset)
    plain = plain_values(values)
    if plain.type == pa.bool_():
        plain = pc.if_else(plain, "yes", "no")
    elif pa.types.is_temporal(values.type):
        plain = pc.replace_substring_regex(plain, r"(\.\d*[1-9])0+$", r"\1")
    return plain.cast(pa.large_string())


def cell_texts(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return each value as a page shows it. A long one is cut short, and a missing one is empty."""
    text = whole_texts(values)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_CHARACTERS:
        start = _suffixed(pc.utf8_slice_codeunits(text, 0, MAX_CHARACTERS), "…")
        text = pc.if_else(pc.greater(pc.utf8_length(text), MAX_CHARACTERS), start, text)
    return text.fill_null("")


def distinct_texts(
    values: pa.ChunkedArray, missing: str, exact: bool
) -> tuple[list[str], np.ndarray]:
    """Return the distinct values as text, and each row's index among them."""
    is_rounded = pa.types.is_floating(values.type) and not exact
    cells = values if is_rounded else cell_texts(values)
    encoded = cells.combine_chunks().dictionary_encode("encode")
    texts = [
        missing if v in (None, "") else readable_text(v) for v in encoded.dictionary.to_pylist()
    ]
    return texts, encoded.indices.to_numpy()


def _suffixed(text: pa.ChunkedArray, suffix: str | pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(text, pc.cast(suffix, text.type), pa.scalar("", text.type))
