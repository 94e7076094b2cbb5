"""The files of a package that are for people: its README, its two pages and its spreadsheets."""

from collections.abc import Mapping
from pathlib import Path

from asset_checks.map_picture import data_address, plain_png
from data_package.dataset import Dataset
from data_package.descriptor import Descriptor
from data_package.manifest import Manifest
from data_package.site.charts import chart_of
from data_package.site.features import features_of
from data_package.site.legend import meanings
from data_package.site.listing import listing_of
from data_package.site.mapped import Mapped
from data_package.site.maps import Map
from data_package.site.renderer import render
from data_package.site.spreadsheets import write_spreadsheets

MAP_PAGE = "map.html"
THUMBNAIL_PIXELS = 260


def write_pages(
    folder: Path, package: Descriptor, manifest: Manifest, datasets: Mapping[str, Dataset]
) -> None:
    features = {name: found for name, each in datasets.items() if (found := features_of(each))}
    mapped = Mapped.of(manifest.map, datasets, features) if manifest.map else None
    chosen = Map.of(mapped, features) if mapped else None
    values = {
        "package": package,
        "manifest": manifest,
        "datasets": datasets,
        "map": chosen,
        "sheets": write_spreadsheets(folder, datasets, features, mapped),
        "thumbnails": {
            name: data_address(plain_png(each.strokes, THUMBNAIL_PIXELS))
            for name, each in features.items()
        },
        "chart_of": chart_of,
        "meanings": meanings,
    }
    for name in ("README.md", "index.html"):
        (folder / name).write_bytes(render(name, **values))
    if chosen and chosen.is_searchable:
        page = render(MAP_PAGE, listing=listing_of(chosen.mapped), **values)
        (folder / MAP_PAGE).write_bytes(page)
