"""Detect a broken source whose gaps were filled in, so that its scores would look fine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ridescore_assets.runner.stamp import Stamp

ROADS = "road_segment"
LIMITS = {
    "speed_limits_filled_in": (0.5, "of the speed limits were missing and filled in"),
    "lane_counts_filled_in": (0.5, "of the lane counts were missing and filled in"),
    "road_classes_filled_in": (0.5, "of the road classes were missing and filled in"),
    "bike_lane_codes_unknown": (0.25, "of the bike-lane codes are unknown"),
    "road_class_codes_unknown": (0.25, "of the road-class codes are unknown"),
}
"""The largest plausible share, and its wording, for each fact that `road_segment` reports."""


@dataclass(frozen=True)
class Plausibility:
    shares: Mapping[str, float]
    problems: tuple[str, ...]


def plausibility(stamps: Mapping[str, "Stamp"]) -> Plausibility:
    """Check that no dataset is empty, and that no share in `LIMITS` is exceeded."""
    facts = stamps[ROADS].facts if ROADS in stamps else {}
    shares = {name: facts[name] for name in LIMITS if name in facts}
    problems = [f"{dataset} is empty" for dataset, stamp in stamps.items() if not stamp.rows]
    if ROADS in stamps:
        problems += (
            f"{ROADS} does not report the fact {name}, so its limit cannot be checked"
            for name in LIMITS
            if name not in facts
        )
    for name, share in shares.items():
        limit, meaning = LIMITS[name]
        if share > limit:
            problems.append(f"{share:.1%} {meaning} (at most {limit:.0%} may be)")
    return Plausibility(shares, tuple(problems))
