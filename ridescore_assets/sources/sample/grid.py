"""The sample's streets: a gently bent grid around the middle of Washington."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

_CENTRE = np.array([-77.02, 38.905])
_DEGREES_PER_METRE = np.array([1 / 86_700, 1 / 111_000])
_BLOCK_METRES = np.array([135, 105])
_VERTICES = 8
_NAMES = ["ALDER", "BIRCH", "CEDAR", "DOGWOOD", "ELM", "FIR", "GINKGO", "HOLLY", "IVY", "JUNIPER"]
_CLASS_BY_STREET = np.array(
    [19, 19, 17, 19, 16, 19, 19, 14, 19, 18, 19, 17, 19, 19, 12, 19, 16, 11]
)


@dataclass(frozen=True)
class Grid:
    """The sample's blocks. Every array but `outline` has one entry per block."""

    lines: np.ndarray
    route: np.ndarray
    position: np.ndarray
    """Each block's position along its route."""
    names: list[str]
    road_class: np.ndarray
    outline: np.ndarray


def street_grid(blocks: int) -> Grid:
    side = ceil((sqrt(1 + 2 * blocks) - 1) / 2)
    route, position = np.divmod(np.arange(blocks), side)
    street, runs_north = np.divmod(route, 2)
    along = position[:, None] + np.linspace(0, 1, _VERTICES)
    across = np.broadcast_to(street[:, None], along.shape)
    x, y = np.where(runs_north[:, None], (across, along), (along, across))
    turn = np.linspace(0, 2 * np.pi, 240)
    ring = side / 2 + (0.75 * side + 2) * np.array([np.cos(turn), np.sin(turn)])
    ring[:, -1] = ring[:, 0]
    return Grid(
        lines=_to_lon_lat(x, y, side),
        route=route,
        position=position,
        names=[_name(*each) for each in zip(street.tolist(), runs_north.tolist(), strict=True)],
        road_class=_CLASS_BY_STREET[(street + 3 * runs_north) % len(_CLASS_BY_STREET)],
        outline=_to_lon_lat(ring[0], ring[1], side),
    )


def _to_lon_lat(x: np.ndarray, y: np.ndarray, side: int) -> np.ndarray:
    bent = np.stack([x + 0.3 * np.sin(y / 3) + 0.2 * np.sin(x), y + 0.4 * np.sin(x / 4)], axis=-1)
    return np.asarray(_CENTRE + (bent - side / 2) * _BLOCK_METRES * _DEGREES_PER_METRE)


def _name(street: int, runs_north: int) -> str:
    if runs_north:
        n = street + 1
        suffix = "TH" if n % 100 in (11, 12, 13) else {1: "ST", 2: "ND", 3: "RD"}.get(n % 10, "TH")
        return f"{n}{suffix} ST NW"
    lap, tree = divmod(street, len(_NAMES))
    return f"{_NAMES[tree]} {('ST', 'AVE', 'RD', 'PL')[lap % 4]} NW"
