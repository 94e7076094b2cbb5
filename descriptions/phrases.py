"""Ranges and lists, worded in one way for the terminal, Dagster's pages and the package's."""

from collections.abc import Sequence


def span(ends: tuple[float | None, float | None] | None) -> str | None:
    """Such as `0 to 100` or `at least 0`. None where both ends are open."""
    low, high = ends or (None, None)
    if low is None:
        return None if high is None else f"at most {high}"
    return f"at least {low}" if high is None else f"{low} to {high}"


def as_typed(value: object) -> str:
    """A key, a range or one value, much as a description has it: `[0, null]`."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_typed, value))}]"
    return "null" if value is None else str(value)


def first_few(things: Sequence[str], most: int) -> list[str]:
    """So many of them, and then `and_more`."""
    return [*things[:most], *and_more(len(things) - most)]


def and_more(left_out: int) -> list[str]:
    return [f"and {left_out:,} more"] if left_out > 0 else []
