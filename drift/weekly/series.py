"""The order of a series' parts, and which part each new one is compared with."""

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from descriptions import name_words
from drift.identity import numbered_words
from drift.profiles.estimates import MONTHS
from drift.store.records import BaselineState, Capture

_YEARS = range(1900, 2200)


def order(name: str) -> tuple[list[int], list[int], list[int], str]:
    """Return a sort key by a name's year, then any month's name, then its numbers in turn."""
    months = [MONTHS[word] for word in name_words(name) if word in MONTHS]
    numbers = [int(word) for word in numbered_words(name) if word.isdecimal()]
    return [number for number in numbers if number in _YEARS][:1], months, numbers, name


def previous_parts(
    waiting: Iterable[Capture], states: Mapping[str, BaselineState], moved: Collection[str]
) -> dict[str, str]:
    """Map each new part to the one before it, or a backfilled part to the first there is.

    Parts whose names differ only in their numbers go together, as an archive's `trips-01.csv` and
    `stations-01.csv` each follow their own. Other files of one archive are siblings, never paired.
    """
    latest = {name: state.baseline for name, state in states.items() if state.baseline}
    latest |= {capture.resource: capture for capture in waiting}
    parts = {name: capture for name, capture in latest.items() if capture.metadata.series}
    new = parts.keys() - {*states, *moved}
    groups: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)

    def join(part: Capture) -> None:
        for group in _series(part), _pattern(part):
            insort(groups[group], part.resource, key=order)

    for name in sorted(parts.keys() - new, key=order):
        join(parts[name])
    found = {}
    for name in sorted(new, key=order):
        part = parts[name]
        alike = groups[_pattern(part)]
        for other in reversed(alike or groups[_series(part)]):
            if alike or not _are_siblings(name, other):
                found[name] = other
                if order(other) < order(name):
                    break
        join(part)
    return found


def _series(part: Capture) -> tuple[str, ...]:
    """Return the part's series: its entry in the watch list, or its asset."""
    return tuple(part.resource.split("/")[: 2 if part.metadata.reader == "dataset" else 1])


def _pattern(part: Capture) -> tuple[str, ...]:
    return *_series(part), "", *(w for w in numbered_words(part.resource) if not w.isdecimal())


def _are_siblings(one: str, other: str) -> bool:
    """Return whether both lie in one archive or workbook."""
    ancestor = re.match(r"[^/]+/.*?\.[a-zA-Z]\w*/", one)
    return bool(ancestor and other.startswith(ancestor[0]))
