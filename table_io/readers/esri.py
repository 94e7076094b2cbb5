"""Esri's JSON geometries as GeoJSON."""

from typing import Any

import shapely


def as_geojson(geometry: dict[str, Any] | None) -> dict[str, Any] | None:
    """The same shape without M values; None for an empty one."""
    if not geometry:
        return None
    if paths := geometry.get("paths"):
        lines = [[vertex[:2] for vertex in path] for path in paths]
        if len(lines) == 1:
            return {"type": "LineString", "coordinates": lines[0]}
        return {"type": "MultiLineString", "coordinates": lines}
    if rings := geometry.get("rings"):
        outlines = shapely.MultiLineString([[vertex[:2] for vertex in ring] for ring in rings])
        return dict(shapely.geometry.mapping(shapely.build_area(outlines)))
    point = [geometry.get("x"), geometry.get("y")]
    if None in point or "NaN" in point:
        return None
    return {"type": "Point", "coordinates": point}
