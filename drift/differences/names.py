"""What two column names say of each other. That supports evidence from values, or casts doubt."""

import re


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"\d+|[^\W\d_]+|%", spaced.casefold())


def spelling(name: str) -> str:
    return "".join(words(name))


def are_alike(one: str, other: str) -> bool:
    """The same but for case, punctuation or cut words: `Market Cap`, `market_capitalization`."""
    if spelling(one) == spelling(other):
        return True
    mine, theirs = words(one), words(other)
    return len(mine) == len(theirs) and all(
        a == b
        or (a.isalpha() and min(len(a), len(b)) >= 3 and (a.startswith(b) or b.startswith(a)))
        for a, b in zip(mine, theirs, strict=True)
    )


def are_related(one: str, other: str) -> bool:
    """One is the other with words added, as `cases` and `total_cases`."""
    return extends(one, other) or extends(other, one)


def are_numbered_apart(one: str, other: str) -> bool:
    """As `pop_2019` and `pop_2020` are: members of one series, however close their values."""
    mine, theirs = (re.findall(r"\d+", name) for name in (one, other))
    return bool(mine and theirs) and mine != theirs


def extends(longer: str, name: str) -> bool:
    """As `provincia_origen` extends `provincia`."""
    return set(words(name)) < set(words(longer))
