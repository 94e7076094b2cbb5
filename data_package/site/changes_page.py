"""The page of the rows that changed between two versions, with their old and new values.

It lies beside the versions and in no package, so that it can be deleted when one is withdrawn.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import shapely

from data_package.bundle import CheckedData
from data_package.cell_text import cell_texts, whole_texts
from data_package.dataset import Dataset
from data_package.descriptor import Descriptor
from data_package.joined import joined_columns, reachable, referenced_rows
from data_package.limits import retried_with_more_memory
from data_package.row_diff import CHANGE_KINDS, RowDiff
from data_package.site.cards import address_columns, row_fragment
from data_package.site.renderer import render
from data_package.site.row_pages import MAP_PAGE
from data_package.site.spreadsheets import csv_name, write_spreadsheet
from data_package.site.tables import table_page
from data_package.sql import query_batches
from descriptions import Column
from table_io import NUMERIC_TYPES, Table, open_parquet, shapes_of, write_parquet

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
    fragment: str | None
    """What selects the row on the pages of the version that has it."""


def write_changes_page(
    folder: Path,
    name: str,
    package: Descriptor,
    previous: Descriptor | None,
    checked: CheckedData,
    diffs: Mapping[str, RowDiff],
) -> None:
    """Make a folder with the page, and with a download for each dataset that changed.

    The rows link to the new version, whose folder is called `name`. Removed rows link to the
    `previous` version, if that is given.
    """
    folder.mkdir(parents=True)
    settings, sections = checked.plan.manifest.map, []
    label = settings.label if settings else None
    before = {name: diff.old for name, diff in diffs.items()}
    colour = settings.colour if settings else None
    joined = reachable(checked.datasets[settings.dataset], checked.datasets) if settings else []
    coloured = next((each.name for each in joined if colour in each.types), None)
    for change in sorted(package.changes, key=lambda each: each.dataset != coloured):
        if not change.rows:
            continue
        diff, counts = diffs[change.dataset], change.rows
        is_ranked = change.dataset == coloured and colour in counts.changed_by_column
        ranked_by = next(c for c in diff.new.columns if c.name == colour) if is_ranked else None
        _write_rows(diff, parquet := folder / f"{change.dataset}.parquet", ranked_by)
        table = open_parquet(parquet)
        total = sum(getattr(counts, each).count for each in CHANGE_KINDS)
        csv = csv_name(package, f"{change.dataset}-changes")
        has_csv = write_spreadsheet(folder / csv, table, total)
        groups = {}
        for kind, rows in first_rows(table, counts.model_dump()).items():
            datasets = before if kind == "removed" else checked.datasets
            groups[kind] = list(listed_rows(diff, kind, rows, datasets, label))
        now = _row_page(name, package, diff.new)
        was = _row_page(previous.version, previous, diff.old) if previous else None
        targets = {"added": now, "changed": now, "removed": was}
        sections.append((diff.new, counts, has_csv and csv, groups, ranked_by, targets))
    page = render(
        "changed_rows.html", package=package, manifest=checked.plan.manifest, sections=sections
    )
    (folder / "index.html").write_bytes(page)


def _row_page(folder: str, package: Descriptor, dataset: Dataset) -> str | None:
    """Return the link to a version's page of a dataset's rows. Earlier releases wrote none."""
    if (table := table_page(dataset.name)) not in package.files:
        return None
    is_mapped = MAP_PAGE in package.files and (package.map or {}).get("dataset") == dataset.name
    return f"../../{folder}/{MAP_PAGE if is_mapped and dataset.description.key else table}"


@retried_with_more_memory
def _write_rows(diff: RowDiff, path: Path, ranked_by: Column | None) -> None:
    """Write each differing row with its `change`, and each column as `old.x` and `new.x`.

    Rows whose value of `ranked_by` moved most come first, and the rest are in the key's order.
    """
    fields, geometry = {"change": pa.field("change", pa.large_string())}, {}
    for name in diff.compared:
        for view, side in (("old", diff.old), ("new", diff.new)):
            field = side.rows.schema.field(name).with_name(f"{view}.{name}")
            fields[f"{view}_{diff.aliases[name]}"] = field
            if name in side.rows.geometry:
                geometry[field.name] = side.rows.geometry[name]
    order = [f"{v}_{diff.aliases[n]}" for n in diff.key or diff.compared for v in ("old", "new")]
    if ranked_by:
        alias = diff.aliases[ranked_by.name]
        distance = f"abs(new_{alias}::DOUBLE - old_{alias}::DOUBLE) DESC NULLS LAST"
        moved = f"change = 'changed' AND {diff.differs(ranked_by.name)} DESC"
        order = [moved, *[distance] * (ranked_by.type in NUMERIC_TYPES), *order]
    query = f"SELECT {', '.join(fields)} FROM diff ORDER BY {', '.join(['change', *order])}"
    schema = pa.schema(fields.values())
    with diff.database() as database:
        rows = Table(schema, [lambda _: query_batches(database, query, schema)], geometry)
        write_parquet(rows, path)


def first_rows(table: Table, counts: Mapping[str, Mapping[str, int]]) -> dict[str, pa.Table]:
    """Return as many rows of each kind of change as the page has room for."""
    room, start, found = max(2 * MAX_CELLS // len(table.schema), 1), 0, {}
    for kind in sorted(CHANGE_KINDS):  # as the file is
        if count := counts[kind]["count"]:
            found[kind] = table.take(pa.array(range(start, start + min(count, room))))
        start += count
    return found


def listed_rows(
    diff: RowDiff, kind: str, rows: pa.Table, datasets: Mapping[str, Dataset], label: str | None
) -> Iterator[Row]:
    """Yield each of the rows of one kind of change with its key, label and changed cells."""
    dataset = diff.old if kind == "removed" else diff.new
    old, new = (
        pa.table({n: dataset.in_stored_zone(n, rows[f"{view}.{n}"]) for n in diff.compared})
        for view in ("old", "new")
    )
    own = old if kind == "removed" else new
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
    address = address_columns(dataset.description.key, dataset.columns)
    has_address = set(address) <= set(diff.compared)
    texts = [cell_texts(own[name]).to_pylist() for name in address] if has_address else []
    for n, changed in enumerate(cells):
        key = ", ".join(filter(None, (part[n] for part in naming)))
        fragment = row_fragment([each[n] for each in texts]) if texts else None
        yield Row(key, labels[n], changed, fragment)


def _texts(values: pa.ChunkedArray) -> list[str | None]:
    if values.type == pa.large_binary():
        pairs = zip(values.is_valid().to_pylist(), shapes_of(values), strict=True)
        return [_describe_shape(shape) if is_valid else None for is_valid, shape in pairs]
    return [
        f"{text[:CHARACTERS_SHOWN]}..." if text and len(text) > CHARACTERS_SHOWN else text
        for text in _exact(values).to_pylist()
    ]


def _exact(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast all but geometry to text."""
    return values if values.type == pa.large_binary() else whole_texts(values)


def _describe_shape(shape: shapely.Geometry | None) -> str:
    if shape is None or shape.is_empty:
        return "a curved or damaged shape" if shape is None else "an empty shape"
    count, centre = shapely.get_num_coordinates(shape), shape.centroid
    points = f" of {count:,} points" if count > 1 else ""
    return f"{shape.geom_type}{points} at {centre.x:.8g}, {centre.y:.8g}"
