"""Recognise a resource that has gone under the new name of one that has come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from msgspec.structs import replace

from drift.identity import SHARED_ROWS, hold_same_rows
from drift.snapshot import SchemaSnapshot

_MATCHES_NAMED = 5

Named = Iterable[tuple[str, SchemaSnapshot]]


def match_rekeyed(gone: Named, new: Named) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each new resource's one forerunner; and the matches of those for which that is in doubt."""
    rows = {name: replace(snapshot, columns=()) for name, snapshot in gone}
    holders = defaultdict(list)
    for name, snapshot in rows.items():
        for row in snapshot.row_hashes:
            holders[row].append(name)

    def matches(snapshot: SchemaSnapshot) -> Iterator[str]:
        # A match lacks few of these rows, so it holds one of the rarest. Rows that every file
        # has are thus never looked up.
        lists = sorted((holders.get(row, []) for row in snapshot.row_hashes), key=len)
        tried = set()
        for name in chain.from_iterable(lists[: round((1 - SHARED_ROWS) * len(lists)) + 1]):
            if name not in tried and hold_same_rows(rows[name], snapshot):
                yield name
            tried.add(name)

    found = {name: sorted(islice(matches(snapshot), _MATCHES_NAMED)) for name, snapshot in new}
    claims = Counter(chain.from_iterable(found.values()))
    sure = {name: old[0] for name, old in found.items() if len(old) == 1 == claims[old[0]]}
    return sure, {name: old for name, old in found.items() if old and name not in sure}
