"""Each block's scores, from 0 to 100. Higher is safer."""

import numpy as np
import pandas as pd

WEIGHTS = {"s_lts": 0.6, "s_crash": 0.3, "s_facility": 0.1}

LTS_SCORES = {1: 100, 2: 75, 3: 40, 4: 10}
FACILITY_BONUS = {"protected_track": 10, "buffered_lane": 5, "painted_lane": 3}
FACILITY_SCORES = {"protected_track": 100, "buffered_lane": 75, "painted_lane": 50}
LANE_SCORES = {0: 100, 1: 100, 2: 75, 3: 50, 4: 25, 5: 25}
FUNCTION_SCORES = {
    "Local": 100,
    "Collector": 75,
    "Minor Arterial": 50,
    "Principal/Primary Arterial": 25,
}
PAVEMENT_SCORES = {"Excellent": 100, "Good": 75, "Fair": 50, "Poor": 25, "Very Poor": 0}


def build(road_segment: pd.DataFrame) -> pd.DataFrame:
    roads = road_segment
    level = _stress_level(roads)
    crashes = roads["crash_count_5yr"].astype("float64")
    p95 = max(1, int(crashes.quantile(0.95, interpolation="nearest"))) if len(roads) else 1
    scores = pd.DataFrame(
        {
            "segment_id": roads["segment_id"],
            "lts_level": level,
            "lts_score": _look_up(level, LTS_SCORES),
            "s_lts": _look_up(level, LTS_SCORES),
            "s_crash": (100 * (1 - crashes / p95)).clip(lower=0),
            "s_facility": _look_up(roads["bike_facility_type"], FACILITY_BONUS),
            "speedlimit_score": 100 - 2 * roads["speed_limit"].clip(upper=50),
            "num_lanes_score": _look_up(roads["num_lanes"], LANE_SCORES),
            "facility_score": _look_up(roads["bike_facility_type"], FACILITY_SCORES),
            "function_score": _look_up(roads["function"], FUNCTION_SCORES),
            "road_width_score": (100 - roads["road_width"]).clip(lower=0),
            "pavement_condition_score": _look_up(roads["pavement_condition"], PAVEMENT_SCORES, 50),
        }
    )
    scores["ridescore_v1"] = scores[list(WEIGHTS)].mul(pd.Series(WEIGHTS)).sum(axis=1).round(1)
    scores.attrs["facts"] = {"crash_count_p95": p95} | {
        f"weight_{n}": w for n, w in WEIGHTS.items()
    }
    return scores


def _stress_level(roads: pd.DataFrame) -> pd.Series:
    facility, speed, lanes = roads["bike_facility_type"], roads["speed_limit"], roads["num_lanes"]
    bike_lane = facility.isin(["buffered_lane", "painted_lane"])
    quiet_street = (facility == "none") & (roads["function"] == "Local") & (lanes <= 2)
    rules = [  # the first that holds decides
        (facility == "protected_track", 1),
        (bike_lane & (speed <= 25) & (lanes <= 2), 2),
        (bike_lane & (speed <= 30) & (lanes <= 3), 3),
        (quiet_street & (speed <= 20), 2),
        (quiet_street & (speed <= 30), 3),
    ]
    levels = np.select([holds.to_numpy(dtype=bool) for holds, _ in rules], [n for _, n in rules], 4)
    return pd.Series(levels, index=roads.index, dtype="int16")


def _look_up(
    values: pd.Series, table: dict[str, int] | dict[int, int], other: int = 0
) -> pd.Series:
    return values.map(table).astype("float64").fillna(other).astype("int16")
