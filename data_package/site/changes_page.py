"""The page of the rows that changed between two versions, with their old and new values.

It lies beside the versions and in no package, so that it can be deleted when one is withdrawn.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import shapely

from data_package.bundle import CheckedData
from data_package.dataset import Dataset
from data_package.descriptor import Descriptor
from data_package.joined import joined_columns, referenced_rows
from data_package.row_diff import CHANGES, RowDiff
from data_package.site.renderer import render
from data_package.site.spreadsheets import write_spreadsheet
from data_package.sql import query_batches
from descriptions import Column
from table_io import Table, decimal_text, open_parquet, shapes_of, write_parquet

MAX_CELLS = 50_000
"""The limit on the cells of each list of rows, which a browser still opens quickly."""
CHARACTERS_SHOWN = 200
NAMING_COLUMNS = 5
"""A row with no key is named by this many of its first columns."""


@dataclass(frozen=True)
class Row:
    key: str
    label: str | None
    cells: Sequence[tuple[Column, str | None, str | None]]
    """Each changed column, with its old and new value."""


def write_changes_page(
    folder: Path,
    package: Descriptor,
    checked: CheckedData,
    diffs: Mapping[str, RowDiff],
) -> None:
    """Make a folder with the page, and with a download for each dataset that changed."""
    folder.mkdir(parents=True)
    settings, sections = checked.plan.manifest.map, []
    label = settings.label if settings else None
    before = {name: diff.old for name, diff in diffs.items()}
    for change in package.changes:
        if not change.rows:
            continue
        diff, counts = diffs[change.dataset], change.rows
        _write_rows(diff, parquet := folder / f"{change.dataset}.parquet")
        table = open_parquet(parquet)
        total = sum(getattr(counts, each).count for each in CHANGES)
        has_csv = write_spreadsheet(parquet.with_suffix(".csv"), table, total)
        groups = {}
        for kind, rows in _first_rows(table, counts.model_dump()).items():
            datasets = before if kind == "removed" else checked.datasets
            groups[kind] = list(_listed(diff, kind, rows, datasets, label))
        sections.append((diff.new, counts, has_csv, groups))
    page = render("changed_rows.html", package=package, sections=sections)
    (folder / "index.html").write_bytes(page)


def _write_rows(diff: RowDiff, path: Path) -> None:
    """Write each differing row with its `change`, and each column as `old.x` and `new.x`."""
    fields, geometry = {"change": pa.field("change", pa.large_string())}, {}
    for name in diff.compared:
        for view, side in (("old", diff.old), ("new", diff.new)):
            field = side.rows.schema.field(name).with_name(f"{view}.{name}")
            fields[f"{view}_{diff.aliases[name]}"] = field
            if name in side.rows.geometry:
                geometry[field.name] = side.rows.geometry[name]
    order = [f"{v}_{diff.aliases[n]}" for n in diff.key or diff.compared for v in ("old", "new")]
    query = f"SELECT {', '.join(fields)} FROM diff ORDER BY {', '.join(['change', *order])}"
    schema = pa.schema(fields.values())
    with diff.database() as database:
        rows = Table(schema, [lambda _: query_batches(database, query, schema)], geometry)
        write_parquet(rows, path)


def _first_rows(table: Table, counts: Mapping[str, Mapping[str, int]]) -> dict[str, pa.Table]:
    """Return as many rows of each kind of change as the page has room for."""
    room, start, found = max(2 * MAX_CELLS // len(table.schema), 1), 0, {}
    for kind in sorted(CHANGES):  # as the file is
        if count := counts[kind]["count"]:
            found[kind] = table.take(pa.array(range(start, start + min(count, room))))
        start += count
    return found


def _listed(
    diff: RowDiff, kind: str, rows: pa.Table, datasets: Mapping[str, Dataset], label: str | None
) -> Iterator[Row]:
    old, new = (
        pa.table({name: rows[f"{view}.{name}"] for name in diff.compared})
        for view in ("old", "new")
    )
    dataset, own = (diff.old, old) if kind == "removed" else (diff.new, new)
    joined = joined_columns(dataset, own, referenced_rows(dataset, own, datasets), [label])
    labels = _texts(joined[label].values) if label in joined else [None] * len(rows)
    naming = [_texts(own[name]) for name in diff.key or diff.compared[:NAMING_COLUMNS]]
    cells: list[list[tuple[Column, str | None, str | None]]] = [[] for _ in range(len(rows))]
    for column in dataset.columns if kind == "changed" else ():
        if column.name in diff.row_changes.changed_by_column:
            sides = old[column.name], new[column.name]
            was, now = (_exact(side).to_pylist() for side in sides)
            for n, (before, after) in enumerate(zip(*map(_texts, sides), strict=True)):
                if was[n] != now[n]:
                    cells[n].append((column, before, after))
    for n, changed in enumerate(cells):
        yield Row(", ".join(filter(None, (part[n] for part in naming))), labels[n], changed)


def _texts(values: pa.ChunkedArray) -> list[str | None]:
    if values.type == pa.large_binary():
        pairs = zip(values.is_valid().to_pylist(), shapes_of(values), strict=True)
        return [_describe_shape(shape) if is_valid else None for is_valid, shape in pairs]
    return [
        f"{text[:CHARACTERS_SHOWN]}..." if text and len(text) > CHARACTERS_SHOWN else text
        for text in _exact(values).to_pylist()
    ]


def _exact(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast all but geometry to text, with no trailing zeros in decimals and times."""
    if pa.types.is_decimal(values.type):
        return decimal_text(values)
    text = values if values.type == pa.large_binary() else values.cast(pa.large_string())
    if pa.types.is_temporal(values.type):
        return pc.replace_substring_regex(text, r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2")
    return text


def _describe_shape(shape: shapely.Geometry | None) -> str:
    if shape is None or shape.is_empty:
        return "a curved or damaged shape" if shape is None else "an empty shape"
    count, centre = shapely.get_num_coordinates(shape), shape.centroid
    points = f" of {count:,} points" if count > 1 else ""
    return f"{shape.geom_type}{points} at {centre.x:.8g}, {centre.y:.8g}"
