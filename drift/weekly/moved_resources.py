"""Match a resource that has gone to a new one, which is the same table under another name."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple, Self

from drift.identity import (
    differ_only_in_width,
    have_same_rows,
    match_columns,
    numbered_words,
    rows_are_retained,
    smallest_hashes,
)
from drift.snapshot import SchemaSnapshot
from drift.store.history import History
from drift.store.records import BaselineState, Capture, DamagedRow, Notice

_CANDIDATES = 4
"""A new table is compared with so many by name and so many by content: the work stays linear."""
_INDEXED_COLUMNS = 8
_KEPT_COLUMNS = 0.5
"""The share of columns that a moved table keeps: of the narrower table, if the name is equal."""
_SAME = 2
_ENDING_OR_VERSION = re.compile(r"(\.[a-z]\w{1,6}){1,2}$|(?<![a-z])v\d+(?![a-z])", re.IGNORECASE)
_UNIQUE_ID = re.compile(r"^[0-9a-f-]{32,}$")
_STOP_WORDS = {"data", "download", "export", "rows", "table", "sheet", "csv", "the", "of", "and"}


class _Similarity(NamedTuple):
    """How alike two tables are. An earlier field outranks a later one."""

    same_link: bool
    same_rows: bool
    name: int
    title: int
    folder_words: int


@dataclass(frozen=True)
class _Label:
    """The words and links by which a table is known, apart from its content."""

    name: frozenset[str]
    title: frozenset[str]
    folders: frozenset[str]
    links: frozenset[str]
    """Its address, and the id that its catalogue gave it."""

    @classmethod
    def of(cls, capture: Capture) -> Self:
        metadata, steps = capture.metadata, capture.resource.split("/")
        path, title, links, within = steps[1:] or steps, "", [metadata.address], steps[1:]
        if metadata.title or metadata.file_name:  # It is named entry/dataset/id[/member].
            within, links = steps[3:], links + _UNIQUE_ID.findall(steps[2])
            path, title = [steps[1], metadata.file_name, *within], metadata.title
        *folders, name = (_words(_ENDING_OR_VERSION.sub("", step)) for step in path)
        return cls(
            name or frozenset().union(*folders[-1:]),
            _words(title and " ".join([title, *within])),
            frozenset().union(*folders),
            frozenset("/".join([link, *within]) for link in links if link),
        )

    @property
    def tokens(self) -> set[Hashable]:
        wholes = filter(None, [self.name, self.title, self.name | self.folders])
        return {*wholes, *self.links, *self.name, *self.title, *self.folders}


def find_moved(
    history: History,
    waiting: Sequence[Capture],
    states: Mapping[str, BaselineState],
    departures: Mapping[str, Notice],
) -> tuple[dict[str, str], dict[str, Notice]]:
    """Return the old name of each new resource that has moved, and the notices about moves.

    A pair is taken where each is the other's best match, and no other is as good.
    """
    new = {c.resource: c for c in reversed(waiting) if c.resource not in states}
    gone = {
        name: capture
        for name, notice in departures.items()
        if notice.kind not in ("rekeyed", "duplicate")
        and name in states
        and (capture := states[name].baseline)
    }
    matches = _matches(history, gone, new) if gone and new else {}
    by_old: defaultdict[str, dict[str, _Similarity]] = defaultdict(dict)
    for name, olds in matches.items():
        for old, similarity in olds.items():
            by_old[old][name] = similarity
    chosen = {old: _best(names) for old, names in by_old.items()}
    moved = {n: o for n, olds in matches.items() if (o := _best(olds)) and chosen[o] == n}
    taken, notices = set(moved.values()), {}
    for name, olds in matches.items():
        if name in moved:
            detail = f"it is {moved[name]} under a new name, and continues its history"
            notices[name] = Notice(name, "rekeyed", detail, departures[moved[name]].last_capture)
        elif several := sorted(olds.keys() - taken):
            detail = f"it matches {', '.join(several)}, but not uniquely,"
            notices[name] = Notice(name, "ambiguous", f"{detail} so it starts a history of its own")
    return moved, notices


def _matches(
    history: History, gone: Mapping[str, Capture], new: Mapping[str, Capture]
) -> dict[str, dict[str, _Similarity]]:
    """Return, for each new table, the gone ones that it is like. A damaged one is like none."""
    load = lru_cache(maxsize=10 * _CANDIDATES)(history.snapshot)
    index: defaultdict[Hashable, list[str]] = defaultdict(list)
    labels: dict[str, _Label] = {}
    for name, capture in sorted(gone.items()):
        with suppress(DamagedRow):
            snapshot, labels[name] = load(capture.snapshot), _Label.of(capture)
            for token in labels[name].tokens | _content_tokens(snapshot):
                index[token].append(name)

    def candidates(tokens: set[Hashable]) -> set[str]:
        votes: Counter[str] = Counter()
        for names in filter(None, map(index.get, tokens)):
            for name in names[:_CANDIDATES]:
                votes[name] += len(labels) // len(names)  # A rare clue weighs most.
        return set(nlargest(_CANDIDATES, sorted(votes), key=votes.__getitem__))

    matches: dict[str, dict[str, _Similarity]] = {}
    for name, capture in new.items():
        with suppress(DamagedRow):
            label, snapshot = _Label.of(capture), load(capture.snapshot)
            for old in candidates(label.tokens) | candidates(_content_tokens(snapshot)):
                if alike := _similarity(labels[old], label, load(gone[old].snapshot), snapshot):
                    matches.setdefault(name, {})[old] = alike
    return matches


def _content_tokens(snapshot: SchemaSnapshot) -> set[Hashable]:
    varied = nlargest(_INDEXED_COLUMNS, snapshot.columns, key=lambda column: column.distinct)
    values = (value for column in varied for value in smallest_hashes(column))
    return {*snapshot.row_hashes, tuple(sorted(snapshot.by_name)), *values}


def _similarity(
    was: _Label, now: _Label, old: SchemaSnapshot, new: SchemaSnapshot
) -> _Similarity | None:
    """Return None unless they share a link or their rows, or a name and most columns."""
    same_link, same_rows = bool(was.links & now.links), have_same_rows(old, new)
    name, title = _alike(was.name, now.name), _alike(was.title, now.title)
    if not (same_link or same_rows):
        pairs, widths = match_columns(old, new), (len(old.columns), len(new.columns))
        kept = len(pairs) / max((min if _SAME in (name, title) else max)(widths), 1)
        if kept < _KEPT_COLUMNS:
            return None
        is_next_part = _are_parts(was.name, now.name) or _are_parts(was.title, now.title)
        is_named = title or (name and not _numbered_apart(was.title, now.title))
        same_rows = differ_only_in_width(old, new, pairs)
        if not (
            is_named or same_rows or (not is_next_part and rows_are_retained(pairs, min(widths)))
        ):
            return None
    return _Similarity(same_link, same_rows, name, title, len(was.folders & now.folders))


def _best(matches: Mapping[str, _Similarity]) -> str | None:
    first, *second = nlargest(2, matches, key=matches.__getitem__)
    return None if second and matches[second[0]] == matches[first] else first


def _words(text: str) -> frozenset[str]:
    return frozenset(numbered_words(text)) - _STOP_WORDS


def _alike(one: frozenset[str], other: frozenset[str]) -> int:
    """Return `_SAME` for the same words, 1 where one has words added, and otherwise 0."""
    return (one <= other) + (other <= one) if one and other else 0


def _are_parts(one: frozenset[str], other: frozenset[str]) -> bool:
    """Return whether two names are numbered apart, and do not each have a word of their own."""
    own_words = (any(not word.isdigit() for word in own) for own in (one - other, other - one))
    return _numbered_apart(one, other) and not all(own_words)


def _numbered_apart(one: frozenset[str], other: frozenset[str]) -> bool:
    """Return whether each name has a number of its own, as two parts of a series do."""
    return all(any(map(str.isdigit, own)) for own in (one - other, other - one))
