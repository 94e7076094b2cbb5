"""Put the rows of a row diff side by side, within a fixed number of cells.

A table that fits is taken whole. Of a larger one, the rows that differ and the rest are sampled
apart, so that a change to a few rows in a million is still seen.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.row_diff import RowDiff
from data_package.sql import Connection
from drift import (
    Cells,
    PairedColumn,
    PairedRows,
    ValueKind,
    inferred_key,
    rounding_step,
    side_by_side,
    traits_of,
)
from table_io import NUMERIC_TYPES, Hashes, count_distinct, mix

MAX_CELLS = 2_000_000
MAX_ROWS, MIN_ROWS = 100_000, 2_000
"""Each version gives at most this many cells and rows, unless that would leave too few rows."""
_LONGEST_TEXT = 300
_LONGEST_LABEL = 60
_PLENTY = 0.2
"""The share of all rows that must match apart from a key's column, for that to have changed."""
_DAY = 86_400
_EPOCH = date(1970, 1, 1)

Positions = np.ndarray


@dataclass(frozen=True)
class _Sample:
    cells: Mapping[str, Cells]
    texts: Mapping[str, pa.Array]
    weights: np.ndarray


def paired_rows(diff: RowDiff, old_names: Mapping[str, str], by_key: bool) -> PairedRows:
    """Pair the rows. `old_names` gives the earlier name of each column that is to be compared.

    Without `by_key`, no row of one version is taken to be in the other.
    """
    compared = [name for name in diff.compared if name in old_names]
    key = diff.key or inferred_key(diff.old.rows.projected(compared))
    kinds = {
        name: _kind(diff.old.types[was], diff.new.types[name]) for name, was in old_names.items()
    }
    with diff.database() as database:
        old = _sample(database, diff, "old", old_names, kinds, key)
        new = _sample(database, diff, "new", {name: name for name in old_names}, kinds, key)
    pairs = _pairs(old, new, compared if by_key else [], key, bool(diff.key))
    old_rows, new_rows = side_by_side(*pairs, len(old.weights), len(new.weights))

    def column(name: str) -> PairedColumn:
        was, now = old.cells[name].take(old_rows), new.cells[name].take(new_rows)

        def label(row: int) -> str:
            side, rows, cells = (old, old_rows, was) if old_rows[row] >= 0 else (new, new_rows, now)
            if kinds[name] == "date" and 0 < cells.numbers[row] + _EPOCH.toordinal() < 3_652_059:
                return str(_EPOCH + timedelta(cells.numbers[row]))
            text = str(side.texts[name][rows[row]].as_py())[:_LONGEST_LABEL]
            return repr(text) if kinds[name] == "text" else text

        step = rounding_step(now.numbers[np.isfinite(now.numbers)][:1000])
        has_traits = kinds[name] == "date" or diff.old.types[old_names[name]] == "string"
        return PairedColumn(name, kinds[name], was, now, step, label, has_traits)

    weights = np.where(
        old_rows >= 0, np.append(old.weights, 1)[old_rows], np.append(new.weights, 1)[new_rows]
    )
    return PairedRows(list(map(column, old_names)), old_rows >= 0, new_rows >= 0, weights)


def _kind(*types: str) -> ValueKind:
    """Return how a column is compared. One that was retyped is read as its stricter type."""
    if {"date", "timestamp"} & set(types):
        return "date"
    return "number" if set(NUMERIC_TYPES) & set(types) else "text"


def _sample(
    database: Connection,
    diff: RowDiff,
    view: str,
    names: Mapping[str, str],
    kinds: Mapping[str, ValueKind],
    key: list[str],
) -> _Sample:
    dataset: Dataset = getattr(diff, view)
    selected = []
    for name, own_name in names.items():
        alias, stored = diff.aliases[own_name], dataset.types[own_name]
        text = "''" if stored == "geometry" else f"left({alias}::VARCHAR, {_LONGEST_TEXT})"
        value = "NULL::DOUBLE"
        if kinds[name] != "text":
            source = text if _kind(stored) != kinds[name] else alias
            value = f"try_cast({source} AS {'TIMESTAMP' if kinds[name] == 'date' else 'DOUBLE'})"
        is_retyped = name not in diff.compared and stored != "geometry"
        content = (
            (text if kinds[name] == "text" or stored == "string" else value)
            if is_retyped
            else alias
        )
        hashed = f"CASE WHEN {alias} IS NULL THEN 0 ELSE hash({content}) | 1 END::UBIGINT"
        selected += [hashed, value, text]
    query = f"SELECT {', '.join(selected)}, weight::DOUBLE FROM ({_chosen(diff, view, key)})"
    *arrays, weights = (each.combine_chunks() for each in database.sql(query).to_arrow_table())
    cells, texts = {}, {}
    for n, name in enumerate(names):
        hashes, values, texts[name] = arrays[3 * n : 3 * n + 3]
        traits = traits_of(values if kinds[name] == "date" else texts[name])
        if kinds[name] == "date":
            micros = values.cast(pa.int64()).cast(pa.float64(), safe=False)
            values = pc.floor(pc.divide(micros, _DAY * 1e6))
        cells[name] = Cells(hashes.to_numpy(), values.to_numpy(zero_copy_only=False), traits)
    return _Sample(cells, texts, weights.to_numpy())


