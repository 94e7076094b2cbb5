"""Put the rows of two versions of a table side by side, with or without a key."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa

from drift.damage.cells import ColumnVersions, read_alike, some_texts
from drift.damage.joins import FEWEST_MATCHES, Joins
from drift.damage.rows import PairedColumn, PairedRows, side_by_side
from drift.damage.samples import Sample, draw_by, room_for, row_hashes, sample_of
from drift.differences.geometry_shift import least_move
from drift.differences.volume import MOSTLY_DISTINCT
from drift.profiles.value_formats import are_prose, rounding_step
from drift.profiling import inferred_key
from drift.snapshot import Floats, Positions
from table_io import Table, count_distinct

_EPOCH = datetime(1970, 1, 1)
_NUMBERS_TRIED = 300
_BRACKETS = ({"{}"}, {"[]"}, {"{}", "[]"})


def paired_rows(
    old: Table,
    new: Table,
    old_names: Mapping[str, str],
    size: int,
    key: Sequence[str] = (),
    series: bool = False,
    differing: Table | None = None,
) -> PairedRows:
    """Pair all rows, or a sample if `size`, the larger row count, is too many.

    `old_names` gives the earlier name of each column that is to be compared. Without a `key`, one
    is inferred. In a `series`, no row of one version is taken to be in the other. `differing` has
    both versions of the rows that an exact diff found.
    """
    old, new = _renamed(old, old_names), new.projected(list(old_names))
    shapes = dict(old.geometry.items() & new.geometry.items())  # Only one CRS can be compared.
    is_declared = bool(key) and set(key) <= old_names.keys()
    key, room = list(key) if is_declared else inferred_key(old), room_for(len(old_names))

    def drawn(by: list[str]) -> tuple[Sample, Sample, dict[str, ColumnVersions]]:
        draw = draw_by(by, size, room, differing)
        with ThreadPoolExecutor() as pool:
            was, now = pool.map(lambda table: sample_of(table, shapes, draw, room), (old, new))
        return was, now, {n: read_alike(was.columns[n], now.columns[n]) for n in old_names}

    was, now, columns = drawn(key)
    # Fractions get revised, and only now is it known which texts spell them.
    fractions = {
        n for n, c in columns.items() if c.kind == "number" and (c.old.numbers % 1 > 0).any()
    }
    if not is_declared and fractions.intersection(key):
        rest = [name for name in columns if name not in fractions and name not in old.geometry]
        if better := inferred_key(old.projected(rest)):
            was, now, columns = drawn(key := better)
    if size > room and not series and (by := _apart_from_changed_key(columns, key)):
        was, now, columns = drawn(by)
    joins = Joins(columns, len(was.weights), len(now.weights))
    if not series and (key or size <= room):
        joins.join_all(key, is_declared)
    old_rows, new_rows = side_by_side(
        joins.pairs[0], joins.pairs[1], len(was.weights), len(now.weights)
    )
    weights = np.where(
        old_rows >= 0, np.append(was.weights, 1)[old_rows], np.append(now.weights, 1)[new_rows]
    )
    paired = [
        _paired(name, column, was.columns[name].boxes, old_rows, new_rows)
        for name, column in columns.items()
    ]
    return PairedRows(paired, old_rows >= 0, new_rows >= 0, weights)


def _paired(name: str, column: ColumnVersions, boxes: Floats, *rows: Positions) -> PairedColumn:
    kind, cells = column.kind, (column.old.take(rows[0]), column.new.take(rows[1]))

    def label(row: int, is_new: bool) -> str:
        day, value = cells[is_new].numbers[row], column.values[is_new][rows[is_new][row]]
        if kind == "date" and 1 <= day + _EPOCH.toordinal() < date.max.toordinal():
            moment = _EPOCH + timedelta(seconds=round(day * 86_400))
            return moment.isoformat(" ", "minutes").removesuffix(" 00:00")
        if isinstance(value, pa.StringScalar) and value.is_valid:
            return repr(str(value))
        is_shown = value.is_valid and not pa.types.is_timestamp(value.type)
        return str(value).removesuffix(".0") if is_shown else "one value"

    step, numbers = 0.0, column.new.numbers[np.isfinite(column.new.numbers)]
    if kind == "number":
        step = rounding_step(numbers[:: len(numbers) // _NUMBERS_TRIED + 1])
    elif np.isfinite(boxes).any():
        step = least_move(boxes, float(np.nanmedian(np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T))))
    texts = some_texts(column.values[0])
    # Values that are still whole JSON were not cut short, whatever their lengths.
    is_json = {text[:1] + text[-1:] for text in some_texts(column.values[1])} in _BRACKETS
    has_traits = kind == "date" or (bool(texts) and not is_json)
    return PairedColumn(name, kind, *cells, step, label, has_traits, are_prose(texts))


def _renamed(table: Table, old_names: Mapping[str, str]) -> Table:
    """Return the columns of the earlier table under their later names."""

    def part(names: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        earlier = [old_names[name] for name in names or old_names]
        for batch in table.batches(earlier):
            yield batch.select(earlier).rename_columns(list(names or old_names))

    return Table(
        pa.schema(table.schema.field(was).with_name(name) for name, was in old_names.items()),
        [part],
        {name: table.geometry[was] for name, was in old_names.items() if was in table.geometry},
    )


def _apart_from_changed_key(columns: Mapping[str, ColumnVersions], key: list[str]) -> list[str]:
    """Return the columns to draw by, if a sample that was drawn by key has rows under new keys."""
    cells = {name: np.append(each.old.hashes, each.new.hashes) for name, each in columns.items()}
    dates = [name for name, each in columns.items() if each.kind == "date"]
    for name in key:
        # A date takes the other dates with it, since they move together.
        if rest := [n for n in columns if n not in (dates if name in dates else [name])]:
            alike, rows = row_hashes([cells[n] for n in rest]), len(columns[name].old.hashes)
            same = row_hashes([alike, cells[name]])
            old, both = (count_distinct(same[:n]) - count_distinct(alike[:n]) for n in (rows, None))
            by_chance = 2 * old * (count_distinct(same) / max(rows, 1)) ** 2
            if old < (1 - MOSTLY_DISTINCT) * rows and both >= by_chance + FEWEST_MATCHES:
                return rest
    return []
