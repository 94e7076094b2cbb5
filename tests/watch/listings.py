"""Listings as ArcGIS Hub and Socrata write them, and a stand-in that serves the real ones."""

import gzip
import re

from tests.watch.portal_server import Portal
from tests.weekly.weeks import csv, prices, zipped

TABLE = "id,name\n1,one\n2,two\n"


class RealListing(Portal):
    """Serves a real listing, with a made-up table or a web page behind each of its links."""

    def __init__(self, file):
        super().__init__()
        listing = gzip.decompress(file.read_bytes()).replace(b"{BASE}", self.url.encode())
        self.feed = self.file("/dcat/feed.json", listing)

    def answer(self, path, query, headers):
        if layer := re.search(r".*Server/\d+(?=(/query)?$)", path):
            self.layer(layer[0], [{"name": "one"}])
        if path in self.files or (layer and "f" in query):
            return super().answer(path, query, headers)
        asked = f"{path} {query}".lower()
        if re.search(r"zip|shapefile|original|=shp|'shp", asked):
            return 200, {}, zipped({"table.csv": TABLE})
        if re.search(r"csv|json|\.xls", asked):
            return 200, {}, TABLE.encode()
        return 200, {}, b"<!DOCTYPE html><p>An app"


def hub_item(portal, name, address, *more):
    links = [("ArcGIS Hub Dataset", "Web Page", f"{portal.url}/datasets/{name}")]
    links += [("ArcGIS GeoService", "application/json", address), *more]
    return {
        "identifier": f"{portal.url}/datasets/{name}",
        "title": name.title(),
        "distribution": [{"title": t, "format": f, "accessURL": url} for t, f, url in links],
    }


def hub_layer(portal, name, seed=0, export=None):
    """The year in the service's path is in no other link."""
    table, export = prices(seed, 12), f"/datasets/{export or name}"
    layer = portal.layer(f"/rest/Prices_2018/MapServer/{seed}", table.to_dict("records"))
    exports = [
        ("GeoJSON", "GeoJSON", f"{portal.url}{export}.geojson"),
        ("CSV", "CSV", portal.file(f"{export}.csv", csv(table))),
        ("Shapefile", "ZIP", f"{portal.url}{export}.zip"),
    ]
    return hub_item(portal, name, layer, *exports)


def socrata_map(portal, name, *views):
    archive = portal.file(f"/api/geospatial/{name}", zipped({"map.csv": prices(9)}))
    links = [(f"{archive}?format={form}", "application/zip") for form in ("Shapefile", "Original")]
    for seed, view in enumerate(views, 20):
        rows = prices(seed).to_json(orient="records")
        links += [(portal.file(f"/api/views/{view}/rows.json", rows), "application/json")]
        links += [(portal.file(f"/api/views/{view}/rows.csv", csv(prices(seed))), "text/csv")]
    return {
        "identifier": f"{portal.url}/api/views/{name}",
        "distribution": [{"downloadURL": url, "mediaType": kind} for url, kind in links],
    }
