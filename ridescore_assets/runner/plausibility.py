"""Tell a broken source from a sound one, where the scores built on either would look fine."""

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
"""By the fact that the roads' stage reports: the largest share that a sound source has."""


@dataclass(frozen=True)
class Plausibility:
    shares: Mapping[str, float]
    problems: tuple[str, ...]

    def report(self) -> str:
        lines = "".join(f"  {problem}\n" for problem in self.problems)
        return f"the source looks broken\n{lines}run: ridescore drift run"


def plausibility(stamps: Mapping[str, "Stamp"]) -> Plausibility:
    """From each dataset's row count and the stages' facts."""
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
