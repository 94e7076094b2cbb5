"""What a held package lost or changed, for the person who decides, with no `pii` values."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import pyarrow as pa

from asset_checks import private_columns
from data_package.bundle import CheckedData
from data_package.dataset import Dataset
from data_package.hold_rules import Sign
from data_package.row_diff import RowDiff
from data_package.site.changes_page import Row, first_rows, listed_rows
from ridescore_core import HIDDEN, counted
from table_io import open_parquet

ROWS_SHOWN = 10
COLUMNS_SHOWN = 5
CELLS_SHOWN = 3
"""Limits that keep the list readable and Dagster's event log small. The page has all the rest."""


def shown_detail(sign: Sign, diffs: Mapping[str, RowDiff]) -> str:
    """Return a sign of damage with its values, or without them if it names a `pii` column."""
    private = _private(*(side for diff in diffs.values() for side in (diff.old, diff.new)))
    is_private = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sign.detail) for name in private)
    return sign.reason if is_private else sign.detail


def changed_rows(folder: Path, checked: CheckedData, diffs: Mapping[str, RowDiff]) -> list[str]:
    """Return indented lines that name rows by label, from the page of changed rows in `folder`."""
    before = {name: diff.old for name, diff in diffs.items()}
    label = checked.plan.manifest.map.label if checked.plan.manifest.map else None
    if label in _private(*before.values(), *checked.datasets.values()):
        label = None
    lines = []
    for name, diff in diffs.items():
        if not (file := folder / f"{name}.parquet").exists():
            continue
        counts = diff.row_changes.model_dump()
        found = first_rows(open_parquet(file), counts)
        for kind in (each for each in ("removed", "changed", "added") if each in found):
            datasets = before if kind == "removed" else checked.datasets
            count = counts[kind]["count"]
            lines.append(f"{name}: {counted(count, 'row')} {kind}")
            table = _without_private(found[kind], diff)
            if kind == "changed":
                lines += _by_column(diff, list(listed_rows(diff, kind, table, datasets, label)))
            else:
                rows = listed_rows(diff, kind, table[:ROWS_SHOWN], datasets, label)
                lines += [f"  {_named(row)}" for row in rows]
                lines += [f"  and {count - ROWS_SHOWN:,} more"] * (count > ROWS_SHOWN)
    return lines


def _by_column(diff: RowDiff, rows: list[Row]) -> Iterator[str]:
    """Yield the columns that changed in the most rows, each with a few old and new values."""
    counts = diff.row_changes.changed_by_column
    for name in sorted(counts, key=lambda name: -counts[name])[:COLUMNS_SHOWN]:
        examples = (
            f"    {_named(row)}: {old or 'empty'} → {new or 'empty'} {column.unit or ''}".rstrip()
            for row in rows
            for column, old, new in row.cells
            if column.name == name
        )
        shown = list(islice(examples, CELLS_SHOWN))
        yield f"  {name}: {counted(counts[name], 'row')}{', such as' if shown else ''}"
        yield from shown
    if len(counts) > COLUMNS_SHOWN:
        yield f"  and {counted(len(counts) - COLUMNS_SHOWN, 'more column')}"


def _named(row: Row) -> str:
    key = row.key or HIDDEN
    return f"{row.label} ({key})" if row.label and row.label != key else key


def _private(*datasets: Dataset) -> set[str]:
    return {name for dataset in datasets for name in private_columns(dataset.description)}


def _without_private(rows: pa.Table, diff: RowDiff) -> pa.Table:
    """Empty the columns that either version tags `pii`."""
    private = _private(diff.old, diff.new)
    for n, field in enumerate(rows.schema):
        if field.name.partition(".")[2] in private:
            rows = rows.set_column(n, field.name, pa.nulls(len(rows), field.type))
    return rows
