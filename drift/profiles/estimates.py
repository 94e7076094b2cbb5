"""Estimate the number or the month in one loosely written value, such as `12%` or `2024-03`.

Stored snapshots depend on what these return.
"""

import math
import re
from collections.abc import Iterable
from typing import Literal

_NAMES = "january february march april may june july august september october november december"
MONTHS = {"sept": 9} | {
    spelled: number for number, name in enumerate(_NAMES.split(), 1) for spelled in (name, name[:3])
}
MONTH_NAME = re.compile(rf"\b(?:{'|'.join(MONTHS)})\b")
_TIME_SUFFIX = re.compile(r"[t ][0-9]{1,2}:[0-9]{2}.*")
_LAYOUT = re.compile(
    r"YYYY([-/.])NN(\1NN)?|NN([-/.])NN\3(YYYY|NN)|NN[-/]YYYY|YYYY[- ]?[qwmh]NN|qNN[- ]?YYYY"
    r"|(NN[- ])?Mon([-., ]+(NN|YYYY)){1,2}|YYYY[- ]Mon([- ]NN)?"
)
_LONGEST_NUMBER = 64
_PLAIN = re.compile(r"(?a)[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_FORMATTED = re.compile(r"(?a)[-+(]?[$€£¥]? ?-?\d[\d.,' ]* ?([%$€£¥kmbt)]|bn)?")
_FLAG = re.compile(
    r"^[<>~≤≥] ?| ?([(\[][a-z]{1,3}[)\]]|[*†‡]+)$| [a-z]{1,3}$|(?<=\d)(?<!\d{6})[a-z]{1,2}$"
)
"""A mark beside a number, as in `<0.5`, `54.7 e` or `12*`. A long id's check letter is none."""


def number_style(text: str) -> Literal["plain", "formatted"] | None:
    """Tell whether lower-case text is a bare number, one with separators or symbols, or neither."""
    if len(text) > _LONGEST_NUMBER:
        return None
    if _PLAIN.fullmatch(text):
        return "plain"
    return "formatted" if _FORMATTED.fullmatch(text) and not date_layout(text) else None


def parse_number(text: str) -> float:
    """Return the value of `1.932,3 €`, `12%` or `54.7 e` without its unit or flag, or NaN."""
    text = text if number_style(text) else _FLAG.sub("", text[: _LONGEST_NUMBER + 1])
    digits = re.sub(r"[^-\d.,e]", "", text) if number_style(text) else ""
    if re.search(r",(\d{1,2}|\d{4,})$|\..*[.,]", digits):
        digits = digits.replace(".", "").replace(",", ".")
    try:
        return float(digits.replace(",", ""))
    except ValueError:
        return math.nan


def date_layout(text: str) -> str | None:
    """Return the layout of a lower-case date, such as `NN/NN/YYYY hh:mm`, or else None."""
    day, has_time = _TIME_SUFFIX.subn("", text)
    layout = re.sub("[0-9]{1,2}", "NN", re.sub("[0-9]{4}", "YYYY", MONTH_NAME.sub("Mon", day)))
    return layout + " hh:mm" * has_time if _LAYOUT.fullmatch(layout) else None


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """Whether dates such as 08/03/2020 start with the day; None where no value tells."""
    starts = [match for text in dates if (match := re.match(r"(\d\d?)\D(\d\d?)\D", text))]
    day_first, month_first = (any(int(s[place]) > 12 for s in starts) for place in (1, 2))
    return None if day_first == month_first else day_first


def parse_month(text: str, day_first: bool | None) -> float:
    """Return a lower-case date's months since year 0, or NaN where it shows no month."""
    if match := re.match(r"(\d{4})[-/.](\d\d?)", text):
        return 12 * int(match[1]) + int(match[2])
    if match := re.match(r"(\d\d?)\D(\d\d?)\D(\d{4}|\d\d)", text):
        year = int(match[3]) + 2000 * (len(match[3]) == 2)
        return 12 * year + int(match[2 if day_first else 1])
    if (month := MONTH_NAME.search(text)) and (match := re.search(r"\d{4}", text)):
        return 12 * int(match[0]) + MONTHS[month[0]]
    return math.nan