def _chosen(diff: RowDiff, view: str, key: list[str]) -> str:
    """Return a query for one version's sampled rows, each with the number that it stands for."""
    room = int(np.clip(MAX_CELLS // len(diff.aliases), MIN_ROWS, MAX_ROWS))
    rows, counts = max(diff.old.row_count, diff.new.row_count), diff.row_changes
    if rows <= room:
        return f"SELECT *, 1 AS weight FROM {view}"
    differing = counts.changed.count + max(counts.added.count, counts.removed.count)
    usual, special = 2 * rows / room, max(2 * differing / room, 1)

    def hashed(columns: list[str], prefix: str = "") -> str:
        return f"hash({', '.join(prefix + diff.aliases[name] for name in columns)})"

    # The same keys are drawn from both versions. Rows that no key tells apart are drawn by number.
    rank = hashed(key) if key else "hash(row_number() OVER ())"
    weight = str(usual)
    if identity := diff.key or diff.compared:
        differs = f"{hashed(identity)} IN (SELECT {hashed(identity, f'{view}_')} FROM diff)"
        weight = f"CASE WHEN {differs} THEN {special} ELSE {usual} END"
    ranked = f"SELECT *, {rank} / 2 ** 64 AS rank FROM {view}"
    return f"""FROM (SELECT *, {weight} AS weight FROM ({ranked}) WHERE rank * {special} < 1)
        WHERE rank * weight < 1 LIMIT {4 * room}"""


def _pairs(
    old: _Sample, new: _Sample, columns: list[str], key: list[str], is_declared: bool
) -> tuple[Positions, Positions]:
    """Pair equal rows, then rows with one key, then rows that differ in one column alone."""
    # A stamp that is the same on every row would keep all rows from being equal.
    columns = [n for n in columns if n in key or count_distinct(old.cells[n].hashes) > 1]
    left = [np.arange(len(side.weights)) for side in (old, new)]
    pairs = [[np.empty(0, np.intp)], [np.empty(0, np.intp)]]
    if not columns:
        return pairs[0][0], pairs[1][0]
    salts = {name: np.uint64(n) for n, name in enumerate(columns)}

    def combined(names: list[str]) -> list[Hashes]:
        return [
            sum(
                (mix(side.cells[n].hashes + salts[n]) for n in names),
                np.zeros(len(side.weights), np.uint64),
            )
            for side in (old, new)
        ]

    def join(hashes: list[Hashes], fewest: float = 0, repeats: bool = True) -> None:
        sides = [_numbered(each[rows], repeats) for each, rows in zip(hashes, left, strict=True)]
        _, *found = np.intersect1d(sides[0][0], sides[1][0], return_indices=True)
        if len(found[0]) >= fewest:
            for n, (_, places) in enumerate(sides):
                pairs[n].append(left[n][places[found[n]]])
                left[n] = np.delete(left[n], places[found[n]])

    def without(name: str) -> list[Hashes]:
        return [row - cell for row, cell in zip(whole, combined([name]), strict=True)]

    join(whole := combined(columns))
    plenty = max(_PLENTY * len(old.weights), len(left[0]) * _PLENTY * 2)
    for name in key if len(columns) > 1 else ():
        join(without(name), plenty, repeats=False)
    if key:
        join(combined(key))
    for name in columns if len(columns) > 1 and not is_declared else ():
        if len(left[0]) and len(left[1]):
            join(without(name), len(left[0]) * _PLENTY, repeats=name not in key)
    return np.concatenate(pairs[0]), np.concatenate(pairs[1])


def _numbered(hashes: Hashes, repeats: bool) -> tuple[Hashes, Positions]:
    """Return distinct hashes with their positions. Repeats are numbered, or else left out."""
    order = np.argsort(hashes, kind="stable")
    ordered = hashes[order]
    first, end = (np.searchsorted(ordered, ordered, side) for side in ("left", "right"))
    numbered = ordered + (np.arange(len(order)) - first).astype(np.uint64)
    return (numbered, order) if repeats else (numbered[end - first == 1], order[end - first == 1])
