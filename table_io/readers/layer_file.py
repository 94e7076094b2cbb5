"""Read a source file, GeoJSON or Esri JSON, with every field as its publisher wrote it."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import shapely

from table_io.crs import LON_LAT, crs_name
from table_io.errors import DataError
from table_io.readers.esri import as_geojson
from table_io.table import Table

GEOMETRY = "geometry"
_FEATURES_AT_ONCE = 2_000
_ESRI_CODES = {102100: 3857}


class _Collection(msgspec.Struct, rename="camel"):
    features: list[msgspec.Raw] | None = None
    error: Any = None
    crs: dict[str, Any] | None = None
    spatial_reference: dict[str, Any] | None = None
    exceeded_transfer_limit: bool = False
    properties: dict[str, Any] | None = None


class _Feature(msgspec.Struct, gc=False):
    properties: dict[str, Any] | None = None
    attributes: dict[str, Any] | None = None
    geometry: msgspec.Raw = msgspec.Raw(b"null")


def read_source(path: Path) -> Table:
    try:
        return _read(path)
    except (
        ValueError,
        TypeError,
        RecursionError,
        msgspec.MsgspecError,
        shapely.errors.ShapelyError,
    ) as error:
        raise DataError(f"{path} is damaged: {error}") from None


def _read(path: Path) -> Table:
    collection = msgspec.json.decode(_text(path), type=_Collection)
    if collection.features is None:
        answer = f", only the server's error {collection.error}" if collection.error else ""
        raise ValueError(f"it has no list of features{answer}")
    flags = collection.properties or {}
    if collection.exceeded_transfer_limit or flags.get("exceededTransferLimit"):
        raise ValueError("it is only one page of its layer (exceededTransferLimit is set)")

    # Decoded a slice at a time, because Python's objects take many times the room of Arrow's.
    features = collection.features
    slices = [
        _columns(features[start : start + _FEATURES_AT_ONCE])
        for start in range(0, len(features) or 1, _FEATURES_AT_ONCE)
    ]
    return Table.of(_joined(slices), {GEOMETRY: _crs(collection)}, exact_types=False)


def _text(path: Path) -> str:
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data))


def _columns(encoded: list[msgspec.Raw]) -> pa.Table:
    features = [msgspec.json.decode(feature, type=_Feature) for feature in encoded]
    rows = [feature.properties or feature.attributes or {} for feature in features]
    names = dict.fromkeys(chain.from_iterable(rows))
    columns = {name: _array([row.get(name) for row in rows]) for name in names}
    shapes = shapely.from_geojson([_geojson(bytes(feature.geometry)) for feature in features])
    return pa.table({**columns, GEOMETRY: pa.array(shapely.to_wkb(shapes), pa.binary())})


def _geojson(geometry: bytes) -> bytes | None:
    if b'"type"' in geometry:
        return geometry
    shape = as_geojson(msgspec.json.decode(geometry, type=dict[str, Any] | None))
    return msgspec.json.encode(shape) if shape else None


def _array(values: list[Any]) -> pa.Array:
    """A field that mixes kinds of value, or nests them, is text."""
    try:
        array = pa.array(values)
        if not pa.types.is_nested(array.type):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array([v if v is None or isinstance(v, str) else json.dumps(v) for v in values])


def _joined(slices: list[pa.Table]) -> pa.Table:
    kinds: dict[str, set[pa.DataType]] = {}
    for field in chain.from_iterable(table.schema for table in slices):
        kinds.setdefault(field.name, set()).update({field.type} - {pa.null()})
    numbers = {pa.int64(), pa.float64()}
    mixed = {name for name, seen in kinds.items() if len(seen) > 1 and seen != numbers}
    alike = [
        table.cast(
            pa.schema(f.with_type(pa.string()) if f.name in mixed else f for f in table.schema)
        )
        for table in slices
    ]
    return pa.concat_tables(alike, promote_options="permissive").combine_chunks()


def _crs(collection: _Collection) -> str | None:
    if esri := collection.spatial_reference:
        code = esri.get("latestWkid") or esri.get("wkid")
        return crs_name(f"EPSG:{_ESRI_CODES.get(code, code)}" if code else esri.get("wkt"))
    if collection.crs:
        return crs_name((collection.crs.get("properties") or {}).get("name"))
    return LON_LAT
