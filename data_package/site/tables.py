"""Write each dataset's rows as text, for the page on which it is browsed and searched.

A page that is opened from disk can load no file but a script, so the rows are compressed into one.
"""

import base64
import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from data_package.cell_text import cell_texts
from data_package.dataset import Dataset
from data_package.maps.features import coordinates_of
from table_io import shapes_of

MAX_ROWS = 250_000
MAX_BYTES = 48 * 2**20
"""A phone searches this many rows, or this much text, in seconds. Later rows are left out."""
PAGE_ROWS = 50
"""The rows that are shown at a time. The first of them are in the page itself."""
_BYTES_PER_CELL = 3  # its quotes and comma
_COMPRESSION = 3  # Higher levels take several times as long, and save about a tenth.


@dataclass(frozen=True)
class TableRows:
    """The rows of a dataset that its page can show."""

    count: int
    first: list[tuple[str, ...]]
    script: str | None
    """The path of the script with all of them, unless `first` has them all."""


def table_page(dataset: str) -> str:
    return f"rows-{dataset}.html"


def write_rows(folder: Path, dataset: Dataset) -> TableRows:
    """Write a dataset's rows, up to the limits, as one line of JSON columns for each batch."""
    count, first, lines = 0, list[tuple[str, ...]](), []
    for texts in _text_batches(dataset):
        first += zip(*(each[: PAGE_ROWS - len(first)].to_pylist() for each in texts), strict=True)
        lines.append(msgspec.json.encode([each.to_numpy().tolist() for each in texts]))
        count += len(texts[0])
    if count == len(first):
        return TableRows(count, first, None)
    packed = gzip.compress(b"\n".join(lines), _COMPRESSION, mtime=0)
    path = folder / (script := f"rows/{dataset.name}.js")
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b'var packedRows = "%s";\n' % base64.b64encode(packed))
    return TableRows(count, first, script)


def _text_batches(dataset: Dataset) -> Iterator[list[pa.ChunkedArray]]:
    """Yield the first rows as columns of text, until either limit is reached."""
    rows_left, bytes_left, geometry = MAX_ROWS, MAX_BYTES, dataset.rows.geometry
    for batch in filter(len, dataset.rows.batches()):
        rows = pa.table(batch[:rows_left])
        texts = [
            _points(values, geometry[name])
            if name in geometry
            else cell_texts(dataset.in_stored_zone(name, values))
            for name, values in zip(rows.column_names, rows.columns, strict=True)
        ]
        sizes = np.cumsum(sum(pc.binary_length(t).to_numpy() + _BYTES_PER_CELL for t in texts))
        fitting = int(np.searchsorted(sizes, bytes_left, "right"))
        yield [each[:fitting] for each in texts]
        rows_left, bytes_left = rows_left - fitting, bytes_left - int(sizes[-1])
        if not rows_left or bytes_left <= 0:
            return


def _points(shapes: pa.ChunkedArray, crs: str | None) -> pa.ChunkedArray:
    """Return one point on each shape, as its longitude and latitude."""
    x, y = (
        pa.array(axis, mask=~np.isfinite(axis)).cast(pa.string())
        for axis in coordinates_of(shapes_of(shapes), crs or "").values()
    )
    return pa.chunked_array([pc.binary_join_element_wise(x, y, ", ").fill_null("")])
