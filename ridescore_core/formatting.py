"""Format counts, ranges, lists and other people's text for a person to read."""

import unicodedata
from collections.abc import Sequence

HIDDEN = "(hidden)"
"""Stands for a value of a column that is tagged `pii`."""

_CONTROL_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in emoji


def span(ends: tuple[float | None, float | None] | None) -> str | None:
    """Format a range as `0 to 100` or `at least 0`. Return None if both ends are open."""
    low, high = ends or (None, None)
    if low is None:
        return None if high is None else f"at most {high}"
    return f"at least {low}" if high is None else f"{low} to {high}"


def format_value(value: object) -> str:
    """Format a value or a list as a description would have it, such as `[0, null]`."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return "null" if value is None else str(value)


def first_few(things: Sequence[str], most: int) -> list[str]:
    """Return at most `most` items, followed by a count of the rest."""
    return [*things[:most], *and_more(len(things) - most)]


def and_more(left_out: int) -> list[str]:
    return [f"and {left_out:,} more"] if left_out > 0 else []


def printable(text: object) -> str:
    """Return the text on one line, with its control characters escaped."""
    return "".join(
        ascii(c)[1:-1]
        if unicodedata.category(c) in _CONTROL_CATEGORIES and c not in _JOINERS
        else c
        for c in str(text)
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
