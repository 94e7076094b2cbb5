"""Link the new columns of datasets that are described together, by `like` and by references."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from descriptions.column_matching import normalized_name
from descriptions.column_stats import ColumnStats
from descriptions.drafts import Draft
from descriptions.filling import faults_in
from descriptions.keys import unique_identifiers
from descriptions.markers import TODO
from descriptions.model import Column, Description
from descriptions.yaml_io.renderer import as_read_back
from table_io import Hashes, Table, decoded, key_hashes

_MIN_MATCHING_TEXTS = 20
"""So many different texts are not all found in a key by chance, whatever the columns' names."""
_GENERIC_NAMES = ("id", "key", "code", "name", "uuid", "index")
_OWN_FIELDS = ("name", "like", "nullable", "optional", "unique")


@dataclass
class _Target:
    """Unique columns that other datasets could refer to."""

    draft: Draft
    table: Table
    description: Description
    columns: tuple[str, ...]

    @cached_property
    def hashes(self) -> Hashes:
        return np.sort(np.concatenate([np.empty(0, np.uint64), *_hashes(self.table, self.columns)]))

    def count_used(self, table: Table, columns: Sequence[str]) -> int:
        """Count its values that a table's columns hold, or return 0 if they hold any other."""
        is_used = np.zeros(len(self.hashes), bool)
        for hashes in _hashes(table, columns) if len(is_used) else ():
            positions = np.searchsorted(self.hashes, hashes) % len(is_used)
            if (self.hashes[positions] != hashes).any():
                return 0
            is_used[positions] = True
        return int(is_used.sum())


def link_drafts(drafts: Sequence[Draft], others: Sequence[Description]) -> None:
    """Add references and `like` to the drafts. `others` are the rest of their folder."""
    drafts = [draft for draft in drafts if not faults_in(draft.result.fields)]
    targets = [target for draft in drafts for target in _targets(draft)]
    for draft in drafts:
        _suggest_references(draft, targets)
    _write_likes(drafts, {each.dataset: each for each in (*others, *map(_description, drafts))})


def _description(draft: Draft) -> Description:
    return Description.model_validate(as_read_back(draft.result.fields))


def _targets(draft: Draft) -> Iterator[_Target]:
    """Yield a dataset's key, its unique columns, and its new identifiers that do not repeat."""
    if not (draft.table and (stats := draft.result.stats)):
        return
    own = _description(draft)
    new = unique_identifiers(draft.table, (stats[n] for n in draft.new_columns if n in stats))
    unique = [(name,) for name in (*(c.name for c in own.columns if c.unique), *new)]
    for columns in dict.fromkeys([own.key, *unique]):
        if columns and set(columns) <= stats.keys():
            yield _Target(draft, draft.table, own, columns)


def _suggest_references(draft: Draft, targets: Sequence[_Target]) -> None:
    if not (draft.table and (stats := draft.result.stats)):
        return
    own = _description(draft)
    new = {name: _kind(stats[name].type) for name in draft.new_columns if name in stats}
    taken = [set(reference.columns) for reference in own.references]
    candidates = [
        (fit, columns, target)
        for target in targets
        if target.draft is not draft
        for columns, fit in _candidates(new, own.key, target)
    ]
    # The best name wins, and then the fullest list.
    candidates.sort(key=lambda each: (-each[0], -len(each[2].hashes)))
    for fit, columns, target in candidates:
        used = 0 if set(columns) in taken else target.count_used(draft.table, columns)
        is_copy = used == len(target.hashes) == stats[columns[0]].filled
        if used < (1 if fit else _MIN_MATCHING_TEXTS) or is_copy:
            continue
        taken.append(set(columns))
        other = target.draft
        reference = {"columns": list(columns), "dataset": other.name}
        if target.columns != target.description.key:
            reference["to"] = list(target.columns)
            for entry in other.result.fields["columns"]:
                entry |= {"unique": True} if (entry["name"],) == target.columns else {}
        draft.result.fields.setdefault("references", []).append(reference)
        draft.result.concerns.append(
            f"every {', '.join(columns)} is found in {other.name}: "
            "delete that reference unless it always will be"
        )


def _candidates(
    new: Mapping[str, str], own_key: tuple[str, ...], target: _Target
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Yield the new columns that could refer to a target, with how well their names fit it."""
    types = target.description.types
    theirs = {name: _kind(types[name]) for name in target.columns}
    if target.columns[1:]:
        if theirs.items() <= new.items() and theirs.keys() != set(own_key):
            yield target.columns, 1
        return
    [(key, kind)], plural = theirs.items(), normalized_name(target.draft.name)
    tables = {plural, plural.removesuffix("s"), plural.removesuffix("es")}
    tables.add(re.sub("ies$", "y", plural))
    key = normalized_name(key)
    endings = tuple(table + end for table in tables for end in (key, "id") if table)
    for name in new if kind in ("int", "string") else ():
        letters = normalized_name(name)
        if new[name] != kind:
            continue
        if letters.endswith(endings) or (letters in tables and kind == "string"):
            yield (name,), 2
        elif key not in _GENERIC_NAMES and (letters == key or (key[3:] and letters.endswith(key))):
            yield (name,), 1
        elif kind == "string" and (name,) != own_key:
            yield (name,), 0


def _kind(column_type: str) -> str:
    return "int" if column_type.startswith("int") else column_type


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
            is_own = (
                description.key == (column.name,) and normalized_name(column.name) in _GENERIC_NAMES
            )
            if not (column.like or column.removed or is_own or column.type == "geometry"):
                namesakes[column.name, column.type].append((dataset, column))

    def rank(namesake: tuple[str, Column]) -> tuple[bool, bool, bool, int, float]:
        """Put first the column that is the best one to explain."""
        dataset, column = namesake
        key = described[dataset].key
        return (
            column.description in (None, TODO),
            (dataset, column.name) in new,
            key != (column.name,) and not column.unique,
            -len(column.values or ()),
            len(key) if column.name in key else math.inf,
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
            for field in entry.keys() - {*_OWN_FIELDS, *seeded}:
                del entry[field]
            entry["like"] = f"{origin}.{name}"
            likes[dataset].append(entry["like"])
    for dataset, taken in likes.items():
        by_name[dataset].result.concerns.append(
            f"make sure that its columns mean the same as {', '.join(taken)}, which they are `like`"
        )


def _fits(seen: ColumnStats, origin: Column) -> bool:
    """Return whether a column's data keeps to the values and range that it would inherit."""
    if origin.permitted and (seen.values is None or not seen.values <= set(origin.permitted)):
        return False
    return not seen.has_number_outside(origin.bounds)
