"""A made-up city in the real source formats, at any size. Each date gives an ordinary refresh."""

from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa

from ridescore_assets.sources.raw_snapshot import (
    SAMPLE_URL,
    FileRecord,
    RawSnapshot,
    write_fetch_log,
)
from ridescore_assets.sources.sample.blocks import block_fields
from ridescore_assets.sources.sample.crash_reports import crash_reports
from ridescore_assets.sources.sample.grid import street_grid
from ridescore_core import CannotRun, atomic_folder

_YEARS = range(1980, 3000)
"""The sample has crashes of 1970 and before, which must fall outside the five-year window."""


def write_sample(
    folder: Path, day: date, blocks: int = 420, crashes: int | None = None
) -> RawSnapshot:
    """Write the day's snapshot into a folder. `crashes` is about how many fall in five years."""
    if day.year not in _YEARS:
        raise CannotRun(f"the sample's dates lie from {_YEARS[0]} to {_YEARS[-1]}, and not {day}")
    grid = street_grid(blocks)
    lines = np.dstack([grid.lines, np.zeros(grid.lines.shape[:2])])
    rows = (
        row
        for batch in pa.table(block_fields(grid, day)).to_batches(2_000)
        for row in batch.to_pylist()
    )
    features = {
        "roadway_block.geojson": (
            _feature(row, "LineString", line) for row, line in zip(rows, lines, strict=True)
        ),
        "crashes.json": crash_reports(grid, day, crashes or max(120, blocks // 6)),
        "dc_boundary.geojson": [
            _feature({"CITY_NAME": "Sample City"}, "Polygon", grid.outline[None])
        ],
    }
    with atomic_folder(folder / str(day)) as snapshot:
        for file, each in features.items():
            _write(snapshot / file, each)
        origin = FileRecord(SAMPLE_URL, f"{day}T00:00:00+00:00")
        write_fetch_log(snapshot, dict.fromkeys(features, origin))
    return RawSnapshot(folder / str(day))


def _feature(fields: Mapping[str, object], kind: str, shape: np.ndarray) -> dict[str, object]:
    geometry = {"type": kind, "coordinates": shape.tolist()}
    return {"type": "Feature", "properties": fields, "geometry": geometry}


def _write(path: Path, features: Iterable[Mapping[str, object]]) -> None:
    kind = b'"type": "FeatureCollection", ' if path.suffix == ".geojson" else b""
    with path.open("wb") as file:
        file.write(b'{%b"features": [' % kind)
        for number, feature in enumerate(features):
            file.write(b",\n" if number else b"\n")
            file.write(msgspec.json.format(msgspec.json.encode(feature), indent=0))
        file.write(b"\n]}\n")
