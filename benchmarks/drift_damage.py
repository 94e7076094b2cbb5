"""How much damage, planted in real refreshes, drift sees and the hold on a package stops.

python -m benchmarks.drift_damage FOLDER...   # each with a cases.json, as for drift_scores
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.drift_pairs import Pair, read_pairs, snapshot_of
from drift.diff import diff_snapshots
from drift.profiles.chunks import is_number

Random = np.random.Generator

ROW_DAMAGE: dict[str, Callable[[int, Random], np.ndarray]] = {
    "four rows in five lost": lambda rows, random: np.flatnonzero(random.random(rows) < 0.2),
    "cut after a third of its rows": lambda rows, _: np.arange(rows // 3),
    "every row twice": lambda rows, _: np.tile(np.arange(rows), 2),
}
COLUMN_DAMAGE: dict[str, Callable[[np.ndarray, Random], np.ndarray]] = {
    "mostly null": lambda v, random: np.where(random.random(len(v)) < 0.8, np.nan, v),
    "all -999": lambda v, _: np.full(len(v), -999.0),
    "sign changed": lambda v, _: -v,
    "3 to 8 times larger": lambda v, random: v * random.uniform(3, 8, len(v)),
}
FEWEST_VALUES = 5
"""Damage is planted in a column with at least this many different numbers."""


def planted(pair: Pair, random: Random) -> Iterator[tuple[str, str | None, pa.Table]]:
    """Each kind of damage in the later table, with the column that took it."""
    after = pair.after
    for kind, rows in ROW_DAMAGE.items():
        yield kind, None, after.take(rows(len(after), random))
    varied = [
        field.name
        for field in after.schema
        if is_number(field.type) and field.name in pair.before.column_names
        if pc.count_distinct(after[field.name]).as_py() >= FEWEST_VALUES
    ]
    for kind, damage in COLUMN_DAMAGE.items() if varied else ():
        name = str(random.choice(varied))
        values = damage(after[name].cast(pa.float64(), safe=False).to_numpy(), random)
        yield kind, name, after.set_column(after.column_names.index(name), name, [values])


def found_of_planted(pairs: list[Pair]) -> dict[str, tuple[int, int]]:
    random = np.random.default_rng(0)
    tried: Counter[str] = Counter()
    found: Counter[str] = Counter()
    for pair in (pair for pair in pairs if pair.is_refresh):
        for kind, column, table in planted(pair, random):
            diff = diff_snapshots(pair.snapshots[0], snapshot_of(table))
            tried[kind] += 1
            shifted = {shift.column for shift in diff.value_shifts}
            found[kind] += column in shifted if column else diff.volume is not None
    return {kind: (found[kind], tried[kind]) for kind in tried}


def main() -> None:
    for kind, (found, tried) in found_of_planted(read_pairs(map(Path, sys.argv[1:]))).items():
        print(f"{kind}: {found} of {tried} found")


if __name__ == "__main__":
    main()
