"""The boxes that a description's shapes must stay inside."""

from descriptions.model import Geometry
from table_io.crs import crs_name, reach
from table_io.wkb import Box


def extents(geometry: Geometry) -> dict[str, Box]:
    """Each box, by what a shape that leaves it is said to have."""
    boxes: dict[str, Box] = {}
    bounds = geometry.bounds
    if crs := crs_name(geometry.crs):
        x, y = reach(crs)
        if bounds and max(-bounds[0], bounds[2]) > x:
            x, y = reach(crs, wrapping=True)
        # Bounds that the CRS can hold say all that it does, and more.
        if not bounds or max(map(abs, bounds[::2])) > x or max(map(abs, bounds[1::2])) > y:
            named = crs if "[" not in crs else "its CRS"
            boxes[f"coordinates that {named} cannot hold"] = -x, -y, x, y
    if bounds:
        boxes[f"a shape outside the bounds [{', '.join(f'{end:.15g}' for end in bounds)}]"] = bounds
    return boxes
