"""Write a package's README, pages and spreadsheets, and the index pages of the packages folder."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from data_package.dataset import Dataset
from data_package.descriptor import Descriptor
from data_package.index import Index, Release
from data_package.manifest import Manifest
from data_package.maps.features import features_in
from data_package.maps.map import Map
from data_package.maps.png import data_url, plain_png
from data_package.site.catalogues import CATALOGUE, catalogue, dataset_markup
from data_package.site.charts import charts_of
from data_package.site.renderer import render
from data_package.site.row_pages import MAP_PAGE, write_row_pages
from data_package.site.snippets import opening_lines
from data_package.site.spreadsheets import (
    csv_path,
    unused_name,
    write_joined_spreadsheet,
    write_spreadsheet,
)
from data_package.site.tables import table_page

THUMBNAIL_PIXELS = 260
_INDEX_PAGES = {
    "index.html": "front.html",
    "latest.html": "latest.html",
    "feed.xml": "feed.xml",
    "versions.css": "versions.css",
}
"""The template of each index page, by file name."""


def write_pages(
    folder: Path,
    package: Descriptor,
    manifest: Manifest,
    datasets: Mapping[str, Dataset],
    path_to_index: str,
    folder_name: str,
) -> None:
    with ThreadPoolExecutor(1) as thread:
        charts = {
            each.name: thread.submit(charts_of, each.table_schema.fields, datasets[each.name])
            for each in package.resources
        }
        features = features_in(datasets)
        main_map = Map.of(manifest.map, datasets, features) if manifest.map else None
        csv, joined_csv = {}, None
        for name, dataset in datasets.items():
            main = features[name].column if name in features else None
            path = csv_path(package, name)
            if write_spreadsheet(folder / path, dataset.rows, dataset.row_count, main):
                csv[name] = path
        if main_map:
            path = csv_path(package, unused_name(f"{main_map.dataset.name}-joined", datasets))
            joined_csv = path if write_joined_spreadsheet(folder / path, main_map) else None
        values = {
            "package": package,
            "manifest": manifest,
            "datasets": datasets,
            "path_to_index": path_to_index,
            "map": main_map,
            "changed_rows": f"../changes/{folder_name}/index.html",
            "csv": csv,
            "joined_csv": joined_csv,
            "markup": None if package.draft_because else dataset_markup(package, csv.values()),
            "opening_lines": opening_lines,
            "thumbnails": {
                name: data_url(plain_png(each.paths, THUMBNAIL_PIXELS))
                for name, each in features.items()
            },
            "table_page": table_page,
        }
        browsable = write_row_pages(folder, package, datasets, manifest.map, main_map, values)
    values["charts"] = {name: each.result() for name, each in charts.items()}
    for name in ("README.md", "index.html"):
        (folder / name).write_bytes(render(name, browsable=browsable, **values))


def index_pages(index: Index, newest: Descriptor | None) -> dict[str, bytes]:
    """Return the list of versions and the other files that describe the whole folder, by name."""
    html = [name for name in newest.files if name.endswith(".html")] if newest else []
    values = {
        "index": index,
        "pages": html,
        "has_map": MAP_PAGE in html,
        "base": f"{index.homepage.rstrip('/')}/" if index.homepage else "",
        "timestamp": _timestamp,
        "updated": max(map(_timestamp, index.versions)),
        "urn": lambda *parts: uuid5(NAMESPACE_URL, " ".join([index.name, *parts])).urn,
    }
    pages = {name: render(template, **values) for name, template in _INDEX_PAGES.items()}
    return pages | {CATALOGUE: catalogue(index, newest)}


def _timestamp(release: Release) -> str:
    """Return when a release was withdrawn or issued, or else the date of its data."""
    issued = release.issued or datetime.combine(release.as_of, time(), UTC)
    moment = release.withdrawn.at if release.withdrawn else issued
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
