"""The fields of the sample's roadway blocks, with the real layer's gaps and odd codes."""

import hashlib
from datetime import date
from itertools import product

import numpy as np
import pyarrow as pa

from ridescore_assets.sources.sample.grid import Grid

FIELDS = 110
_RATINGS = np.array(["Very Poor", "Poor", "Fair", "Good", "Excellent"])
_BIKE_LANES = ("PROTECTED", "DUAL_PROTECTED", "BUFFERED", "DUAL_BUFFERED", "CONVENTIONAL")
_INVENTORY = (
    "SIDEWALK", "CURB", "BUSLANE", "MEDIAN", "GUTTER", "TREEBOX", "SHOULDER", "LIGHT", "TURNLANE",
)  # fmt: skip


def block_fields(grid: Grid, day: date) -> dict[str, pa.Array]:
    random = np.random.default_rng(20260805)
    count, routes = len(grid.route), grid.route.max() + 1
    busyness = np.digitize(-grid.road_class, [-18, -16, -14, -12])  # 0 local to 4 freeway

    def some(share: float) -> np.ndarray:
        return random.random(count) < share

    def per_route(choices: list[int]) -> np.ndarray:
        return np.asarray(random.choice(choices, routes)[grid.route])

    lanes = np.array([2, 2, 3, 4, 6])[busyness] + per_route([-1, 0, 0, 0, 1])
    lanes = np.select([some(0.01), some(0.01), some(0.1) & (busyness == 4)], [-1, 0, 10], lanes)
    parking = np.where(busyness == 4, 0, per_route([0, 1, 2, 2]))
    speed = np.array([20, 20, 25, 30, 45])[busyness] + per_route([0, 0, 5])
    speed[some(0.015)] = 0
    bike_lane = np.where((busyness % 4 > 0) & some(0.9), per_route([0, 0, 1, 2, 3, 4, 4, 5]), 5)
    direction = np.array(["IB", "OB", "BD"])[per_route([0, 1, 2, 2])]
    width = 10 * lanes.clip(1) + 8 * parking + 5 * (bike_lane < 5) + random.integers(0, 4, count)
    width[some(0.01)] = 0
    # Pavement wears and is relaid on a twelve-year round, and roadworks narrow one block a day.
    wear = (day.toordinal() / 4_383 + random.random(count)) % 1
    condition = (100 - 70 * wear**2).round()
    rating = _RATINGS[np.digitize(condition, [40, 55, 70, 85])]
    width[day.toordinal() % count] = 9
    slow_notes = ["Slow Street", "Slow Street (weekends only)", "slow st - ends at school zone"]

    fields = {
        "OBJECTID": pa.array(np.arange(count) + day.toordinal() % 1_000 * count),
        "BLOCKKEY": pa.array(hashlib.sha256(b"%d" % n).hexdigest()[:32] for n in range(count)),
        "ROUTEID": pa.array((11_000_002 + 100 * grid.route).astype(str)),
        "ROUTENAME": pa.array(grid.names),
        "BLOCK_NAME": pa.array(
            f"{n + 1}00 - {n + 1}99 BLOCK OF {name}"
            for n, name in zip(grid.position, grid.names, strict=True)
        ),
        "DCFUNCTIONALCLASS": pa.array(grid.road_class),
        "TOTALTRAVELLANES": pa.array(lanes, mask=some(0.005)),
        "TOTALPARKINGLANES": pa.array(parking),
        "TOTALCROSSSECTIONWIDTH": pa.array(width),
        "SPEEDLIMITS_OB": pa.array(speed, mask=some(0.125)),
        "SPEEDLIMITS_IB": pa.nulls(count),
        **{
            f"BIKELANE_{kind}": pa.array(direction, mask=bike_lane != number)
            for number, kind in enumerate(_BIKE_LANES)
        },
        "SLOWSTREETINFO": pa.array(
            random.choice(slow_notes, count), mask=(busyness > 0) | some(0.95)
        ),
        "PCI_SCORE": pa.array(condition),
        "PCI_CONDCATEGORY": pa.array(np.where(some(0.02), "No Data", rating), mask=some(0.08)),
        "AADT": pa.array(random.integers(800, 4_000, count) * 2**busyness, mask=some(0.3)),
    }
    return fields | _filler_fields(random, count, FIELDS - len(fields))


def _filler_fields(random: np.random.Generator, count: int, wanted: int) -> dict[str, pa.Array]:
    """Return filler fields like the real layer's inventory, which no stage reads."""
    fields: dict[str, pa.Array] = {}
    for thing, side in product(_INVENTORY, ("IB", "OB")):
        absent = random.random(count) < random.choice([0.1, 0.6, 0.97, 0.97])
        days = random.integers(0, 2_000, count).astype("timedelta64[D]")
        inspected = np.datetime64("2019-01-01T05:00:00") + days
        values = {
            "WIDTH": random.integers(2, 16, count),
            "LENGTH": random.uniform(5, 130, count).round(8),
            "TYPE": random.choice(["Asphalt", "Brick", "Concrete", "Granite"], count),
            "DATE": np.datetime_as_string(inspected, timezone="UTC"),
            "OWNER": random.choice(["1", "2", "8"], count, p=[0.9, 0.05, 0.05]),
        }
        fields |= {f"{thing}_{side}_{k}": pa.array(v, mask=absent) for k, v in values.items()}
    return dict(list(fields.items())[:wanted])
