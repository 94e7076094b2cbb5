"""How a value is written (a number, a date in some layout, plain text), and what it amounts to."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from drift.snapshot import Floats

NUMBER = "number"
FORMATTED_NUMBER = "formatted number"
PADDED_DIGITS = "zero-padded digits"
BOOLEAN = "boolean"
TEXT = "text"
DATE = "date "
"""Followed by the layout: `YYYY` for four digits, `NN` for one or two, `Mon` for a month's name."""
DAY_FIRST, MONTH_FIRST = ", day first", ", month first"

_LONGEST = 64
_NAMES = "january february march april may june july august september october november december"
MONTHS = {"sept": 9} | {
    spelled: number for number, name in enumerate(_NAMES.split(), 1) for spelled in (name, name[:3])
}
MONTH = re.compile(rf"\b(?:{'|'.join(MONTHS)})\b")
_TIME = re.compile(r"[t ]9{1,2}:99.*")
_LAYOUT = re.compile(
    r"YYYY([-/.])NN(\1NN)?|NN([-/.])NN\3(YYYY|NN)|NN[-/]YYYY|YYYY[- ]?[qwmh]NN|qNN[- ]?YYYY"
    r"|(NN[- ])?Mon([-., ]+(NN|YYYY)){1,2}|YYYY[- ]Mon([- ]NN)?"
)
_NUMBER = re.compile(r"[-+]?(9+\.?9*|\.9+)(e[-+]?9+)?")
_FORMATTED = re.compile(r"[-+(]?[$€£¥]? ?-?9[9.,' ]* ?([%$€£¥kmbt)]|bn)?")
_NO_VALUE = re.compile(r"[\W_]*|na|n/a|nan|null|none")
_PROSE = re.compile(r"[^\d@/_]+")
_DIGITS_AS_NINES = str.maketrans("012345678", "9" * 9)


def is_date(form: str) -> bool:
    return form.startswith(DATE)


def is_numeric(form: str) -> bool:
    return form in (NUMBER, FORMATTED_NUMBER, PADDED_DIGITS)


def form_of(text: str) -> str:
    """The form of some lower-case text; empty for a placeholder such as `-` or `n/a`."""
    if len(text) > _LONGEST:
        return TEXT
    if text[:1] == "0" and text[1:].isdigit():
        return PADDED_DIGITS
    return _form_of_shape(text.translate(_DIGITS_AS_NINES))


@lru_cache(maxsize=4096)
def _form_of_shape(shape: str) -> str:
    if _NUMBER.fullmatch(shape):
        return NUMBER
    if _NO_VALUE.fullmatch(shape):
        return ""
    day, timed = _TIME.subn("", shape)
    layout = re.sub("99?", "NN", MONTH.sub("Mon", day).replace("9999", "YYYY"))
    if _LAYOUT.fullmatch(layout):
        return DATE + layout + " hh:mm" * timed
    if _FORMATTED.fullmatch(shape):
        return FORMATTED_NUMBER
    return BOOLEAN if shape in ("true", "false") else TEXT


def are_prose(texts: Sequence[str]) -> bool:
    return sum(bool(_PROSE.fullmatch(text)) for text in texts) > len(texts) / 2


def is_plain_number(text: str) -> bool:
    """Whether a float holds it exactly."""
    return len(text) <= 15 and not text[:1].isalpha() and form_of(text) == NUMBER


def number_in(text: str) -> float:
    """What `1,932.3`, `1.932,3 €` or `12%` amounts to, leaving any unit aside; else NaN."""
    if not is_numeric(form_of(text)):
        return np.nan
    digits = re.sub(r"[^-\d.,e]", "", text)
    if re.search(r",(\d{1,2}|\d{4,})$|\..*[.,]", digits):
        digits = digits.replace(".", "").replace(",", ".")
    try:
        return float(digits.replace(",", ""))
    except ValueError:
        return np.nan


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """Whether dates such as 08/03/2020 start with the day; None where no value tells."""
    starts = [match for text in dates if (match := re.match(r"(\d\d?)\D(\d\d?)\D", text))]
    day_first, month_first = (any(int(s[place]) > 12 for s in starts) for place in (1, 2))
    return None if day_first == month_first else day_first


def month_in(text: str, day_first: bool | None) -> float:
    """Months since year 0, by which dates in two layouts can be compared; else NaN."""
    if match := re.match(r"(\d{4})[-/.](\d\d?)", text):
        return 12 * int(match[1]) + int(match[2])
    if match := re.match(r"(\d\d?)\D(\d\d?)\D(\d{4}|\d\d)", text):
        year = int(match[3]) + 2000 * (len(match[3]) == 2)
        return 12 * year + int(match[2 if day_first else 1])
    if (month := MONTH.search(text)) and (match := re.search(r"\d{4}", text)):
        return 12 * int(match[0]) + MONTHS[month[0]]
    return np.nan


def rounding_step(numbers: Floats) -> float:
    """The largest power of ten, up to 1, of which nearly all the numbers are multiples; else 0."""
    steps = 10.0 ** -np.arange(7)
    multiples = numbers[np.abs(numbers) < 2**53, None] / steps
    whole = np.abs(multiples - np.round(multiples)) <= np.minimum(2e-7 * np.abs(multiples), 0.01)
    fitting = steps[whole.sum(axis=0) >= 0.98 * len(whole)]
    return float(fitting.max(initial=0))
