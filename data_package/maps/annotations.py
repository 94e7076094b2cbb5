"""The scale bar, graticule and labels of a map image.

Every position is a percentage of the picture, so that the text keeps its size on any screen.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from data_package.maps.projection import METRES_PER_DEGREE, Frame, latitude, northing

MAX_NAMES = 30
_LETTER_WIDTH, _LINE_HEIGHT = 2.2, 5.5
"""The room that a label needs on a phone, in percent of the picture's width."""

Mark = tuple[float, str]
Name = tuple[float, float, str]


@dataclass(frozen=True)
class MapAnnotations:
    """The position and text of each annotation. The scale bar has a length for its position."""

    scale: Mark
    meridians: tuple[Mark, ...]
    parallels: tuple[Mark, ...]
    names: tuple[Name, ...]

    @classmethod
    def of(cls, frame: Frame, on_earth: bool, named: Iterable[tuple[np.ndarray, str]]) -> Self:
        """Lay out the annotations. `named` gives labelled points, the most important first."""
        (west, top), (width, height) = frame.corner.tolist(), frame.size.tolist()
        names = tuple(_without_overlaps(frame, named))
        if not on_earth:
            length = _round_down(width / 4)
            return cls((100 * length / width, f"{length:,g} units"), (), (), names)
        across = width * METRES_PER_DEGREE * math.cos(math.radians(latitude(top - height / 2)))
        metres = _round_down(across / 4)
        meridians = _grid_lines(west, west + width)
        parallels = _grid_lines(latitude(top - height), latitude(top))
        return cls(
            (100 * metres / across, f"{metres:g} m" if metres < 1000 else f"{metres / 1000:,g} km"),
            tuple(
                (100 * (x - west) / width, _angle((x + 180) % 360 - 180, "EW")) for x in meridians
            ),
            tuple((100 * (top - float(northing(y))) / height, _angle(y, "NS")) for y in parallels),
            names,
        )


def _round_down(length: float) -> float:
    power: float = 10 ** math.floor(math.log10(length))
    return max((n * power for n in (2, 5) if n * power <= length), default=power)


def _grid_lines(low: float, high: float) -> list[float]:
    step = _round_down((high - low) / 1.8)
    return [n * step for n in range(math.ceil(low / step), math.ceil(high / step))]


def _angle(degrees: float, sides: str) -> str:
    return f"{abs(round(degrees, 6)):.9g}°{sides[degrees < 0]}"


def _without_overlaps(frame: Frame, named: Iterable[tuple[np.ndarray, str]]) -> Iterator[Name]:
    """Yield the labels that fit without touching one another or the picture's edge."""
    line = _LINE_HEIGHT * frame.size[0] / frame.size[1]
    taken: list[tuple[float, float, float]] = []
    for point, label in named:
        x, y = (100 * frame.fractions(point)).tolist()
        half = _LETTER_WIDTH * len(label) / 2
        x = min(max(x, half), 100 - half)
        is_clear = all(abs(x - a) > half + other or abs(y - b) > line for a, b, other in taken)
        if is_clear and half < 50 and len(taken) < MAX_NAMES:
            taken.append((x, y, half))
            yield x, y, label
