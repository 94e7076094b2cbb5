"""Recognise a resource that has gone under the new name of one that has come."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from heapq import nlargest
from itertools import chain, islice

from msgspec.structs import replace

from drift.identity import SHARED_ROWS, differ_only_in_width, hold_same_rows
from drift.snapshot import SchemaSnapshot

_MATCHES_NAMED = 5
_TELLING_COLUMNS = _TELLING_VALUES = 8


def match_rekeyed(
    gone: Mapping[str, str], new: Mapping[str, str], load: Callable[[str], SchemaSnapshot]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each new resource's one forerunner; and the matches of those for which that is in doubt.

    `gone` and `new` give each resource's snapshot by the digest that `load` takes.
    """
    rows, widths = {}, {}
    holders: defaultdict[str | int, list[str]] = defaultdict(list)
    for name, digest in gone.items():
        snapshot = load(digest)
        rows[name], widths[name] = replace(snapshot, columns=()), len(snapshot.columns)
        for row in snapshot.row_hashes:
            holders[row].append(name)
        for value in _telling_values(snapshot):
            holders[value].append(name)

    def by_rows(snapshot: SchemaSnapshot) -> Iterator[str]:
        # A match lacks few of these rows, so it holds one of the rarest. Rows that every file
        # has are thus never looked up.
        lists = sorted((holders.get(row, []) for row in snapshot.row_hashes), key=len)
        tried = set()
        for name in chain.from_iterable(lists[: round((1 - SHARED_ROWS) * len(lists)) + 1]):
            if name not in tried and hold_same_rows(rows[name], snapshot):
                yield name
            tried.add(name)

    def by_values(snapshot: SchemaSnapshot) -> Iterator[str]:
        # A column more or less changes every row's hash, but not the rare values in the others.
        lists = (holders.get(value, []) for value in _telling_values(snapshot))
        votes = Counter(name for names in lists if len(names) <= _MATCHES_NAMED for name in names)
        for name, _ in votes.most_common(_MATCHES_NAMED):
            other_width = widths[name] != len(snapshot.columns)
            if other_width and differ_only_in_width(load(gone[name]), snapshot):
                yield name

    def matches(snapshot: SchemaSnapshot) -> list[str]:
        return sorted(islice(by_rows(snapshot), _MATCHES_NAMED)) or sorted(by_values(snapshot))

    found = {name: matches(load(digest)) for name, digest in new.items()}
    claims = Counter(chain.from_iterable(found.values()))
    sure = {name: old[0] for name, old in found.items() if len(old) == 1 == claims[old[0]]}
    return sure, {name: old for name, old in found.items() if old and name not in sure}


def _telling_values(snapshot: SchemaSnapshot) -> set[int]:
    varied = nlargest(_TELLING_COLUMNS, snapshot.columns, key=lambda column: column.distinct)
    return {value for column in varied for value in islice(column.value_counts, _TELLING_VALUES)}
