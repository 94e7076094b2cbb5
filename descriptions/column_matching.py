"""Match removed columns with added ones, for `describe` and for drift.

This module compares names and positions, and picks the matches. Each caller adds what it knows of
the values: a description has their type and range, and a snapshot has a sample of them.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

Match = tuple[str, str]
"""The names of a removed column and an added one."""
_SHORTEST_ABBREVIATION = 3


def name_words(name: str) -> list[str]:
    """Split a name into lower-case words and numbers: `popTotal2020` has three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+|%", spaced.casefold())


def normalized_name(name: str) -> str:
    """Return the name in lower case, without spaces or punctuation."""
    return "".join(name_words(name))


def name_similarity(one: str, other: str) -> float:
    """Return the share of trigrams that two names have in common, from 0 to 1."""
    mine, theirs = (
        {text[i : i + 3] for i in range(len(text) - 2)}
        for text in (f" {normalized_name(one)} ", f" {normalized_name(other)} ")
    )
    return 2 * len(mine & theirs) / max(len(mine) + len(theirs), 1)


def is_same_name(one: str, other: str) -> bool:
    """Whether names differ only in case, punctuation or abbreviation, as `Pop` and `population`."""
    if normalized_name(one) == normalized_name(other):
        return True
    mine, theirs = name_words(one), name_words(other)
    return len(mine) == len(theirs) and all(
        a == b
        or (
            a.isalpha()
            and min(len(a), len(b)) >= _SHORTEST_ABBREVIATION
            and (a.startswith(b) or b.startswith(a))
        )
        for a, b in zip(mine, theirs, strict=True)
    )


def differ_in_number(one: str, other: str) -> bool:
    """Whether two names are different members of a series, as `pop_2019` and `pop_2020` are."""
    mine, theirs = (re.findall(r"\d+", name) for name in (one, other))
    return bool(mine and theirs) and mine != theirs


def position_similarity(before: Sequence[str], after: Sequence[str]) -> Callable[[str, str], float]:
    """Return a function that scores a match's position: a half for each side on which it agrees."""
    old, new = _positions(before, set(after)), _positions(after, set(before))
    return lambda removed, added: len(old[removed] & new[added]) / 2


def _positions(names: Sequence[str], kept: Collection[str]) -> dict[str, set[object]]:
    """Return each column's nearest kept neighbour on each side, with its distance from it."""
    positions: dict[str, set[object]] = {name: set() for name in names}
    for step in (1, -1):
        neighbour, distance = None, 0
        for name in names[::step]:
            neighbour, distance = (name, 0) if name in kept else (neighbour, distance + step)
            positions[name].add((neighbour, distance))
    return positions


def best_matches(scores: Mapping[Match, float], lead: Callable[[float], float]) -> list[Match]:
    """Return the matches that beat every rival for both their columns, then repeat on the rest.

    `lead` gives the margin by which a top score must win.
    """
    contests = defaultdict(list)
    for match in scores:
        for column in match:
            contests[column].append(match)
    leaders = {}
    for column, matches in contests.items():
        top = max(scores[match] for match in matches)
        leaders[column] = [match for match in matches if scores[match] > top - lead(top)]
    won = [match for match in scores if leaders[match[0]] == leaders[match[1]] == [match]]
    taken = {name for match in won for name in match}
    rest = {match: score for match, score in scores.items() if taken.isdisjoint(match)}
    return won + best_matches(rest, lead) if won else []
