"""Parse numbers that are written as text, with a decimal point or a decimal comma.

The casts read a column with one decimal mark, and take only what loses nothing.
"""

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from table_io.readers.cells import text_bytes

Mark = Literal[".", ","]

_DECIMAL_DIGITS = 38
_THOUSANDS = {".": "[, '\u2019\u00a0\u202f]", ",": "[. \u00a0\u202f]"}
_EXACT_IN_FLOAT = 2.0**53
_DIGITS_IN_FLOAT = 15
_AMBIGUOUS = r"[-+\x{2212}]?[1-9]\d{0,2}[%s]\d{3}"
_AMBIGUOUS_PER_SHORT = 20
"""Of numbers that are rounded to three places, about one in ten has fewer."""


def decimal_mark(columns: Iterable[pa.Array], expects_point: bool) -> Mark | None:
    """Return the decimal mark that most of the unambiguous numbers use, or None for a tie."""
    marked = (text for text in columns if has_marks(text) and are_mostly_numbers(text))
    votes = sum(_votes(text, expects_point) for text in marked)
    return None if votes == 0 else "." if votes > 0 else ","


def _votes(text: pa.Array, expects_point: bool) -> int:
    """Count the numbers that only a decimal point explains, less those that only a comma does."""
    point, comma = (_matches(text, _numeral(mark)) for mark in (".", ","))
    only_point, only_comma = pc.and_not(point, comma), pc.and_not(comma, point)
    # Unless smaller numbers are beside it, 1.339.843 may be a code or a mangled decimal.
    is_code = comma.false_count or pc.min(pc.count_substring(text, ".")).as_py() > 1
    marked = pc.match_substring_regex(text, "[.,]")
    only_comma = pc.and_(only_comma, pc.match_substring(text, ",") if is_code else marked)
    points, commas = text.filter(pc.and_(only_point, marked)), text.filter(only_comma)
    return (0 if _may_be_slips(points, text, ".", expects_point) else len(points)) - (
        0 if _may_be_slips(commas, text, ",", False) else len(commas)
    )


def _may_be_slips(short: pa.Array, text: pa.Array, mark: Mark, is_expected: bool) -> bool:
    """Whether numbers such as 1,5 are too few to show what those such as 1,250 mean."""
    if not len(short) or _matches(short, r".*[.,]\d{3}(\D.*)?").true_count:
        return False
    alike = text.filter(_matches(text, _AMBIGUOUS % mark))
    unlike = _matches(text, _AMBIGUOUS % ".,").true_count - len(alike)
    slips = len(alike) // _AMBIGUOUS_PER_SHORT
    if not is_expected:  # A program that writes a half as 1,5 does not write 1,250.
        slips = max(slips, len(alike) > 1, pc.ends_with(alike, "0").true_count)
    return bool(len(short) <= unlike + slips)


def has_marks(text: pa.Array) -> bool:
    """Whether any value holds a point or a comma."""
    return bool(((text_bytes(text)[1] | 2) == ord(".")).any())  # A comma differs in that bit alone.


def are_mostly_numbers(text: pa.Array) -> bool:
    numbers = _matches(text, r"[-+\x{2212}]?([\d\pZ.,]+([eE][-+]?\d+)?|(?i:inf))")
    return bool(numbers.true_count > numbers.false_count)


def are_numbers(text: pa.Array) -> bool:
    """Whether every value is a number with one decimal mark or the other."""
    return not _matches(text, f"{_numeral('.')}|{_numeral(',')}").false_count


def first_ambiguous(text: pa.Array) -> str | None:
    """Return the first value such as `1.234`, whose size depends on the decimal mark."""
    found = text.filter(_matches(text, _AMBIGUOUS % ".,"))
    return found[0].as_py() if len(found) else None


def look_grouped(text: pa.Array) -> bool:
    """Whether the marks seem to group thousands, as where `75` stands beside `30.000`."""

    def count(form: str) -> int:
        return int(_matches(text, f"-?{form}").true_count)

    if count(r"\d+[.,]\d\d0"):
        return count(r"[1-9]\d?\d?") > 0
    return count(r"\d+[.,]\d{3}") > 2 and count(r"[1-9]\d\d") > count("100")


def exceed_float_precision(text: pa.Array, mark: Mark) -> bool:
    """Whether any number is so large that a float would change its fraction."""
    long = text.filter(pc.greater(pc.binary_length(text), _DIGITS_IN_FLOAT + 1))
    large = plain_numerals(long.filter(_matches(long, r"\D?(\d\D?){13,}[.,]\d+")), mark).drop_null()
    return any(Decimal(repr(float(each))) != Decimal(each) for each in large.to_pylist())


def float_keeps(written: str, number: float) -> bool:
    """Whether a float gives back every digit that was written."""
    with suppress(ArithmeticError):
        exact = Decimal(written)
        digits = len("".join(map(str, exact.as_tuple().digits)).rstrip("0")) or 1
        return exact in (Decimal(f"{number:.{digits - 1}e}"), Decimal(repr(number)))
    return False


