"""The features of a GeoJSON file."""

import json
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import pyarrow as pa
import shapely

from table_io.crs import LON_LAT, crs_name
from table_io.errors import DataError
from table_io.readers.features import Features, column_of


class _Feature(msgspec.Struct):
    type: Literal["Feature", "FeatureCollection"]
    properties: dict[str, Any] | None = None
    geometry: bytes | None = None
    id: Any = None


class _Document(_Feature):
    features: list[_Feature] = []
    crs: dict[str, Any] | None = None


def read_geojson(path: Path, max_rows: int | None) -> Features:
    try:
        # The standard library's parser, because it alone takes the NaN that Python itself writes.
        parsed = json.loads(path.read_bytes(), object_hook=_with_packed_geometry)
        if not isinstance(parsed, dict) or not {"features", "geometry"} & parsed.keys():
            raise DataError("it is JSON, but holds no GeoJSON features")
        document = msgspec.convert(parsed, _Document)
        features = [document] if document.type == "Feature" else document.features
        features = features[:max_rows]
        shapes = shapely.from_geojson(np.array([f.geometry for f in features], object))
    except (ValueError, shapely.errors.GEOSException, RecursionError) as error:
        raise DataError(f"it is not valid GeoJSON ({error})") from None
    rows = [feature.properties or {} for feature in features]
    names = dict.fromkeys(name for row in rows for name in row)
    return Features(
        {name: column_of([row.get(name) for row in rows]) for name in names},
        {"id": column_of([feature.id for feature in features])},
        pa.chunked_array([shapely.to_wkb(shapes)], pa.binary()),
        crs_name(document.crs.get("properties", {}).get("name")) if document.crs else LON_LAT,
    )


def _with_packed_geometry(member: dict[str, Any]) -> dict[str, Any]:
    """A feature's coordinates take far less room as text than as lists of floats."""
    if member.get("type") == "Feature" and member.get("geometry") is not None:
        member["geometry"] = msgspec.json.encode(member["geometry"])
    return member
