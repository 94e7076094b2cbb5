"""Convert Esri's JSON geometries to GeoJSON, and its spatial references to CRS names."""

from typing import Any

import shapely

from ridescore_core import DataError
from table_io.crs import crs_name

_KEYS = {"x", "points", "paths", "rings", "xmin"}
_CURRENT_CODES = {102100: 3857, 102113: 3857}


def as_geojson(geometry: dict[str, Any] | None, has_z: bool = False) -> dict[str, Any] | None:
    """Return the shape as GeoJSON without M values, or None if it is empty. Curves are refused."""
    if not geometry or geometry.keys() <= {"spatialReference", "hasZ", "hasM"}:
        return None
    if _KEYS.isdisjoint(geometry):
        raise DataError(f"it has an Esri shape that we do not read, with {', '.join(geometry)}")

    def flat(vertices: list[list[float]]) -> list[list[float]]:
        keeps_z = has_z and all(None not in v[2:3] and len(v) > 2 for v in vertices)
        return [vertex[: 2 + keeps_z] for vertex in vertices]

    if paths := geometry.get("paths"):
        if len(paths) == 1:
            return {"type": "LineString", "coordinates": flat(paths[0])}
        return {"type": "MultiLineString", "coordinates": list(map(flat, paths))}
    if rings := geometry.get("rings"):
        return dict(shapely.geometry.mapping(_area(list(map(flat, rings)))))
    if points := geometry.get("points"):
        return {"type": "MultiPoint", "coordinates": flat(points)}
    box = [geometry.get(edge) for edge in ("xmin", "ymin", "xmax", "ymax")]
    if None not in box and "NaN" not in box:
        return dict(shapely.geometry.mapping(shapely.box(*box)))
    point = [geometry.get(axis) for axis in "xyz"]
    if None in point[:2] or "NaN" in point[:2]:
        return None
    return {"type": "Point", "coordinates": flat([point])[0]}  # type: ignore[list-item]


def esri_crs(reference: dict[str, Any]) -> str | None:
    """Return a spatial reference's CRS name. A wkid is an EPSG code, or else one of Esri's own."""
    wkids = [
        _CURRENT_CODES.get(w, w) for key in ("latestWkid", "wkid") if (w := reference.get(key))
    ]
    spellings = [f"{authority}:{wkid}" for wkid in wkids for authority in ("EPSG", "ESRI")]
    return next(filter(None, map(crs_name, [*spellings, reference.get("wkt")])), None)


def _area(rings: list[list[list[float]]]) -> Any:
    """Build a polygon from rings, which may touch. Rings that enclose nothing are kept as given."""
    outlines = shapely.MultiLineString([ring + ring[:1] * (ring[0] != ring[-1]) for ring in rings])
    area = shapely.build_area(outlines if outlines.is_simple else shapely.node(outlines))
    if area.is_empty and len(rings) > 1:
        return shapely.MultiPolygon([[ring] for ring in rings])
    return shapely.Polygon(rings[0]) if area.is_empty else area
