"""Detect a broken source whose gaps were filled in, so that its scores would look fine."""

from collections.abc import Mapping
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


def plausibility_problems(stamps: Mapping[str, "Stamp"]) -> list[str]:
    """Return a line for each dataset that is empty, and each share in `LIMITS` that is exceeded."""
    problems = [f"{dataset} is empty" for dataset, stamp in stamps.items() if not stamp.rows]
    if ROADS not in stamps:
        return problems
    for name, (limit, meaning) in LIMITS.items():
        if (share := stamps[ROADS].facts.get(name)) is None:
            problems.append(
                f"{ROADS} does not report the fact {name}, so its limit cannot be checked"
            )
        elif share > limit:
            problems.append(f"{share:.1%} {meaning} (at most {limit:.0%} may be)")
    return problems
