"""The fields of `package.yaml` that say which place and time the data covers, and how often."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from typing import Annotated

from pydantic import BeforeValidator

FREQUENCIES = {
    "continuous": "R/PT1S",
    "hourly": "R/PT1H",
    "daily": "R/P1D",
    "weekly": "R/P1W",
    "monthly": "R/P1M",
    "quarterly": "R/P3M",
    "annual": "R/P1Y",
    "annually": "R/P1Y",
    "yearly": "R/P1Y",
    "irregular": "irregular",
}
"""Each word for a frequency, as DCAT-US spells it."""
_DURATION = re.compile(r"(?:R/)?(P(?=.)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+S)?)?)")


def _frequency(given: object) -> str:
    if word := FREQUENCIES.get(str(given).lower()):
        return word
    if duration := _DURATION.fullmatch(str(given)):
        return f"R/{duration[1]}"
    raise ValueError(f"expected one of {', '.join(FREQUENCIES)}, or a duration such as P10Y")


def _place(given: object) -> object:
    match given:
        case str() if re.search(r"[^\d\s.,+-]", given):
            return " ".join(given.split())
        case str():
            with suppress(ValueError):
                return _place([float(each) for each in given.split(",")])
        case [int() | float() as west, int() | float() as south, int() | float() as east, north]:
            in_order = isinstance(north, int | float) and -90 <= south <= north <= 90
            if in_order and abs(west) <= 180 and abs(east) <= 180:
                return given
    raise ValueError("expected the name of a place, or [west, south, east, north] in degrees")


def _period(given: object) -> tuple[date, date | None]:
    """Return the first and last day of one year, month or day, or of a span between two."""
    ends = list(given) if isinstance(given, list | tuple) else str(given).split("/")
    with suppress(ValueError):
        if len(ends) in (1, 2):
            first = _days(ends[0])[0]
            last = None if ends[-1] in (None, "", "..") else _days(ends[-1])[1]
            if last is None or first <= last:
                return first, last
    raise ValueError(
        "expected a year, month or day, or the first and the last, as in [1930, 1939-06]; "
        "the last is null if the data goes on"
    )


def _days(period: object) -> tuple[date, date]:
    if not (found := re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", str(period).strip())):
        raise ValueError
    year, month, day = found.groups()
    first = date(int(year), int(month or 1), int(day or 1))
    last_month = int(month or 12)
    return first, date(first.year, last_month, int(day or monthrange(first.year, last_month)[1]))


Box = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
Frequency = Annotated[str, BeforeValidator(_frequency)]
Place = Annotated[str | Box, BeforeValidator(_place)]
Period = Annotated[tuple[date, date | None], BeforeValidator(_period)]
