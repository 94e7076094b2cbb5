"""The rows that were added, removed and changed between two builds of a dataset."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from data_package.dataset import Dataset, reckoned_otherwise
from data_package.descriptor import Cell, Row, RowChanges, RowGroup
from table_io.arrow_types import decimal_text

EXAMPLES = 5
ROWS_SHOWN = 50
"""Of each kind: enough for an ordinary week, and few enough for a page."""
CHARACTERS_SHOWN = 200

Labels: TypeAlias = pa.ChunkedArray | None


def row_changes(
    before: Dataset, after: Dataset, old_labels: Labels = None, new_labels: Labels = None
) -> RowChanges:
    """Rows are matched by key, or else by all the columns that both builds have in one type."""
    key, numbers = list(after.description.key), row_numbers(before, after)
    old, new = _alike(before, after)
    old, new = old.drop_columns(numbers), new.drop_columns(numbers)
    if (
        key
        and before.description.key == after.description.key
        and set(key) <= set(new.schema.names)
    ):
        return _by_key(old, new, key, old_labels, new_labels)
    return _by_content(old, new, old_labels, new_labels)


def row_numbers(before: Dataset, after: Dataset) -> list[str]:
    """The columns outside the key that in both builds count the rows as they are stored."""

    def start(dataset: Dataset, name: str) -> int | None:
        values = dataset.rows[name]
        if not pa.types.is_integer(values.type) or values.null_count or len(values) < 2:
            return None
        offsets = values.to_numpy() - np.arange(len(values))
        return int(offsets[0]) if (offsets == offsets[0]).all() else None

    return [
        name
        for name, kind in after.types.items()
        if name not in after.description.key and before.types.get(name) == kind
        if start(before, name) == start(after, name) in (0, 1)
    ]


def _alike(before: Dataset, after: Dataset) -> tuple[pa.Table, pa.Table]:
    """The columns that both builds have in one type, less any that gained or lost a time zone."""
    types = before.types
    names = [name for name, kind in after.types.items() if types.get(name) == kind]
    old, new = before.rows.select(names), after.rows.select(names)
    for name in names:
        if old[name].type != new[name].type:  # in a decimal's digits, or a timestamp's grain
            sides = [old[name], new[name]]
            old, new = old.drop_columns(name), new.drop_columns(name)
            if not reckoned_otherwise(before, after, name):
                was, now = (_as_text(side) for side in sides)
                old, new = old.append_column(name, was), new.append_column(name, now)
    return old, new


def _by_key(
    before: pa.Table, after: pa.Table, key: list[str], old_labels: Labels, new_labels: Labels
) -> RowChanges:
    old, new = _tagged(before.select(key), "old"), _tagged(after.select(key), "new")
    pairs = old.join(new, old.column_names[:-1], join_type="full outer")
    pairs = pairs.sort_by([(name, "ascending") for name in old.column_names[:-1]])
    kept = pairs.drop_null()
    was, now = kept["old"].to_numpy(), kept["new"].to_numpy()
    differs = {
        name: mask
        for name in after.column_names
        if (mask := _differs(before[name].take(was), after[name].take(now))).any()
    }
    changed = np.flatnonzero(np.any([np.zeros(len(kept), bool), *differs.values()], axis=0))
    cells = {
        int(now[n]): tuple(
            Cell(column=name, old=_text(before[name], was[n]), new=_text(after[name], now[n]))
            for name, mask in differs.items()
            if mask[n]
        )
        for n in changed[:ROWS_SHOWN]
    }
    added = pairs.filter(pairs["old"].is_null())["new"].to_numpy()
    removed = pairs.filter(pairs["new"].is_null())["old"].to_numpy()
    return RowChanges(
        added=_group(after.select(key), added, new_labels),
        removed=_group(before.select(key), removed, old_labels),
        changed=_group(after.select(key), now[changed], new_labels, cells),
        changed_by_column={name: int(mask.sum()) for name, mask in differs.items()},
    )


def _by_content(
    before: pa.Table, after: pa.Table, old_labels: Labels, new_labels: Labels
) -> RowChanges:
    """A row stands for itself by its first values."""
    if before.num_columns:
        both = _tagged(pa.concat_tables([before, after]), "row")
        both = both.append_column("sign", [np.repeat([-1, 1], [len(before), len(after)])])
        sums = [("sign", "sum"), ("row", "min"), ("row", "max")]
        groups = both.group_by(both.column_names[:-2]).aggregate(sums).sort_by("row_min")
        surplus = groups["sign_sum"].to_numpy()
        added = np.repeat(groups["row_max"].to_numpy() - len(before), surplus.clip(min=0))
        removed = np.repeat(groups["row_min"].to_numpy(), -surplus.clip(max=0))
    else:
        added, removed = np.arange(len(after)), np.arange(len(before))
    first = after.column_names[:EXAMPLES]
    return RowChanges(
        added=_group(after.select(first), added, new_labels),
        removed=_group(before.select(first), removed, old_labels),
        changed=RowGroup(count=0),
        changed_by_column={},
    )


def _group(
    keys: pa.Table,
    positions: np.ndarray,
    labels: Labels,
    cells: Mapping[int, tuple[Cell, ...]] | None = None,
) -> RowGroup:
    def rows() -> Iterator[Row]:
        for n in positions[:ROWS_SHOWN].tolist():
            yield Row(
                key=", ".join(filter(None, (_text(column, n) for column in keys.columns))),
                label=None if labels is None else _text(labels, n),
                cells=(cells or {}).get(n, ()),
            )

    shown = tuple(rows())
    examples = tuple(row.key for row in shown[:EXAMPLES])
    return RowGroup(count=len(positions), examples=examples, rows=shown)


def _text(values: pa.ChunkedArray, position: int) -> str | None:
    value = values[int(position)]
    if not value.is_valid:
        return None
    if value.type == pa.large_binary():
        return _shape_in_words(value.as_py())
    text: str = _as_text(values.slice(position, 1))[0].as_py()
    return text if len(text) <= CHARACTERS_SHOWN else f"{text[:CHARACTERS_SHOWN]}..."


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decimals and times lose the zeros that end their fractions."""
    if pa.types.is_decimal(values.type):
        return decimal_text(values)
    text = values.cast(pa.large_string())
    if pa.types.is_temporal(values.type):
        return pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2")
    return text


def _shape_in_words(wkb: bytes) -> str:
    shape = shapely.from_wkb(wkb, on_invalid="ignore")
    if shape is None or shape.is_empty:
        return "an empty shape"
    count, centre = shapely.get_num_coordinates(shape), shape.centroid
    points = f" of {count:,} points" if count > 1 else ""
    return f"{shape.geom_type}{points} at {centre.x:.8g}, {centre.y:.8g}"


def _tagged(table: pa.Table, tag: str) -> pa.Table:
    """With row numbers under `tag`, and its own columns numbered so that no name can clash."""
    numbered = table.rename_columns([str(n) for n in range(table.num_columns)])
    return numbered.append_column(tag, [np.arange(len(table))])


def _differs(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    one_is_null = pc.xor(old.is_null(), new.is_null())
    return np.asarray(pc.coalesce(pc.not_equal(old, new), one_is_null), dtype=bool)
