"""The order of a series' parts, and which part each new one is compared with."""

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable

from drift.store.records import Capture

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {m[:n]: i for i, m in enumerate(_MONTHS.split(), 1) for n in (3, len(m))}
_YEARS = range(1900, 2200)


def order(name: str) -> tuple[list[int], list[int], str]:
    """By the numbers and months in a name, years first: `9`, `10`; `dec-2025`, `jan-2026`."""
    numbers = [int(w) if w.isdecimal() else _MONTH_NUMBERS.get(w) for w in _words(name)]
    counted = [number for number in numbers if number is not None]
    return [number for number in counted if number in _YEARS][:1], counted, name


def series_of(capture: Capture) -> str:
    """An entry of the watch list, or an asset within its history."""
    return "/".join(capture.resource.split("/")[: 2 if capture.evidence.reader == "dataset" else 1])


def parts_before(known: Iterable[Capture], new: Iterable[Capture]) -> dict[str, str]:
    """For each new part, in their order, the one before it; for a backfill, the first there is.

    Parts whose names differ only in their numbers go together, as an archive's `trips-01.csv` and
    `stations-01.csv` each follow their own. Other files of one archive are siblings, never paired.
    """
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)

    def join(part: Capture) -> None:
        for group in (series_of(part),), _pattern(part):
            insort(groups[group], part.resource, key=order)

    for part in sorted(known, key=lambda part: order(part.resource)):
        join(part)
    found = {}
    for part in sorted(new, key=lambda part: order(part.resource)):
        name, alike = part.resource, groups[_pattern(part)]
        for other in reversed(alike or groups[series_of(part),]):
            if alike or not _are_siblings(name, other):
                found[name] = other
                if order(other) < order(name):
                    break
        join(part)
    return found


def _pattern(part: Capture) -> tuple[str, ...]:
    words = (w for w in _words(part.resource) if not (w.isdecimal() or w in _MONTH_NUMBERS))
    return series_of(part), "", *words


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.lower())


def _are_siblings(one: str, other: str) -> bool:
    """Whether both lie in one archive or workbook."""
    holder = re.match(r"[^/]+/.*?\.[a-zA-Z]\w*/", one)
    return bool(holder and other.startswith(holder[0]))
