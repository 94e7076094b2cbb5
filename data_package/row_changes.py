"""The rows that were added, removed and changed between two builds of a dataset."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.dataset import Dataset
from data_package.descriptor import RowChanges, RowGroup

EXAMPLES = 5


def row_changes(before: Dataset, after: Dataset) -> RowChanges:
    """Rows are matched by key, or else by all the columns that both builds have in one type."""
    key = list(after.description.key)
    shared = [field.name for field in after.rows.schema if field in list(before.rows.schema)]
    if key and before.description.key == after.description.key and set(key) <= set(shared):
        return _by_key(before.rows, after.rows, key, shared)
    return _by_content(before.rows.select(shared), after.rows.select(shared))


def _by_key(before: pa.Table, after: pa.Table, key: list[str], shared: list[str]) -> RowChanges:
    old, new = _tagged(before.select(key), "old"), _tagged(after.select(key), "new")
    pairs = old.join(new, old.column_names[:-1], join_type="full outer")
    pairs = pairs.sort_by([(name, "ascending") for name in old.column_names[:-1]])
    kept = pairs.drop_null()

    changed = np.zeros(len(kept), dtype=bool)
    by_column = {}
    for name in shared:
        differs = _differs(before[name].take(kept["old"]), after[name].take(kept["new"]))
        changed |= differs
        if differs.any():
            by_column[name] = int(differs.sum())

    def group(rows: pa.Table) -> RowGroup:
        keys = rows.select(range(len(key))).slice(0, EXAMPLES).to_pylist()
        return RowGroup(
            count=len(rows), examples=tuple(", ".join(map(str, k.values())) for k in keys)
        )

    return RowChanges(
        added=group(pairs.filter(pairs["old"].is_null())),
        removed=group(pairs.filter(pairs["new"].is_null())),
        changed=group(kept.filter(changed)),
        changed_by_column=by_column,
    )


def _by_content(before: pa.Table, after: pa.Table) -> RowChanges:
    if before.num_columns:
        both = _tagged(pa.concat_tables([before, after]), "row")
        both = both.append_column("sign", [np.repeat([-1, 1], [len(before), len(after)])])
        groups = both.group_by(both.column_names[:-2]).aggregate([("sign", "sum")])
        surplus = groups["sign_sum"].to_numpy()
    else:
        surplus = np.array([-len(before), len(after)])
    return RowChanges(
        added=RowGroup(count=int(surplus.clip(min=0).sum())),
        removed=RowGroup(count=int(-surplus.clip(max=0).sum())),
        changed=RowGroup(count=0),
        changed_by_column={},
    )


def _tagged(table: pa.Table, tag: str) -> pa.Table:
    """With row numbers under `tag`, and its own columns numbered so that no name can clash."""
    numbered = table.rename_columns([str(n) for n in range(table.num_columns)])
    return numbered.append_column(tag, [np.arange(len(table))])


def _differs(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    one_is_null = pc.xor(old.is_null(), new.is_null())
    return np.asarray(pc.coalesce(pc.not_equal(old, new), one_is_null), dtype=bool)
