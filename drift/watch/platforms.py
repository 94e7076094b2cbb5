"""What ArcGIS Hub and Socrata say of a dataset's links, so that nothing has to be guessed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from drift.watch.distributions import LAYER, Distribution, ListedDataset
from drift.watch.resource import known_suffix

_HUB_PAGE = re.compile(r"ArcGIS (Hub|Open) Dataset", re.IGNORECASE)
_HUB_ITEM = re.compile(r"Esri Rest( API)?|ArcGIS GeoService", re.IGNORECASE)
"""The title of the link to an item's own address, which Hub calls JSON whatever is there."""
_HUB_EXPORT = re.compile(r"/api/download/v\d+/items/|/api/v\d+/datasets/[^/]+/downloads/")
_SOCRATA_VIEW = re.compile(r"/api/(?:v\d+/)?views/(\w{4}-\w{4})/(?:rows|query|export)\.\w+$")
_SOCRATA_MAP = re.compile(r"/api/geospatial/(\w{4}-\w{4})$")


def with_platform_tables(links: Sequence[Distribution]) -> list[Distribution]:
    """Return one dataset's links, with `table` set on those that its platform generates."""
    if any(_HUB_PAGE.fullmatch(link.title) for link in links):
        return _hub_links(links)
    views = {link.url: found[1] for link in links if (found := _SOCRATA_VIEW.search(link.path))}
    # Each layer of a map is a view, and the map's own exports repeat them.
    maps = {
        link.url: min(views.values(), default=found[1])
        for link in links
        if (found := _SOCRATA_MAP.search(link.path))
    }
    tables = views | maps
    return [replace(link, table=tables[link.url]) if link.url in tables else link for link in links]


def mark_shared_exports(datasets: Sequence[ListedDataset]) -> list[ListedDataset]:
    """Mark each export that Hub lists for several layers, since it can hold only one of them."""
    layers_of: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for dataset in datasets:
        for link in dataset.links:
            if link.table and link.format != LAYER and dataset.layers:
                layers_of[_export_of(link)].add(dataset.layers)

    def marked(dataset: ListedDataset) -> ListedDataset:
        links = [
            replace(link, is_shared=True) if len(layers_of.get(_export_of(link), ())) > 1 else link
            for link in dataset.links
        ]
        return replace(dataset, links=links)

    return [marked(dataset) if dataset.layers else dataset for dataset in datasets]


def _export_of(link: Distribution) -> str:
    """Return an export's address without the coordinate system, which differs by layer."""
    return re.sub(r"[?&](outSR|spatialRefId)=[^&]*", "", link.url)


def _hub_links(links: Sequence[Distribution]) -> list[Distribution]:
    """Mark an item and its exports as one table, but not the links that its publisher added."""

    def marked(link: Distribution) -> Distribution:
        if _HUB_ITEM.fullmatch(link.title):
            is_table = link.format == LAYER or known_suffix(link.path)
            return replace(link, table="item") if is_table else replace(link, is_web_app=True)
        is_export = _HUB_EXPORT.search(link.path) or (link.title and not link.subject)
        return replace(link, table="item") if is_export else link

    is_one_item = sum(bool(_HUB_ITEM.fullmatch(link.title)) for link in links) <= 1
    return list(map(marked, links) if is_one_item else links)
