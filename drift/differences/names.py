"""What two column names say of each other. That supports evidence from values, or casts doubt."""

import re

from drift.profiles.value_formats import MONTHS

_SHORTEST_CUT = 3


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+|%", spaced.casefold())


def numbered_words(name: str) -> list[str]:
    """With each month as its number, and no number padded with zeros."""
    return [str(MONTHS.get(word, word)).lstrip("0") or "0" for word in words(name)]


def spelling(name: str) -> str:
    return "".join(words(name))


def likeness(one: str, other: str) -> float:
    """The share of their letters that two names have in common, in runs of three."""
    mine, theirs = (
        {text[i : i + 3] for i in range(len(text) - 2)}
        for text in (f" {spelling(one)} ", f" {spelling(other)} ")
    )
    return 2 * len(mine & theirs) / max(len(mine) + len(theirs), 1)


def are_alike(one: str, other: str) -> bool:
    """The same but for case, punctuation or cut words, as `Pop Total` and `population_total`."""
    if spelling(one) == spelling(other):
        return True
    mine, theirs = words(one), words(other)
    return len(mine) == len(theirs) and all(
        a == b
        or (
            a.isalpha()
            and min(len(a), len(b)) >= _SHORTEST_CUT
            and (a.startswith(b) or b.startswith(a))
        )
        for a, b in zip(mine, theirs, strict=True)
    )


def are_numbered_apart(one: str, other: str) -> bool:
    """As `pop_2019` and `pop_2020` are: members of one series, however close their values."""
    mine, theirs = (re.findall(r"\d+", name) for name in (one, other))
    return bool(mine and theirs) and mine != theirs


def extends(longer: str, name: str) -> bool:
    """As `home_city` extends `city`."""
    return set(words(name)) < set(words(longer))