def _null_where_inexact(text: pa.Array, floats: pa.Array) -> pa.Array:
    """Replace with null each float that is so large or small that it became another number."""
    limits = np.finfo(floats.type.to_pandas_dtype())
    size, length = abs(floats.to_numpy(zero_copy_only=False)), np.diff(text_bytes(text)[0])
    suspects = (size >= 2.0 ** (limits.nmant + 1)) & ((length > limits.precision) | np.isinf(size))
    if (is_tiny := (size < limits.tiny) & (length > len("1e-9"))).any():
        suspects[is_tiny] = _matches(text.filter(is_tiny), "[^eE]*[1-9].*")
    if not suspects.any():
        return floats
    pairs = zip(text.filter(suspects).to_pylist(), floats.filter(suspects).to_pylist(), strict=True)
    suspects[suspects.copy()] = [not float_keeps(*pair) for pair in pairs]
    return pc.if_else(suspects, None, floats)


def fast_cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Cast quickly if every number is written as a program writes it, or else return None."""
    bounds, data = text_bytes(text)
    if len(data):  # Arrow would read 0042 and 0x1F too.
        first = bounds[:-1] + (data.take(bounds[:-1], mode="clip") < ord("."))
        zeros = (data.take(first, mode="clip") == ord("0")) & (first + 1 < bounds[1:])
        if (data[first[zeros] + 1] != ord(".")).any():
            return None
    try:
        if pa.types.is_integer(kind) and not has_marks(text):
            return text.cast(kind)
        if pa.types.is_integer(kind) and np.diff(bounds).max() > _DIGITS_IN_FLOAT:
            return None
        floats = text.cast(kind if pa.types.is_floating(kind) else pa.float64())
        is_kept = _null_where_inexact(text, floats).null_count == text.null_count
        return floats.cast(kind) if is_kept and not pc.is_finite(floats).false_count else None
    except pa.ArrowInvalid:
        return None


def plain_numerals(text: pa.Array, mark: Mark) -> pa.Array:
    """Rewrite numbers with a decimal point and no separators. Any other text becomes null."""
    text = pc.replace_substring(text, "\u2212", "-")
    text = pc.if_else(_matches(text, _numeral(mark)), pc.ascii_ltrim(text, "+"), None)
    if pc.match_substring_regex(text, _THOUSANDS[mark]).true_count:
        text = pc.replace_substring_regex(text, _THOUSANDS[mark], "")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def are_whole(numerals: pa.Array) -> bool:
    """Whether no number is written with a fraction or an exponent."""
    return not pc.ascii_is_decimal(pc.ascii_ltrim(numerals, "-")).false_count


def as_numbers(numerals: pa.Array, kind: pa.DataType) -> pa.Array:
    """Cast `plain_numerals` to the type, with null where one does not fit. Only floats round."""
    if pa.types.is_integer(kind):
        return _as_integers(numerals, kind)
    if pa.types.is_decimal(kind):
        numerals = _without_exponents(numerals)
        form = rf"-?\d{{0,{kind.precision - kind.scale}}}(\.\d{{0,{kind.scale}}})?"
        return pc.if_else(_matches(numerals, form), numerals, None).cast(kind)
    return _null_where_inexact(numerals, numerals.cast(kind))


def _as_integers(numerals: pa.Array, kind: pa.DataType) -> pa.Array:
    try:
        return numerals.cast(kind)
    except pa.ArrowInvalid:
        digits = pc.replace_substring_regex(numerals, r"\.0*$", "")
    wide = pa.decimal128(19, 0)
    floats = as_numbers(pc.if_else(_matches(digits, ".*[eE].*"), digits, None), pa.float64())
    is_whole = pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), _EXACT_IN_FLOAT))
    whole = pc.coalesce(
        pc.if_else(_matches(digits, r"-?\d{1,19}"), digits, None).cast(wide),
        pc.if_else(is_whole, floats, None).cast(wide),
    )
    limits = np.iinfo(str(kind))
    fits = pc.and_(pc.greater_equal(whole, limits.min), pc.less_equal(whole, limits.max))
    return pc.if_else(fits, whole, None).cast(kind)


def decimal_type(columns: Iterable[pa.Array]) -> pa.DataType:
    """Return the decimal type whose scale is the longest fraction among these numerals."""
    tails = (pc.replace_substring_regex(_without_exponents(c), r"^[^.]*\.?", "") for c in columns)
    places = max((pc.max(pc.binary_length(each)).as_py() or 0 for each in tails), default=0)
    return pa.decimal128(_DECIMAL_DIGITS, min(places, _DECIMAL_DIGITS - 1))


def _without_exponents(numerals: pa.Array) -> pa.Array:
    has_exponent = _matches(numerals, r".*[eE][-+]?\d\d?").fill_null(False)
    digits = [f"{Decimal(each):f}" for each in numerals.filter(has_exponent).to_pylist()]
    return pc.replace_with_mask(numerals, has_exponent, pa.array(digits, pa.string()))


def _numeral(mark: Mark) -> str:
    # No leading zeros: 0042 is a code, and would lose them.
    whole = rf"0|[1-9]\d*|[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+"
    return (
        rf"[-+\x{{2212}}]?((({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"
    )


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^({pattern})$")
