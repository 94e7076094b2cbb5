"""One name for each coordinate reference system, however a file or a person spells it."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache

LON_LAT = "EPSG:4326"

# Geometry in files is always stored x first, so these differ in nothing that matters here.
_LON_LAT_SPELLINGS = {"EPSG:4326", "OGC:CRS84", "CRS84", "WGS84", "WGS 84"}
# PROJ looks any other text up as part of a name, and so takes "foo" for Amersfoort.
_CODE_OR_DEFINITION = re.compile(r"\d+$|\w+:\S+$|\w+\s*\[|\{|\+proj=")
_ROUNDING = 1e-6
"""A tolerance in degrees. World maps hold longitudes such as 180.00000000000006."""
_FARTHEST_METRES = 1e8
"""This is above the largest eastings in use, which start with a zone and reach 65,000 km."""


def crs_name(crs: object) -> str | None:
    """Return `AUTHORITY:code` for a registered CRS, WKT for any other, and None if unknown.

    It takes a code, a URN, WKT, PROJJSON as text or as a mapping, or a `pyproj.CRS`.
    """
    if crs is None:
        return None
    code = crs.get("id") if isinstance(crs, Mapping) else None
    if (
        isinstance(code, Mapping)
        and f"{code.get('authority')}:{code.get('code')}" in _LON_LAT_SPELLINGS
    ):
        return LON_LAT  # as nearly all GeoParquet has it, and needs no pyproj
    return _name(json.dumps(crs) if isinstance(crs, Mapping) else str(crs).strip())


@lru_cache(maxsize=64)
def _name(text: str) -> str | None:
    if text.upper() in _LON_LAT_SPELLINGS:
        return LON_LAT
    if not _CODE_OR_DEFINITION.match(text):
        return None

    import pyproj  # only now, since it takes longer to load than a description takes to check

    try:
        crs = pyproj.CRS.from_user_input(re.sub(r"(?i)^srid:", "EPSG:", text))
    except pyproj.exceptions.CRSError:
        return None
    if crs.equals(LON_LAT, ignore_axis_order=True):
        return LON_LAT
    authority = crs.to_authority()
    return ":".join(authority) if authority else crs.to_wkt()


@lru_cache(maxsize=64)
def coordinate_limits(crs: str, wrapping: bool = False) -> tuple[float, float]:
    """Return how far from zero an x and a y can be in a known CRS, in its own units.

    `wrapping` lets longitudes run on past 180 degrees, as maps of the Pacific do.
    """
    degrees = (360 if wrapping else 180) + _ROUNDING, 90 + _ROUNDING
    if crs == LON_LAT:
        return degrees

    import pyproj

    system = pyproj.CRS(crs)
    unit = system.axis_info[0].unit_conversion_factor if system.axis_info else 1
    x, y = map(math.radians, degrees) if system.is_geographic else (_FARTHEST_METRES,) * 2
    return x / unit, y / unit
