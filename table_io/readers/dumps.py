"""Read a dump of a PostgreSQL table: a line of JSON with its columns' types, then CSV."""

import json
from pathlib import Path

import pyarrow as pa
import shapely
from pyarrow import csv

from table_io.table import Table

_TYPES = {
    "bool": pa.bool_(),
    "date": pa.date32(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "numeric": pa.float64(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
_BLOCK = 64 << 20
"""No row may be longer."""


def read_dump(path: Path, max_rows: int | None) -> tuple[Table, bool]:
    """The table, and whether it goes on past `max_rows`."""
    with path.open("rb") as file:
        kinds = json.loads(file.readline())
        schema = pa.schema((name, _TYPES.get(kind, pa.string())) for name, kind in kinds.items())
        data = _rows(file, schema) if file.peek(1) else schema.empty_table()
    geometry = {}
    for index, (name, kind) in enumerate(kinds.items()):
        if kind in ("geometry", "geography"):
            shapes = shapely.from_wkb(data[name].to_numpy())
            data = data.set_column(index, name, pa.array(shapely.to_wkb(shapes), pa.binary()))
            srid = shapely.get_srid(shapes).max(initial=0)
            geometry[name] = f"EPSG:{srid}" if srid else None
    first = data.slice(0, max_rows)
    return Table.of(first, geometry), len(first) < len(data)


def _rows(file: object, schema: pa.Schema) -> pa.Table:
    return csv.read_csv(
        file,
        csv.ReadOptions(column_names=schema.names, block_size=_BLOCK),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=schema,
            true_values=["t"],
            false_values=["f"],
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
