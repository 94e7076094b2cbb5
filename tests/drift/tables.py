"""Made-up tables, and short ways to snapshot and diff them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from drift.diff import diff_snapshots
from drift.profiling import take_snapshot
from drift.snapshot import Provenance
from table_io.table import Table

KNOWN = {
    "parser_version": "p1",
    "normalization_version": "n1",
    "layout_profile": "long",
    "header_quality": "good",
    "is_truncated": False,
}
PROVINCES = ["Salta", "Jujuy", "Chaco", "Mendoza", "Chubut", "Misiones", "Formosa"]


def streets(rows=600, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "OBJECTID": np.arange(rows) + 4_000_000,
            "block": [random.bytes(8).hex() for _ in range(rows)],
            "surface": random.choice(["asphalt", "concrete", "brick", "gravel"], rows),
            "speed": random.choice([20, 25, 30, 45, np.nan], rows, p=[0.45, 0.25, 0.1, 0.05, 0.15]),
            "width": random.integers(8, 90, rows),
            "share": random.random(rows).round(3),
            "traffic": random.lognormal(8, 1, rows).round(),
        }
    )


def snapshot(data, key=(), exact=False, geometry=None, **provenance):
    if isinstance(data, pd.DataFrame):
        data = pa.Table.from_pandas(data, preserve_index=False)
    return take_snapshot(Table.of(pa.table(data), geometry, exact), key, Provenance(**provenance))


def diff(before, after, thresholds=None, **how):
    return diff_snapshots(snapshot(before, **how), snapshot(after, **how), thresholds)


def renames(found):
    return {rename.before: rename.after for rename in found.renamed_candidates}


def hints(found):
    return {hint.before: hint.after for hint in found.rename_hints}


def shifts(found):
    return {shift.column: shift.kind for shift in found.value_shifts}


def shuffled(frame):
    return frame.sample(frac=1, random_state=1).reset_index(drop=True)


def jitter(column, low, high):
    return column * np.random.default_rng(7).uniform(low, high, len(column))
