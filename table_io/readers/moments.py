"""Dates and timestamps written as text."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.compute as pc

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_LOCAL = re.compile(r"(?P<day>.{6,18}?)(?:[T ](?P<time>\d\d?:\d\d.*))?")
_LIKE_A_DAY = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\w{1,3}[-/. ]\w{1,3},?[-/. ]\d{4}\b")
_LAYOUTS = (
    "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y",
    "%b %d, %Y",
)  # fmt: skip


class AmbiguousDates(Exception):
    """Day first and month first read the column equally well. Holds a value that they differ on."""


def as_timestamps(text: pa.ChunkedArray, any_layout: bool) -> pa.ChunkedArray:
    """Each moment, in UTC where it has an offset; null for any other text."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):  # Arrow is far faster, but takes all values or none
            return text.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
    distinct = pc.unique(text).drop_null()
    written = distinct.to_pylist()
    moments = [_moment(value) for value in written]
    if any_layout and not any(moments):
        moments = [_moment(value) for value in _in_iso_layout(written)]
    return pa.array(moments, pa.timestamp("us")).take(pc.index_in(text, distinct))


def as_dates(timestamps: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each timestamp's date; null where a time of day would be lost."""
    at_midnight = pc.equal(pc.floor_temporal(timestamps, unit="day"), timestamps)
    return pc.if_else(at_midnight, timestamps, None).cast(pa.date32())


def looks_like_a_moment(value: str) -> bool:
    return bool(_LIKE_A_DAY.match(value))


def _moment(value: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value) if _ISO.fullmatch(value) else None
        return moment.astimezone(UTC) if moment and moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def _in_iso_layout(written: list[str]) -> list[str]:
    """The values rewritten by the one layout that reads most of them; empty where it does not."""
    parts = [_LOCAL.fullmatch(value) for value in written]
    days = sorted({part["day"] for part in parts if part and looks_like_a_moment(part["day"])})
    readings = [{day: read for day in days if (read := _day(day, x))} for x in _LAYOUTS]
    best, rival, *_ = sorted(readings, key=len, reverse=True)
    if len(best) == len(rival) and best != rival:
        raise AmbiguousDates(next(day for day in best if best[day] != rival.get(day)))
    return [
        f"{best[part['day']]} {_on_24_hours(part['time'] or '0:00')}"
        if part and part["day"] in best
        else ""
        for part in parts
    ]


def _on_24_hours(time: str) -> str:
    hour, _, rest = time.partition(":")
    if rest[-2:].upper() in ("AM", "PM") and int(hour) <= 12:
        return f"{int(hour) % 12 + 12 * (rest[-2] in 'Pp'):02}:{rest[:-2].rstrip()}"
    return f"{hour:0>2}:{rest}"


def _day(text: str, layout: str) -> date | None:
    try:
        return datetime.strptime(text, layout).date()
    except ValueError:
        return None
