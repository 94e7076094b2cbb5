"""Join some rows of a dataset to the datasets that it references, directly or through others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from data_package.dataset import Dataset
from data_package.sql import connect, for_sql
from descriptions import Column, Reference


@dataclass(frozen=True)
class JoinedColumn:
    """A column of a joined dataset, with a value for each of the starting rows."""

    column: Column
    values: pa.ChunkedArray


def reachable(dataset: Dataset, datasets: Mapping[str, Dataset]) -> list[Dataset]:
    """Return the dataset and all that it references, directly or not, the nearest first."""
    return [dataset, *(other for _, _, other in _joins(dataset, datasets))]


def referenced_rows(
    dataset: Dataset, rows: pa.Table, datasets: Mapping[str, Dataset]
) -> Iterator[tuple[Dataset, pa.Array]]:
    """Yield each dataset that `rows` lead to, with the position of each one's match, or null."""
    positions: dict[str, pa.Array] = {}
    for source, reference, other in _joins(dataset, datasets):
        columns = list(reference.columns)
        if source is dataset and set(columns) <= set(rows.column_names):
            wanted = rows.select(columns)
        elif source.name in positions:
            wanted = source.rows.take(positions[source.name], columns)
        else:
            continue
        positions[other.name] = _positions(wanted, other, reference.to or other.description.key)
        yield other, positions[other.name]


def joined_columns(
    dataset: Dataset,
    rows: pa.Table,
    referenced: Iterable[tuple[Dataset, pa.Array]],
    names: Sequence[str | None],
) -> dict[str, JoinedColumn]:
    """Return the named columns, other than geometry. If a name repeats, the nearest one wins."""
    missing, found = set(names) - {None}, dict[str, JoinedColumn]()
    sources = chain([(dataset, None)], referenced)
    while missing and (source := next(sources, None)):
        other, positions = source
        columns = [c for c in other.columns if c.name in missing and c.type != "geometry"]
        if not columns:
            continue
        values = (
            rows if positions is None else other.rows.take(positions, [c.name for c in columns])
        )
        present = set(values.column_names)
        for c in (column for column in columns if column.name in present):
            found[c.name] = JoinedColumn(c, other.in_stored_zone(c.name, values[c.name]))
        missing -= {column.name for column in columns}
    return found


def _joins(
    dataset: Dataset, datasets: Mapping[str, Dataset]
) -> Iterator[tuple[Dataset, Reference, Dataset]]:
    """Yield each reference that reaches another dataset, between its source and its target."""
    queue = [dataset]
    for source in queue:
        for reference in source.description.references:
            other = datasets.get(reference.dataset)
            if other and all(seen is not other for seen in queue):
                queue.append(other)
                yield source, reference, other


def _positions(wanted: pa.Table, other: Dataset, key: Sequence[str]) -> pa.Array:
    """Return the position in `other` of the row that has each wanted key, or null."""
    aliases = {name: f"k{n}" for n, name in enumerate(key)}
    keys = pa.table(list(map(for_sql, wanted.columns)), list(aliases.values()))
    with connect() as database:
        database.register("wanted", keys.append_column("n", [np.arange(len(keys))]))
        found = database.sql(f"""
            SELECT min(position) FROM wanted LEFT JOIN (
                SELECT *, row_number() OVER () - 1 AS position FROM ({other.sql.select(aliases)})
            ) USING ({", ".join(aliases.values())}) GROUP BY n ORDER BY n""")
        return found.to_arrow_table()[0].combine_chunks()
