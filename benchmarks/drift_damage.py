"""How much damage, planted in real refreshes, drift sees, and what the hold on a package stops.

python -m benchmarks.drift_damage FOLDER...   # each with a cases.json of labelled pairs
"""

import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from benchmarks.drift_pairs import Pair, read_pairs, snapshot_of, table_of
from data_package.dataset import Dataset
from data_package.hold_rules import signs_of_damage
from data_package.row_diff import row_diffs_between
from descriptions.model import Description
from drift.diff import diff_snapshots
from drift.profiles.chunks import as_floats, is_number

Damage = Callable[[np.ndarray, np.random.Generator], np.ndarray]

TO_ROWS: dict[str, Damage] = {
    "four rows in five lost": lambda rows, random: rows[random.random(len(rows)) < 0.2],
    "cut after a third of its rows": lambda rows, _: rows[: len(rows) // 3],
    "every row twice": lambda rows, _: np.tile(rows, 2),
}
TO_NUMBERS: dict[str, Damage] = {
    "four values in five null": lambda v, random: np.where(random.random(len(v)) < 0.8, np.nan, v),
    "all -999": lambda v, _: np.full(len(v), -999.0),
    "sign changed": lambda v, _: -v,
    "3 to 8 times larger": lambda v, random: v * random.uniform(3, 8, len(v)),
}
TO_POINTS: dict[str, Damage] = {
    "axes swapped": lambda points, _: points[:, ::-1],
    "moved by half a degree": lambda points, _: points + 0.5,
}
FEWEST_VALUES = 5
"""Damage is planted in a column with at least this many different numbers."""


class Planted(NamedTuple):
    kind: str
    column: str | None
    before: pa.Table
    after: pa.Table


def planted(pair: Pair, random: np.random.Generator) -> Iterator[Planted]:
    before, after = pair.before, pair.after
    for kind, damage in TO_ROWS.items():
        yield Planted(kind, None, before, after.take(damage(np.arange(len(after)), random)))
    varied = [
        field.name
        for field in after.schema
        if is_number(field.type) and field.name in before.column_names
        if pc.count_distinct(after[field.name]).as_py() >= FEWEST_VALUES
    ]
    for kind, damage in TO_NUMBERS.items() if varied else ():
        name = str(random.choice(varied))
        values = [damage(as_floats(after[name]), random)]
        place = after.column_names.index(name)
        yield Planted(kind, name, before, after.set_column(place, name, values))
    old, new = (points_by_key(table, pair.snapshots[0].key) for table in (before, after))
    for kind, damage in TO_POINTS.items():
        yield Planted(
            kind, "geometry", with_geometry(before, old), with_geometry(after, damage(new, random))
        )


def points_by_key(table: pa.Table, key: tuple[str, ...]) -> np.ndarray:
    """Return a point for each key, within one degree, since the pairs have no geometry."""
    keys = np.array([zlib.crc32(repr(row).encode()) for row in table.select(key).to_pylist()])
    return np.column_stack([4 + keys % 2**16 / 2**16, 50 + keys // 2**16 / 2**16])


def with_geometry(table: pa.Table, at: np.ndarray) -> pa.Table:
    return table.append_column("geometry", pa.array(shapely.to_wkb(shapely.points(at))))


def is_found(case: Planted) -> bool:
    diff = diff_snapshots(snapshot_of(case.before), snapshot_of(case.after))
    return (
        case.column in {s.column for s in diff.value_shifts} if case.column else bool(diff.volume)
    )


def is_held(before: pa.Table, after: pa.Table) -> bool:
    """Return whether a package would be held, taking both tables as datasets with no key."""
    packages = []
    for table in map(table_of, (before, after)):
        columns = [{"name": name, "type": table.type_of(name)} for name in table.schema.names]
        description = Description.model_validate({"dataset": "table", "columns": columns})
        packages.append({"table": Dataset.of(description, table)})
    return bool(signs_of_damage(row_diffs_between(*packages)))


def main() -> None:
    random = np.random.default_rng(0)
    refreshes = [pair for pair in read_pairs(map(Path, sys.argv[1:])) if pair.is_refresh]
    held = [pair.id for pair in refreshes if is_held(pair.before, pair.after)]
    print(f"held as they are: {len(held)} of {len(refreshes)} ({', '.join(held)})")
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for case in (case for pair in refreshes for case in planted(pair, random)):
        totals[case.kind].update(tried=1, found=is_found(case))
    for kind, total in totals.items():
        print(f"{kind}: {total['found']} of {total['tried']} found")


if __name__ == "__main__":
    main()
