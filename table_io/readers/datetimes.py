"""Parse dates, times and timestamps that are written as text.

The casts take only what they can read without loss.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_LOCAL = re.compile(r"(?P<day>.{6,18}?)(?:[T ](?P<time>\d\d?:\d\d.*))?")
_TIME = re.compile(r"(?i)\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)?( ?[AP]M)?")
_LIKE_A_DAY = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\w{1,3}[-/. ]\w{1,3},?[-/. ]\d{4}\b")
_UNAMBIGUOUS = ("%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y")


def layouts_for(setting: str | None) -> Sequence[str]:
    """Return the `strptime` layouts that a `dates` setting allows, apart from ISO 8601."""
    orders = {"day-first": _DAY_FIRST, "month-first": (*_MONTH_FIRST, "%m.%d.%Y")}
    if setting is None:
        return (*_DAY_FIRST, *_MONTH_FIRST, *_UNAMBIGUOUS)
    return (*orders[setting], *_UNAMBIGUOUS) if setting in orders else (setting,)


def days_in(text: pa.Array) -> list[str]:
    """Return the distinct dates as they are written, without their times."""
    days = pc.unique(pc.replace_substring_regex(text, r"[T ]\d\d?:\d\d.*", "")).drop_null()
    return [day for day in days.to_pylist() if looks_like_date(day)]


def looks_like_date(value: str) -> bool:
    return bool(_LIKE_A_DAY.match(value))


def as_timestamps(text: pa.Array, layout: Callable[[], str | None]) -> pa.Array:
    """Cast text to timestamps, converting offsets to UTC. Any other text becomes null."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # Arrow is far faster, but takes all values or none
            return text.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
    local = layout()
    return _map_distinct(text, lambda value: parse_datetime(value, local), pa.timestamp("us"))


def as_dates(timestamps: pa.Array) -> pa.Array:
    """Cast timestamps to dates, with null where a time of day would be lost."""
    at_midnight = pc.equal(pc.floor_temporal(timestamps, unit="day"), timestamps)
    return pc.if_else(at_midnight, timestamps, None).cast(pa.date32())


def as_times(text: pa.Array) -> pa.Array:
    """Cast text to times of day, with null for other text and for a date or an offset."""

    def time_of(value: str) -> time | None:
        with suppress(ValueError):
            return time.fromisoformat(_as_24_hour(value)) if _TIME.fullmatch(value) else None
        return None

    return _map_distinct(text, time_of, pa.time64("us"))


def parse_datetime(value: str, layout: str | None) -> datetime | None:
    found = None
    with suppress(ValueError, OverflowError):
        if _ISO.fullmatch(value):
            found = datetime.fromisoformat(value)
        elif layout and (part := _LOCAL.fullmatch(value)) and (day := _parsed(part["day"], layout)):
            found = datetime.fromisoformat(f"{day.date()} {_as_24_hour(part['time'] or '0:00')}")
        elif layout and re.search("%[HI]", layout):
            found = _parsed(value, layout)
        return found.astimezone(UTC) if found and found.tzinfo else found
    return None


def _map_distinct(text: pa.Array, read: Callable[[str], object], kind: pa.DataType) -> pa.Array:
    distinct = text.dictionary_encode()
    return pa.array(map(read, distinct.dictionary.to_pylist()), kind).take(distinct.indices)


def _as_24_hour(time: str) -> str:
    hour, _, rest = time.partition(":")
    if rest[-2:].upper() in ("AM", "PM") and int(hour) <= 12:
        return f"{int(hour) % 12 + 12 * (rest[-2] in 'Pp'):02}:{rest[:-2].rstrip()}"
    return f"{hour:0>2}:{rest}"


@lru_cache(maxsize=2**16)
def _parsed(text: str, layout: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, layout)
    return None
