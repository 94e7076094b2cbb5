"""Link the new columns of datasets that are described together, by `like` and by references."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa

from descriptions.column_stats import ColumnStats
from descriptions.drafts import Draft
from descriptions.markers import TODO
from descriptions.model import Column, Description
from descriptions.yaml_io.renderer import as_read_back
from table_io import Hashes, Table, decoded, key_hashes

_CONVINCING_TEXTS = 20
"""So many different texts are not all found in a key by chance, whatever the columns' names."""
_GENERIC_NAMES = ("id", "key", "code", "name", "uuid", "index")
_OWN_FIELDS = ("name", "like", "nullable", "optional", "unique")


def link_drafts(drafts: Sequence[Draft], others: Sequence[Description]) -> None:
    """Add references and `like` to the drafts. `others` are the rest of their folder."""
    described = {d.name: Description.model_validate(as_read_back(d.result.fields)) for d in drafts}
    _suggest_references(drafts, described)
    _write_likes(drafts, {other.dataset: other for other in others} | described)


def _suggest_references(drafts: Sequence[Draft], described: Mapping[str, Description]) -> None:
    tables = {draft.name: draft.table for draft in drafts if draft.table}

    @cache
    def key_of(dataset: str) -> Hashes:
        hashes = _hashes(tables[dataset], described[dataset].key)
        return np.sort(np.concatenate([np.empty(0, np.uint64), *hashes]))

    def count_found(dataset: str, columns: Sequence[str], other: str) -> int:
        """Count the other's keys that the columns hold, or return 0 if they hold anything else."""
        key = key_of(other)
        is_used = np.zeros(len(key), bool)
        for hashes in _hashes(tables[dataset], columns) if len(key) else ():
            positions = np.searchsorted(key, hashes) % len(key)
            if (key[positions] != hashes).any():
                return 0
            is_used[positions] = True
        return int(is_used.sum())

    for draft in drafts:
        own = described[draft.name]
        taken = [set(reference.columns) for reference in own.references]
        candidates = [
            (named, columns, other)
            for other in tables
            if other != draft.name and draft.table
            for columns, named in _candidates(draft, own, described[other])
        ]
        # The best name wins, and then the fullest list.
        candidates.sort(key=lambda each: (-each[0], -len(key_of(each[2]))))
        for named, columns, other in candidates:
            found = 0 if set(columns) in taken else count_found(draft.name, columns, other)
            is_twin = columns == own.key and found == len(key_of(other))
            if found >= (1 if named else _CONVINCING_TEXTS) and not is_twin:
                taken.append(set(columns))
                reference = {"columns": list(columns), "dataset": other}
                draft.result.fields.setdefault("references", []).append(reference)
                draft.result.concerns.append(
                    f"every {', '.join(columns)} is a key of {other}: "
                    "delete that reference unless it always will be"
                )


def _candidates(
    draft: Draft, own: Description, other: Description
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Yield the new columns that could hold the other's key, and how well they are named for it."""
    kinds, theirs = (
        {name: re.sub(r"^int\d+", "int", kind) for name, kind in each.types.items()}
        for each in (own, other)
    )
    new = {name: kinds[name] for name in draft.new_columns if name in kinds}
    if not other.key or not set(other.key) <= theirs.keys():
        return
    if other.key[1:]:
        is_shared = all(new.get(name) == theirs[name] for name in other.key)
        if is_shared and set(other.key) != set(own.key):
            yield other.key, 1
        return
    key, plural = _letters(other.key[0]), _letters(other.dataset)
    tables = {plural, plural.removesuffix("s"), plural.removesuffix("es")}
    tables.add(re.sub("ies$", "y", plural))
    endings = tuple(table + end for table in tables for end in (key, "id") if table)
    for name, kind in new.items():
        if kind != theirs[other.key[0]] or kind not in ("int", "string"):
            continue
        letters = _letters(name)
        if letters.endswith(endings) or (letters in tables and kind == "string"):
            yield (name,), 2
        elif letters.endswith(key) and key not in _GENERIC_NAMES:
            yield (name,), 1
        elif kind == "string" and (name,) != own.key:
            yield (name,), 0


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _hashes(table: Table, columns: Sequence[str]) -> Iterator[Hashes]:
    """Yield the hashes of the rows' values in the columns, the same for integers of any width."""
    for batch in table.batches(columns):
        arrays = [decoded(batch[name]) for name in columns]
        wide = [a.cast(pa.int64()) if pa.types.is_integer(a.type) else a for a in arrays]
        yield key_hashes(pa.record_batch(wide, list(columns)))


def _write_likes(drafts: Sequence[Draft], described: Mapping[str, Description]) -> None:
    by_name = {draft.name: draft for draft in drafts}
    new = {(draft.name, name) for draft in drafts for name in draft.new_columns}
    namesakes = defaultdict[tuple[str, str], list[tuple[str, Column]]](list)
    for dataset, description in described.items():
        for column in description.columns:
            # Each table's `id` is its own.
            is_own = description.key == (column.name,) and _letters(column.name) in _GENERIC_NAMES
            if not (column.like or column.removed or is_own or column.type == "geometry"):
                namesakes[column.name, column.type].append((dataset, column))

    def rank(namesake: tuple[str, Column]) -> tuple[bool, bool, bool, int, int]:
        """Put first the column that is the best one to explain."""
        dataset, column = namesake
        key = described[dataset].key
        return (
            column.description in (None, TODO),
            (dataset, column.name) in new,
            key != (column.name,),
            len(key) if column.name in key else len(described[dataset].columns) + 100,
            -len(column.values or ()),
        )

    entries = {(d.name, c["name"]): c for d in drafts for c in d.result.fields.get("columns", ())}
    likes = defaultdict[str, list[str]](list)
    for (name, _), columns in namesakes.items():
        origins: list[tuple[str, Column]] = []
        for dataset, column in sorted(columns, key=rank):
            origin = None
            if (dataset, name) in new and column.description == TODO:
                result = by_name[dataset].result
                if seen := (result.stats or {}).get(name):
                    origin = next((each for each, its in origins if _fits(seen, its)), None)
            if origin is None:
                origins.append((dataset, column))
                continue
            entry, seeded = entries[dataset, name], by_name[dataset].seed.columns.get(name, {})
            kept = {k: v for k, v in entry.items() if k in _OWN_FIELDS or k in seeded}
            entry.clear()
            entry |= {"name": name, "like": f"{origin}.{name}"} | kept
            likes[dataset].append(entry["like"])
    for dataset, taken in likes.items():
        by_name[dataset].result.concerns.append(
            f"make sure that its columns mean the same as {', '.join(taken)}, which they are `like`"
        )


def _fits(seen: ColumnStats, origin: Column) -> bool:
    """Return whether a column's data keeps to the values and range that it would inherit."""
    if origin.permitted and (seen.values is None or not seen.values <= set(origin.permitted)):
        return False
    if not (origin.bounds and seen.span):
        return True
    (low, high), (least, most) = origin.bounds, seen.span
    return (low is None or least >= low) and (high is None or most <= high)
