"""Name a value's form, which is how it is written: as a number, a date in some layout, or text."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from drift.profiles.estimates import date_layout, number_style, parse_number
from drift.snapshot import Floats

NUMBER = "number"
FORMATTED_NUMBER = "formatted number"
PADDED_DIGITS = "zero-padded digits"
BOOLEAN = "boolean"
TEXT = "text"
DATE = "date "
"""A date's form is this and its layout: `YYYY` for four digits, `NN` for one or two, and `Mon`."""
DAY_FIRST, MONTH_FIRST = ", day first", ", month first"

_LONGEST = 64
_NO_VALUE = re.compile(r"[\W_]*|na|n/a|nan|null|none")
_PROSE = re.compile(r"[^\d@/_]+")
_DIGITS_AS_NINES = str.maketrans("012345678", "9" * 9)


def is_date(form: str) -> bool:
    return form.startswith(DATE)


def is_numeric(form: str) -> bool:
    return form in (NUMBER, FORMATTED_NUMBER, PADDED_DIGITS)


def form_of(text: str) -> str:
    """Return the form of lower-case text, or an empty string for a placeholder such as `n/a`."""
    if len(text) > _LONGEST:
        return TEXT
    if text[:1] == "0" and text[1:].isdigit():
        return PADDED_DIGITS
    return _form_of_shape(text.translate(_DIGITS_AS_NINES))


@lru_cache(maxsize=4096)
def _form_of_shape(shape: str) -> str:
    if _NO_VALUE.fullmatch(shape):
        return ""
    if style := number_style(shape):
        return NUMBER if style == "plain" else FORMATTED_NUMBER
    if layout := date_layout(shape):
        return DATE + layout
    return BOOLEAN if shape in ("true", "false") else TEXT


def are_prose(texts: Sequence[str]) -> bool:
    return sum(bool(_PROSE.fullmatch(text)) for text in texts) > len(texts) / 2


def are_flagged_numbers(texts: Sequence[str]) -> bool:
    """Whether most texts are numbers, if marks such as the `e` of `54.7 e` are left out."""
    values = [text for text in texts if form_of(text)]
    return sum(math.isfinite(parse_number(text)) for text in values) > len(values) / 2


def is_plain_number(text: str) -> bool:
    """Whether the text is a bare number that a float holds exactly."""
    return len(text) <= 15 and not text[:1].isalpha() and form_of(text) == NUMBER


def rounding_step(numbers: Floats) -> float:
    """The largest power of ten, up to 1, of which nearly all the numbers are multiples; else 0."""
    steps = 10.0 ** -np.arange(7)
    multiples = numbers[np.abs(numbers) < 2**53, None] / steps
    whole = np.abs(multiples - np.round(multiples)) <= np.minimum(2e-7 * np.abs(multiples), 0.01)
    fitting = steps[whole.sum(axis=0) >= 0.98 * len(whole)]
    return float(fitting.max(initial=0))
