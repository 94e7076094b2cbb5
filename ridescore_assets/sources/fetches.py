"""Fetch sources into a folder, which appears only once it is complete."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from drift import Entry, fetch_entry
from ridescore_assets.settings import DC_SERVICES, Settings
from ridescore_assets.sources.crash_window import first_day
from ridescore_assets.sources.declared import Source
from ridescore_assets.sources.raw_snapshot import FileRecord, write_fetch_log
from ridescore_core import atomic_folder, public_url


def fetch_into(
    folder: Path, sources: Iterable[Source], settings: Settings, log: Callable[[str], None]
) -> None:
    def progress(file: str, rows: int, expected: int) -> None:
        log(f"fetching {file}: {rows:,} of {expected:,} rows")

    origins = {}
    with atomic_folder(folder) as into:
        for source in sources:
            entry = _resolve_layer(source.entry, settings)
            log(f"fetching {source.file}")
            fetch_entry(entry, source.folder, into / source.file, partial(progress, source.file))
            # A package states this, so it names no folder of the machine that built it.
            url = Path(entry.path).name if entry.path else public_url(entry.address or "")
            now = datetime.now(UTC).isoformat(timespec="seconds")
            origins[source.file] = FileRecord(url, now, source.request)
        write_fetch_log(into, origins)


def _resolve_layer(entry: Entry, settings: Settings) -> Entry:
    """Fill in an ArcGIS entry's configured address and today's crash window."""
    if not entry.arcgis:
        return entry
    layer = settings.layers.get(entry.id.lower(), entry.arcgis.removeprefix(DC_SERVICES))
    # A day more on each side, as the server's time zone is unknown. The stage cuts the window.
    start, end = first_day(date.today()) - timedelta(days=1), date.today() + timedelta(days=2)
    where = (entry.where or "").replace("{window_start}", str(start))
    return replace(
        entry,
        arcgis=urljoin(settings.arcgis_url.rstrip("/") + "/", layer),
        where=where.replace("{window_end}", str(end)),
    )
