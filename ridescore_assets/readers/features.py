"""GeoJSON and GeoPackage: features, each with attributes of loose types and a geometry.

Neither goes through GDAL, whose guesses at types would be held against the file.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import shapely

from descriptions.crs import LON_LAT, crs_name
from ridescore_assets.errors import DataError
from ridescore_assets.readers.fitting import Declared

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


@dataclass(frozen=True)
class Features:
    attributes: dict[str, pa.ChunkedArray]
    ids: dict[str, pa.ChunkedArray]
    """The features' own ids, under the name that the format gives them."""
    wkb: pa.ChunkedArray | None
    crs: str | None

    def columns(
        self, declared: Declared
    ) -> tuple[dict[str, pa.ChunkedArray], dict[str, str | None]]:
        """The columns, and the CRS of the geometry among them, which is named as declared."""
        columns = {name: ids for name, ids in self.ids.items() if name in declared}
        columns |= self.attributes
        if self.wkb is None:
            return columns, {}
        if not len(self.wkb) and not self.attributes:  # without features, nothing names a column
            columns = {name: _column([]) for name, kind in declared.items() if kind != "geometry"}
        names = [name for name, kind in declared.items() if kind == "geometry"]
        name = next(n for n in [*names, "geometry", "feature_geometry"] if n not in columns)
        return columns | {name: self.wkb}, {name: self.crs}


class _Feature(msgspec.Struct):
    type: str
    properties: dict[str, Any] | None = None
    geometry: msgspec.Raw = msgspec.Raw(b"null")
    id: Any = None


class _Document(_Feature):
    features: list[_Feature] | None = None
    crs: dict[str, Any] | None = None


def read_geojson(text: str, max_rows: int | None) -> Features:
    try:
        document = msgspec.json.decode(text, type=_Document)
        features = [document] if document.type == "Feature" else document.features
        if features is None:
            raise DataError("it is JSON, but holds no GeoJSON features")
        features = features[:max_rows]
        written = [bytes(feature.geometry) for feature in features]
        shapes = shapely.from_geojson([None if shape == b"null" else shape for shape in written])
    except (msgspec.DecodeError, shapely.errors.GEOSException, RecursionError) as error:
        raise DataError(f"it is not valid GeoJSON ({error})") from None
    rows = [feature.properties or {} for feature in features]
    names = dict.fromkeys(name for row in rows for name in row)
    return Features(
        {name: _column([row.get(name) for row in rows]) for name in names},
        {"id": _column([feature.id for feature in features])},
        pa.chunked_array([shapely.to_wkb(shapes)], pa.binary()),
        crs_name(document.crs.get("properties", {}).get("name")) if document.crs else LON_LAT,
    )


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
            ids[name] = _column(values)
        else:
            attributes[name] = _narrowed(_column(values), kind)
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


def _column(values: list[Any]) -> pa.ChunkedArray:
    """The values in the one type that they share, or else each as its JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(pa.ArrowException, OverflowError):
            return pa.chunked_array([pa.array(values)])
    texts = [v if v is None or type(v) is str else msgspec.json.encode(v) for v in values]
    return pa.chunked_array([texts], pa.string())


def _narrowed(column: pa.ChunkedArray, stated: str) -> pa.ChunkedArray:
    """The column in the type that the layer states, which SQLite does not enforce."""
    with suppress(KeyError, pa.ArrowException):
        return column.cast(_GEOPACKAGE_TYPES[stated])
    return column
