"""The sample's crashes: one fixed history, of which each date sees its own five years."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

from ridescore_assets.sources.crash_window import CYCLIST_INJURIES, YEARS, first_day
from ridescore_assets.sources.sample.grid import Grid

_YEAR_MS = 365 * 86_400_000
_SCATTER_DEGREES = 0.00004

Feature = dict[str, Any]


def crash_reports(grid: Grid, day: date, wanted: int) -> list[Feature]:
    start, end = first_day(day) - timedelta(days=1), day + timedelta(days=1)
    history = [
        report
        for year in range(start.year, end.year + 1)
        for report in _year(grid, year, wanted // YEARS)
        if _epoch_ms(start) <= report["attributes"]["REPORTDATE"] < _epoch_ms(end)
    ]
    reports = [*history, *_excluded_reports(grid, day)]
    for number, report in enumerate(reports):
        report["attributes"]["OBJECTID"] = day.toordinal() * 1_000 + number
    return reports


def _year(grid: Grid, year: int, count: int) -> Iterator[Feature]:
    random = np.random.default_rng(year)
    risk = np.where((grid.road_class >= 14) & (grid.road_class <= 17), 8.0, 1.0)
    for number, block in enumerate(random.choice(len(risk), count, p=risk / risk.sum())):
        x, y = random.choice(grid.lines[block]) + random.normal(0, _SCATTER_DEGREES, 2)
        injury = random.choice(list(CYCLIST_INJURIES.values()), p=[0.1, 0.83, 0.05, 0.02])
        yield {
            "attributes": {
                "CRIMEID": f"{year}{number:07}",
                "CCN": f"{year % 100}{number - (number % 20 == 1):06}",
                "REPORTDATE": _epoch_ms(date(year, 1, 1)) + int(random.integers(_YEAR_MS)),
                "ADDRESS": f"{grid.position[block] + 1}{number % 100:02} {grid.names[block]}",
                **{field: int(field == injury) for field in CYCLIST_INJURIES.values()},
                "TOTAL_BICYCLES": 1 + int(random.random() < 0.08),
                "BICYCLISTSIMPAIRED": int(random.random() < 0.02),
                "TOTAL_VEHICLES": int(random.choice(3, p=[0.05, 0.85, 0.1])),
                "TOTAL_PEDESTRIANS": int(random.random() < 0.03),
            },
            "geometry": {"x": float(x), "y": float(y)},
        }


def _excluded_reports(grid: Grid, day: date) -> list[Feature]:
    """Return one report for each rule by which the stage leaves a report out."""
    reports = list(_year(grid, 1971, 6))
    nowhere, far_away, unhurt, epoch, ancient, undated = reports
    for report in (nowhere, far_away, unhurt):
        report["attributes"]["REPORTDATE"] = _epoch_ms(date(day.year - 1, 6, 1))
    del nowhere["geometry"]
    far_away["geometry"] = {"x": 0.0, "y": 0.0}
    unhurt["attributes"] |= dict.fromkeys(CYCLIST_INJURIES.values(), 0)
    epoch["attributes"]["REPORTDATE"] = 0
    ancient["attributes"]["REPORTDATE"] = _epoch_ms(date(1900, 1, 1))
    undated["attributes"]["REPORTDATE"] = None
    return reports


def _epoch_ms(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp()) * 1_000
