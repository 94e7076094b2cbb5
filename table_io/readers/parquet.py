"""Parquet and GeoParquet, streamed by row group."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ridescore_core import CannotRun
from table_io.crs import LON_LAT, crs_name
from table_io.frames import refuse_duplicate_names
from table_io.readers.context import Unreadable, naming_file
from table_io.readers.native_geometry import native_to_wkb
from table_io.table import Table

_BATCH_ROWS = 65_536
_BUFFER_BYTES = 1 << 20
# In nanoseconds, the default, an old file's 9999-12-31 overflows into 1816.
_file = partial(pq.ParquetFile, arrow_extensions_enabled=False, coerce_int96_timestamp_unit="us")
_USUAL_MICROSECONDS = 1 << 52
"""Times within this span of 1970, 142 years, are hardly ever the result of an overflow."""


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
    with naming_file(path):
        refuse_duplicate_names(stored.names)
    native = {name: encoding for name, encoding in encodings.items() if encoding != "WKB"}
    int96 = {column.path for column in footer.schema if column.physical_type == "INT96"}
    schema = pa.schema(
        pa.field(field.name, pa.binary() if field.name in native else field.type)
        for field in stored
        if field.name not in indexes
    )

    def row_group(index: int, columns: Sequence[str] | None) -> Iterator[pa.RecordBatch]:
        names = schema.names if columns is None else list(columns)
        unverified = int96.intersection(names)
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
                for name in [
                    n for n in unverified if _farthest_from_1970(batch[n]) > _USUAL_MICROSECONDS
                ]:
                    unverified.remove(name)
                    with _file(path, coerce_int96_timestamp_unit="ms") as coarse:
                        if (
                            _farthest_from_1970(coarse.read_row_group(index, [name])[name])
                            >= 2**63 // 1000
                        ):
                            raise Unreadable(
                                f"{path} cannot be read: column {name!r} has an INT96 timestamp "
                                "that is too far from 1970 for any timestamp type"
                            )
                arrays = [
                    native_to_wkb(batch[name], native[name]) if name in native else batch[name]
                    for name in names
                ]
                yield pa.record_batch(arrays, names=names)

    return Table(schema, [partial(row_group, i) for i in range(footer.num_row_groups)], geometry)


def binary_as_text(table: Table, names: Iterable[str]) -> Table:
    """Return the table with each of these columns as text, if it is binary and all UTF-8."""
    schema = table.schema
    for name in names:
        if schema.field(name).type in (pa.binary(), pa.large_binary()):
            with suppress(pa.ArrowInvalid):
                texts = (batch[name].cast(pa.large_string()) for batch in table.batches([name]))
                if not any(pc.match_substring(text, "\0").true_count for text in texts):
                    schema = schema.set(schema.names.index(name), pa.field(name, pa.large_string()))

    if schema is table.schema:
        return table
    as_text = table.converted(lambda name, values: values.cast(schema.field(name).type))
    return replace(table, schema=schema, parts=as_text.parts)


def _farthest_from_1970(times: pa.Array) -> int:
    """Return how far the farthest timestamp is from 1970, in its own unit."""
    return max(abs(end or 0) for end in pc.min_max(times.cast(pa.int64())).as_py().values())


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
    except (PermissionError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, AttributeError, TypeError, KeyError) as error:
        why = str(error).rpartition("Exception: ")[2].strip()
        raise Unreadable(f"{path} cannot be read: it is damaged Parquet ({why})") from None
