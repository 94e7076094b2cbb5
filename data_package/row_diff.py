"""Compare two versions of a dataset, to find the rows that were added, removed and changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from data_package.dataset import Dataset
from data_package.descriptor import Cell, Row, RowChanges, RowGroup
from table_io import decimal_text, shapes_of

EXAMPLES = 5
ROWS_SHOWN = 50
"""How many added, removed and changed rows are listed: enough for a week, and few for a page."""
CHARACTERS_SHOWN = 200


class Pairing(NamedTuple):
    """The indices of added, removed and matched rows. Old row `was[i]` matches new row `now[i]`."""

    added: np.ndarray
    removed: np.ndarray
    was: np.ndarray = np.empty(0, int)
    now: np.ndarray = np.empty(0, int)


@dataclass(frozen=True)
class RowDiff:
    """The comparison of a dataset in the newest package with the same dataset in this build."""

    old: Dataset
    new: Dataset

    @property
    def has_same_values(self) -> bool:
        return self.old.values_digest == self.new.values_digest

    def timezone_or_crs_change(self, column: str) -> tuple[str, str] | None:
        """Return a column's old and new time zone or CRS, if both are known and they differ."""
        was, now = self.old.timezone_or_crs.get(column), self.new.timezone_or_crs.get(column)
        return (was, now) if was and now and was != now else None

    @cached_property
    def row_numbers(self) -> list[str]:
        """The columns outside the key that only number the rows, in both versions."""
        return [
            name
            for name in self._same_type
            if name not in self.new.description.key
            and _sequence_start(self.old.rows[name])
            == _sequence_start(self.new.rows[name])
            in (0, 1)
        ]

    @cached_property
    def comparable(self) -> tuple[pa.Table, pa.Table]:
        """The old and new columns to compare, without row numbers or a changed time zone."""
        old, new = {}, {}
        for name in (each for each in self._same_type if each not in self.row_numbers):
            was, now = self.old.rows[name], self.new.rows[name]
            if was.type == now.type:
                old[name], new[name] = was, now
            elif not self.timezone_or_crs_change(name):  # Only the precision differs.
                old[name], new[name] = _as_text(was), _as_text(now)
        return pa.table(old), pa.table(new)

    @cached_property
    def key(self) -> list[str]:
        """The key's columns if both versions have the same key, and otherwise an empty list."""
        key = self.new.description.key
        is_kept = key == self.old.description.key and set(key) <= set(
            self.comparable[1].column_names
        )
        return list(key) if is_kept else []

    @cached_property
    def pairing(self) -> Pairing:
        """The rows matched by key. With no key, a changed row counts as removed and added."""
        old, new = self.comparable
        if self.key:
            return _by_key(old.select(self.key), new.select(self.key))
        if old.num_columns:
            return _by_content(old, new)
        return Pairing(np.arange(len(self.new.rows)), np.arange(len(self.old.rows)))

    def paired(self, column: str) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        """Return a column's old and new values for the matched rows."""
        old, new = self.comparable
        return old[column].take(self.pairing.was), new[column].take(self.pairing.now)

    @cached_property
    def differences(self) -> dict[str, np.ndarray]:
        """For each column that changed, a mask of the matched rows in which it did."""
        masks = {name: _differs(*self.paired(name)) for name in self.comparable[1].column_names}
        return {name: mask for name, mask in masks.items() if mask.any()}

    def row_changes(
        self, old_labels: pa.ChunkedArray | None = None, new_labels: pa.ChunkedArray | None = None
    ) -> RowChanges:
        """Return the counts of added, removed and changed rows, with examples of each."""
        (old, new), rows, differences = self.comparable, self.pairing, self.differences
        changed = np.flatnonzero(np.any(list(differences.values()), axis=0))
        cells = {
            int(rows.now[n]): tuple(
                Cell(column=c, old=_text(old[c], rows.was[n]), new=_text(new[c], rows.now[n]))
                for c, differs in differences.items()
                if differs[n]
            )
            for n in changed[:ROWS_SHOWN]
        }
        naming = self.key or new.column_names[:EXAMPLES]
        return RowChanges(
            added=_row_group(new.select(naming), rows.added, new_labels, {}),
            removed=_row_group(old.select(naming), rows.removed, old_labels, {}),
            changed=_row_group(new.select(naming), rows.now[changed], new_labels, cells),
            changed_by_column={name: int(differs.sum()) for name, differs in differences.items()},
        )

    @property
    def _same_type(self) -> list[str]:
        was = self.old.types
        return [name for name, kind in self.new.types.items() if was.get(name) == kind]


