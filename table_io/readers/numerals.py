"""Numbers written as text, with a decimal point or a decimal comma."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Mark = Literal[".", ","]

_THOUSANDS = {".": "[, \u00a0\u202f]", ",": "[. \u00a0\u202f]"}
_EXACT_IN_FLOAT = 2.0**53


def decimal_mark(columns: Iterable[pa.ChunkedArray]) -> Mark | None:
    """The mark that most of these numbers can only be read with, if any can."""
    votes = 0
    for text in columns:
        if _count(pc.match_substring_regex(text, "[.,]")) and are_mostly_numbers(text):
            point, comma = (_matches(text, _numeral(mark, grouped=True)) for mark in (".", ","))
            votes += _count(
                pc.and_(pc.and_not(point, comma), pc.match_substring_regex(text, "[.,]"))
            )
            # Points alone show nothing: 1.339.843 may be an address, or a mangled decimal.
            votes -= _count(pc.and_(pc.and_not(comma, point), pc.match_substring(text, ",")))
    return None if votes == 0 else "." if votes > 0 else ","


def are_mostly_numbers(text: pa.ChunkedArray) -> bool:
    return 2 * _count(_matches(text, r"[-+]?([\d\pZ.,]+([eE][-+]?\d+)?|(?i:inf))")) > len(
        text
    ) - int(text.null_count)


def first_ambiguous(text: pa.ChunkedArray) -> str | None:
    """A value such as `1.234`, which is a thousand times larger with the other mark."""
    found = text.filter(_matches(text, r"[-+]?[1-9]\d{0,2}[.,]\d{3}"))
    return found[0].as_py() if len(found) else None


def plain_numerals(text: pa.ChunkedArray, mark: Mark, grouped: bool) -> pa.ChunkedArray:
    """Each number with a decimal point and no thousands separators; null for any other text."""
    text = pc.replace_substring(text, "\u2212", "-")
    text = pc.if_else(_matches(text, _numeral(mark, grouped)), pc.ascii_ltrim(text, "+"), None)
    if grouped and _count(pc.match_substring_regex(text, _THOUSANDS[mark])):
        text = pc.replace_substring_regex(text, _THOUSANDS[mark], "")
    return pc.replace_substring(text, ",", ".") if mark == "," else text


def as_numbers(numerals: pa.ChunkedArray) -> pa.ChunkedArray:
    """Integers where none is written with a fraction or an exponent, and floats otherwise."""
    if pc.all(pc.ascii_is_decimal(pc.ascii_ltrim(numerals, "-")), min_count=0).as_py():
        return as_integers(numerals, pa.int64())
    return as_floats(numerals, pa.float64())


def as_floats(numerals: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """The nearest floats; null where a number is too large for the type."""
    floats = numerals.cast(kind)
    overflowed = pc.and_not(pc.is_inf(floats), pc.ascii_is_alpha(pc.ascii_ltrim(numerals, "-")))
    return pc.if_else(overflowed, None, floats)


def as_integers(numerals: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """The same numbers exactly; null where one has a fraction or is too large for the type."""
    try:
        return numerals.cast(kind)
    except pa.ArrowInvalid:
        digits = pc.replace_substring_regex(numerals, r"\.0*$", "")
    wide = pa.decimal128(19, 0)
    floats = pc.if_else(_matches(digits, ".*[eE].*"), digits, None).cast(pa.float64())
    is_whole = pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), _EXACT_IN_FLOAT))
    whole = pc.coalesce(
        pc.if_else(_matches(digits, r"-?\d{1,19}"), digits, None).cast(wide),
        pc.if_else(is_whole, floats, None).cast(wide),
    )
    limits = np.iinfo(str(kind))
    fits = pc.and_(pc.greater_equal(whole, limits.min), pc.less_equal(whole, limits.max))
    return pc.if_else(fits, whole, None).cast(kind)


def _numeral(mark: Mark, grouped: bool) -> str:
    # No leading zeros: 0042 is a code, and would lose them.
    whole = r"0|[1-9]\d*" + (rf"|[1-9]\d{{0,2}}({_THOUSANDS[mark]}\d{{3}})+" if grouped else "")
    return rf"[-+]?((({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"


def _matches(text: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(text, f"^({pattern})$")


def _count(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask, min_count=0).as_py())
