"""Read the ends of a range of numbers, dates or times, of a count, and of a bounding box."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any

from pydantic import TypeAdapter

from descriptions.markers import TODO

Bound = int | float | None
Moment = datetime | date | time | None
"""An end of a period. A timestamp is in UTC, and carries no zone."""

TEMPORAL_TYPES = {"date": "2000-01-31", "time": "07:30:00", "timestamp": "2000-01-31T07:30:00"}
"""The types that can have a period, each with an example of an end."""

NUMBER: TypeAdapter[int | float] = TypeAdapter(int | float)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?")


def read_range(value: object, kind: str = "") -> Any:
    """Return the two ends of a range for a column of that type, or else None or `TODO`."""
    if value is None or value == TODO:
        return value
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("expected two ends, such as [0, 100], or [0, null] to leave one open")
    if TODO in value:
        return TODO
    low: Any
    high: Any
    if kind in TEMPORAL_TYPES:
        low, high = _moment(value[0], kind, time.min), _moment(value[1], kind, time.max)
    else:
        low, high = (None if end is None else _number(end) for end in value)
    if low is not None and high is not None and low > high:
        raise ValueError(f"[{low}, {high}] is reversed; write [{high}, {low}]")
    return low, high


def period_text(period: tuple[Moment, Moment]) -> str:
    """Return a period in words, such as `2000-01-01 or later`."""
    low, high = period
    if low is None or high is None:
        return f"{low} or later" if low else f"{high} or earlier" if high else ""
    return f"{low} to {high}"


def counts_of(things: str, example: str) -> Callable[[object], object]:
    """Return a reader of the fewest and the most of some things."""

    def read(value: object) -> object:
        ends = read_range(value)
        if ends == TODO or any(end and (end < 0 or end % 1) for end in ends or ()):
            raise ValueError(f"expected whole numbers of {things}, such as {example}")
        return ends

    return read


def read_box(value: object) -> object:
    if value is None:
        return None
    if not isinstance(value, list | tuple) or len(value) != 4 or None in value:
        raise ValueError("expected four numbers: [west, south, east, north]")
    west, south, east, north = box = tuple(map(_number, value))
    if west > east or south > north:
        raise ValueError(f"{list(box)} is reversed; the order is [west, south, east, north]")
    return box


def _number(end: object) -> int | float:
    try:
        if math.isfinite(number := NUMBER.validate_python(end)):
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{end!r} is not a number; write one such as 2.5, or null for an open end")


def _moment(end: object, kind: str, time_of_day: time) -> Moment:
    """Read an ISO 8601 end. A timestamp given as a date alone gets the `time_of_day`."""
    if end is None:
        return None
    text = str(end)
    try:
        if kind == "time" and _TIME.fullmatch(text):
            return time.fromisoformat(text)
        if kind != "time" and _DATE.fullmatch(text):
            day = date.fromisoformat(text)
            return day if kind == "date" else datetime.combine(day, time_of_day)
        if kind == "timestamp" and _DATE.match(text):
            moment = datetime.fromisoformat(text)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        pass
    example = TEMPORAL_TYPES[kind]
    raise ValueError(f"{end!r} is not a {kind}; write one such as {example}, or null for no end")