def row_diffs_between(
    before: Mapping[str, Dataset], after: Mapping[str, Dataset]
) -> dict[str, RowDiff]:
    """Return a diff for each dataset that both packages have."""
    return {name: RowDiff(before[name], new) for name, new in after.items() if name in before}


def _sequence_start(values: pa.ChunkedArray) -> int | None:
    """Return the first value if the column counts up by one, and otherwise None."""
    if not pa.types.is_integer(values.type) or values.null_count or len(values) < 2:
        return None
    offsets = values.to_numpy() - np.arange(len(values))
    return int(offsets[0]) if (offsets == offsets[0]).all() else None


def _by_key(before: pa.Table, after: pa.Table) -> Pairing:
    old, new = _with_row_numbers(before, "old"), _with_row_numbers(after, "new")
    key = old.column_names[:-1]
    pairs = old.join(new, key, join_type="full outer").sort_by([(k, "ascending") for k in key])
    kept = pairs.drop_null()
    return Pairing(
        added=pairs.filter(pairs["old"].is_null())["new"].to_numpy(),
        removed=pairs.filter(pairs["new"].is_null())["old"].to_numpy(),
        was=kept["old"].to_numpy(),
        now=kept["new"].to_numpy(),
    )


def _by_content(before: pa.Table, after: pa.Table) -> Pairing:
    both = _with_row_numbers(pa.concat_tables([before, after]), "row")
    both = both.append_column("sign", [np.repeat([-1, 1], [len(before), len(after)])])
    sums = [("sign", "sum"), ("row", "min"), ("row", "max")]
    groups = both.group_by(both.column_names[:-2]).aggregate(sums).sort_by("row_min")
    surplus = groups["sign_sum"].to_numpy()
    return Pairing(
        added=np.repeat(groups["row_max"].to_numpy() - len(before), surplus.clip(min=0)),
        removed=np.repeat(groups["row_min"].to_numpy(), -surplus.clip(max=0)),
    )


def _row_group(
    keys: pa.Table,
    positions: np.ndarray,
    labels: pa.ChunkedArray | None,
    cells: Mapping[int, tuple[Cell, ...]],
) -> RowGroup:
    shown = tuple(
        Row(
            key=", ".join(filter(None, (_text(column, n) for column in keys.columns))),
            label=None if labels is None else _text(labels, n),
            cells=cells.get(n, ()),
        )
        for n in positions[:ROWS_SHOWN].tolist()
    )
    examples = tuple(row.key for row in shown[:EXAMPLES])
    return RowGroup(count=len(positions), examples=examples, rows=shown)


def _text(values: pa.ChunkedArray, position: int) -> str | None:
    value = values[int(position)]
    if not value.is_valid:
        return None
    if value.type == pa.large_binary():
        return _describe_shape(*shapes_of(values.slice(position, 1)))
    text: str = _as_text(values.slice(position, 1))[0].as_py()
    return text if len(text) <= CHARACTERS_SHOWN else f"{text[:CHARACTERS_SHOWN]}..."


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast values to text, without trailing zeros in the fractions of decimals and times."""
    if pa.types.is_decimal(values.type):
        return decimal_text(values)
    text = values.cast(pa.large_string())
    if pa.types.is_temporal(values.type):
        return pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2")
    return text


def _describe_shape(shape: shapely.Geometry | None) -> str:
    if shape is None or shape.is_empty:
        return "a curved or damaged shape" if shape is None else "an empty shape"
    count, centre = shapely.get_num_coordinates(shape), shape.centroid
    points = f" of {count:,} points" if count > 1 else ""
    return f"{shape.geom_type}{points} at {centre.x:.8g}, {centre.y:.8g}"


def _with_row_numbers(table: pa.Table, tag: str) -> pa.Table:
    """Add row numbers under `tag`, and number the other columns so that no name can clash."""
    numbered = table.rename_columns([str(n) for n in range(table.num_columns)])
    return numbered.append_column(tag, [np.arange(len(table))])


def _differs(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    one_is_null = pc.xor(old.is_null(), new.is_null())
    return np.asarray(pc.coalesce(pc.not_equal(old, new), one_is_null), dtype=bool)
