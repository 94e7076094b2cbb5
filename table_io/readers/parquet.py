"""Parquet and GeoParquet, streamed by row group."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ridescore_core import CannotRun
from table_io.crs import LON_LAT, crs_name
from table_io.readers.context import Unreadable
from table_io.readers.native_geometry import native_to_wkb
from table_io.table import Table

_BATCH_ROWS = 65_536
_BUFFER_BYTES = 1 << 20
# In nanoseconds, the default, an old file's 9999-12-31 overflows into 1816.
_file = partial(pq.ParquetFile, arrow_extensions_enabled=False, coerce_int96_timestamp_unit="us")


def open_parquet(path: Path) -> Table:
    """Open the file as a table with geometry as WKB. Only its footer is read now."""
    if not path.is_file():
        raise CannotRun(f"{path}: no such file")
    with _damage_reported(path), _file(path) as file:
        footer, stored = file.metadata, file.schema_arrow
        geo = json.loads((footer.metadata or {}).get(b"geo", "{}")).get("columns", {})
        geo = {name: column for name, column in geo.items() if name in stored.names}
        geometry = _own_geometry(footer) | {
            name: crs_name(column.get("crs", LON_LAT)) for name, column in geo.items()
        }
        encodings = {name: column.get("encoding", "WKB") for name, column in geo.items()}
        indexes = _coverings(geo) | _row_numbers(stored)
    for name, count in Counter(stored.names).items():
        if count > 1:
            raise Unreadable(f"{path} cannot be read: it has {count} columns named {name!r}")
    native = {name: encoding for name, encoding in encodings.items() if encoding != "WKB"}
    schema = pa.schema(
        pa.field(field.name, pa.binary() if field.name in native else field.type)
        for field in stored
        if field.name not in indexes
    )

    def row_group(index: int, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        names = schema.names if columns is None else list(columns)
        with (
            _damage_reported(path),
            _file(
                path,
                metadata=footer,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            ) as file,
        ):
            for batch in file.iter_batches(_BATCH_ROWS, [index], names):
                arrays = [
                    native_to_wkb(batch[name], native[name]) if name in native else batch[name]
                    for name in names
                ]
                yield pa.record_batch(arrays, names=names)

    return Table(schema, [partial(row_group, i) for i in range(footer.num_row_groups)], geometry)


def _own_geometry(footer: pq.FileMetaData) -> dict[str, str | None]:
    """Return the columns of Parquet's own geometry types, each with its CRS."""
    geometry = {}
    for column in footer.schema:
        if column.logical_type.type in ("GEOMETRY", "GEOGRAPHY") and column.path == column.name:
            crs = json.loads(column.logical_type.to_json()).get("crs") or LON_LAT
            if isinstance(crs, str) and crs.startswith("projjson:"):
                key = crs.removeprefix("projjson:").encode()
                crs = (footer.metadata or {}).get(key, b"").decode()
            geometry[column.name] = crs_name(crs)
    return geometry


def _coverings(geo: Mapping[str, Any]) -> set[str]:
    """Return the bounding-box columns, which only index the geometry."""
    boxes = (column.get("covering", {}).get("bbox", {}) for column in geo.values())
    return {path[0] for box in boxes for path in box.values() if len(path) > 1}


def _row_numbers(stored: pa.Schema) -> set[str]:
    """Return the unnamed index column that pandas saves after filtering, if there is one."""
    return {f.name for f in stored if f.name == "__index_level_0__" and f.type == pa.int64()}


@contextmanager
def _damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (pa.ArrowException, OSError, ValueError, AttributeError, TypeError, KeyError) as error:
        why = str(error).rpartition("Exception: ")[2].strip()
        raise Unreadable(f"{path} cannot be read: it is damaged Parquet ({why})") from None
