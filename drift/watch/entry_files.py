"""Fetch the one file that a `url`, `path` or `arcgis` entry stands for."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec
import requests

from drift.watch.entries import Entry
from ridescore_core import CannotRun, Client, Unreachable, body_chunks, expand_home, public_url
from table_io import ArcGISLayer, Progress, as_geojson


def client_of(entry: Entry) -> Client:
    headers = {}
    for header, variable in entry.headers_env.items():
        if not (value := os.environ.get(variable, "").strip()):
            raise Unreachable(f"the variable {variable} is not set")
        if not (value.isascii() and value.isprintable()):
            raise Unreachable(f"the variable {variable} holds what cannot be sent as a header")
        headers[header] = value
    return Client(entry.address or "", headers, block_private_addresses=bool(entry.catalog))


def redact(entry: Entry | None, text: str) -> str:
    """Remove the entry's secrets from a message, which may quote a server that repeats them."""
    with suppress(Unreachable):  # Then nothing was sent.
        return client_of(entry).redact(text) if entry else text
    return text


def layer_of(entry: Entry) -> ArcGISLayer:
    return ArcGISLayer(client_of(entry), entry.arcgis or "", entry.where or "1=1")


def fetch_entry(
    entry: Entry, folder: Path, into: Path, progress: Progress = lambda *_: None
) -> None:
    """Save an entry's file as `into`. A `path` is relative to `folder`.

    A layer is saved as Esri JSON, unless `into` ends in `.geojson`.
    """

    def write(response: requests.Response) -> None:
        with into.open("wb") as file:
            file.writelines(body_chunks(response))

    try:
        if entry.url:
            client_of(entry).get(entry.url, write)
        elif entry.arcgis:
            layer_of(entry).write(into, progress)
            if into.suffix == ".geojson":
                _to_geojson(into)
        elif (path := folder / expand_home(entry.path or "")).is_file():
            shutil.copyfile(path, into)
        else:
            raise Unreachable("there is no such file")
    except Unreachable as error:
        place = public_url(entry.address) if entry.address else folder / (entry.path or "")
        raise CannotRun(f"could not fetch {place}: {error}") from None


def _to_geojson(path: Path) -> None:
    features = [
        {
            "type": "Feature",
            "properties": f["attributes"],
            "geometry": as_geojson(f.get("geometry")),
        }
        for f in msgspec.json.decode(path.read_bytes())["features"]
    ]
    path.write_bytes(msgspec.json.encode({"type": "FeatureCollection", "features": features}))
