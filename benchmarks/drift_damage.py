"""How much damage, planted in real refreshes, the hold stops and drift reports.

python -m benchmarks.drift_damage FOLDER...   # each with a cases.json of labelled pairs
"""

import argparse
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.drift_pairs import Pair, read_pairs, snapshot_of, table_of
from benchmarks.drift_plants import PLANTS, Refresh, Unsuitable, Versions
from data_package.dataset import Dataset
from data_package.hold_rules import signs_of_damage
from data_package.row_diff import RowDiff
from descriptions.model import Description
from drift.diff import WholeTables, diff_snapshots
from drift.diff_text import classed_lines
from drift.profiling import inferred_key
from drift.snapshot import Counts
from drift.thresholds import Thresholds

UNDAMAGED = "Undamaged"


def is_held_out(pair: Pair) -> bool:
    """Whether the pair's owner is among the third that the signs were not developed on."""
    return zlib.crc32(pair.owner.encode()) % 3 == 0


class InMemory(Dataset):
    """A dataset that is counted without the copy on disk, which takes longer than the hold."""

    @cached_property
    def counts(self) -> Counts:
        return counts_of(self.table.read())


def dataset_of(data: pa.Table, digest: str) -> Dataset:
    """Return the table as a dataset with no key."""
    table = table_of(data)
    columns = [
        {"name": name, "type": table.type_of(name) or "string"} for name in data.column_names
    ]
    description = Description.model_validate({"dataset": "table", "columns": columns})
    return InMemory(description, table, digest)


def counts_of(data: pa.Table) -> Counts:
    return Counts(len(data), {n: len(data) - data[n].null_count for n in data.column_names})


def hold_reasons(versions: list[pa.Table]) -> list[str]:
    """Return the reasons for the first version that is held."""
    for n, (old, new) in enumerate(pairwise(versions), 1):
        diffs = {"table": RowDiff(dataset_of(old, "old"), dataset_of(new, "new"))}
        if signs := signs_of_damage(diffs, {"table": list(map(counts_of, versions[:n]))}):
            return [sign.detail for sign in signs]
    return []


def drift_reasons(versions: list[pa.Table]) -> list[str]:
    """Return the first damage that drift reports with kept copies. A new name or type is none."""
    before = snapshot_of(versions[0])
    for n, (old, new) in enumerate(pairwise(versions), 1):
        after, past = snapshot_of(new), tuple(map(counts_of, versions[:n]))
        tables = WholeTables(table_of(old), table_of(new))
        lines = classed_lines(diff_snapshots(before, after, Thresholds(past=past), tables))
        if found := [line for kind, line in lines if kind in ("semantic", "volume")]:
            return found
        before = after
    return []


def planted(pair: Pair, kinds: list[str]) -> Iterator[tuple[str, list[pa.Table]]]:
    frames = [each.to_pandas(date_as_object=False) for each in (pair.before, pair.after)]
    key = inferred_key(table_of(pair.before))
    for kind in kinds:
        random = np.random.default_rng(zlib.crc32(f"{pair.id} {kind}".encode()))
        with suppress(Unsuitable):
            yield kind, _as_tables(PLANTS[kind](Refresh(*frames, key, random)))


def _as_tables(versions: Versions) -> list[pa.Table]:
    """Convert the frames. Whole numbers become floats, so that a planted null retypes nothing."""

    def converted(frame: pd.DataFrame) -> pa.Table:
        floats = frame.astype(dict.fromkeys(frame.select_dtypes("integer"), float))
        return pa.Table.from_pandas(floats, preserve_index=False)

    return list(map(converted, versions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--owners", choices=["development", "held-out", "all"], default="all")
    parser.add_argument("--kinds", nargs="*", default=list(PLANTS), choices=PLANTS)
    parser.add_argument("--hold-only", action="store_true", help="takes a third of the time")
    options = parser.parse_args()
    judges = {"Hold": hold_reasons} | ({} if options.hold_only else {"Drift": drift_reasons})
    totals: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for pair in read_pairs(options.folders, refreshes_only=True):
        owners = "held-out" if is_held_out(pair) else "development"
        if options.owners not in (owners, "all"):
            continue
        for kind, versions in chain(
            [(UNDAMAGED, [pair.before, pair.after])], planted(pair, options.kinds)
        ):
            found = {name: judge(versions) for name, judge in judges.items()}
            for each in owners, "all":
                totals[each, kind].update(["Tried", *filter(found.get, found)])
            if kind == UNDAMAGED and any(found.values()):
                print(f"false alarm in {pair.id}: {found}")
                break  # Damage that was planted here would be found whatever it was.
            if kind != UNDAMAGED and not found["Hold"]:
                print(f"not held in {pair.id} ({owners}, {len(versions[0])} rows): {kind}")
    for owners in sorted({owners for owners, _ in totals}):
        print(f"\n| {owners} | Tried | {' | '.join(judges)} |\n|{'---|' * (len(judges) + 2)}")
        for kind in (UNDAMAGED, *options.kinds):
            counts = (str(totals[owners, kind][name]) for name in ("Tried", *judges))
            print(f"| {kind} | {' | '.join(counts)} |")


if __name__ == "__main__":
    main()
