"""The features of one layer of a GeoPackage."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import pyarrow as pa

from table_io.crs import crs_name
from table_io.errors import DataError
from table_io.readers.features import Features, column_of

_ENVELOPE_BYTES = {0: 0, 1: 32, 2: 48, 3: 48, 4: 64}
_GEOPACKAGE_TYPES = {
    "BOOLEAN": pa.bool_(),
    "TINYINT": pa.int16(),
    "SMALLINT": pa.int16(),
    "MEDIUMINT": pa.int32(),
    "INTEGER": pa.int64(),
    "FLOAT": pa.float32(),
    "REAL": pa.float64(),
}


def read_geopackage(path: Path, layer: str | None, max_rows: int | None) -> Features:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            layer = _layer(database, [layer, path.stem])
            fields = database.execute(
                "SELECT name, upper(type), pk FROM pragma_table_info(?)", [layer]
            ).fetchall()
            shape, crs = _geometry_column(database, layer)
            quoted = layer.replace('"', '""')
            rows = database.execute(
                f'SELECT * FROM "{quoted}" LIMIT ?', [max_rows or -1]
            ).fetchall()
    except sqlite3.Error as error:
        raise DataError(f"it is not a valid GeoPackage ({error})") from None
    attributes, ids, wkb = {}, {}, None
    for position, (name, kind, is_id) in enumerate(fields):
        values = [row[position] for row in rows]
        if name == shape:
            wkb = pa.chunked_array([[blob and _wkb(blob) for blob in values]], pa.binary())
        elif is_id and name in ("fid", "ogc_fid"):
            ids[name] = column_of(values)
        else:
            attributes[name] = _narrowed(column_of(values), kind)
    return Features(attributes, ids, wkb, crs)


def _layer(database: sqlite3.Connection, preferred: Sequence[str | None]) -> str:
    query = "SELECT table_name FROM gpkg_contents WHERE data_type IN ('features', 'attributes')"
    layers: list[str] = [name for (name,) in database.execute(query) if name != "layer_styles"]
    chosen = layers if len(layers) == 1 else [name for name in preferred if name in layers]
    if not chosen or not chosen[0]:
        raise DataError(f"it has the layers {layers}, and none is named as the dataset or the file")
    return chosen[0]


def _geometry_column(database: sqlite3.Connection, layer: str) -> tuple[str | None, str | None]:
    """The layer's geometry column and its CRS."""
    found = database.execute(
        "SELECT column_name, organization, organization_coordsys_id, definition"
        " FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id) WHERE table_name = ?",
        [layer],
    ).fetchone()
    if found is None:
        return None, None
    column, authority, code, definition = found
    if definition.startswith('LOCAL_CS["Undefined'):
        return column, None
    return column, crs_name(f"{authority}:{code}") or crs_name(definition)


def _wkb(blob: object) -> bytes:
    if not isinstance(blob, bytes) or not blob.startswith(b"GP") or len(blob) < 8:
        raise DataError("it is not a valid GeoPackage (a geometry lacks its header)")
    return blob[8 + _ENVELOPE_BYTES.get(blob[3] >> 1 & 7, 0) :]


def _narrowed(column: pa.ChunkedArray, stated: str) -> pa.ChunkedArray:
    """The column in the type that the layer states, which SQLite does not enforce."""
    with suppress(KeyError, pa.ArrowException):
        return column.cast(_GEOPACKAGE_TYPES[stated])
    return column
