"""Fetch the District's layers into a dated snapshot, which appears only once it is complete."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

import msgspec

from ridescore_assets.settings import Settings
from ridescore_assets.sources.crash_window import CYCLIST_INJURIES, first_day
from ridescore_assets.sources.raw_snapshot import SOURCE_FILES, write_fetch_log
from table_io.addresses import public_url
from table_io.arcgis import Json, fetch_layer
from table_io.readers.esri import as_geojson
from table_io.whole_files import whole_folder


def fetch_snapshot(settings: Settings, folder: Path, day: date, say: Callable[[str], None]) -> None:
    def progress(file: str, rows: int, expected: int) -> None:
        say(f"fetching {file}: {rows:,} of {expected:,} rows")

    origins = {}
    with whole_folder(folder / str(day)) as snapshot:
        for name, source in SOURCE_FILES.items():
            url = urljoin(
                settings.arcgis_url.rstrip("/") + "/", settings.layers.get(name, source.layer)
            )
            where = _cyclist_crashes(day) if name == "crash_reports" else "1=1"
            features = fetch_layer(url, where, partial(progress, source.name))
            document = (
                _geojson(features) if source.name.endswith(".geojson") else {"features": features}
            )
            (snapshot / source.name).write_bytes(msgspec.json.encode(document))
            origins[source.name] = public_url(url), datetime.now(UTC)
        write_fetch_log(snapshot, origins)


def _cyclist_crashes(day: date) -> str:
    """A day more on each side, as the server's time zone is unknown. The stage cuts the window."""
    hurt = " OR ".join(f"{field} > 0" for field in CYCLIST_INJURIES.values())
    start, end = first_day(day) - timedelta(days=1), day + timedelta(days=2)
    return f"({hurt}) AND REPORTDATE >= DATE '{start}' AND REPORTDATE < DATE '{end}'"


def _geojson(features: list[Json]) -> Json:
    return {
        "type": "FeatureCollection",
        "features": [
            {
                "type": "Feature",
                "properties": f["attributes"],
                "geometry": as_geojson(f.get("geometry")),
            }
            for f in features
        ],
    }
