"""Read every row of one ArcGIS REST layer, or fail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
import requests

from ridescore_core import Client, TransientError, Unreachable, json_of

PAGE_SIZE = 2_000
_PAGES_WITHOUT_PROGRESS = 12
"""Each such page halves the next request, and this many bring it down to one row."""
_LAYER_KEYS = ("geometryType", "hasZ", "hasM", "fields")
"""The keys of a page that apply to all its features."""

Json = dict[str, Any]
Progress = Callable[[int, int], None]
"""A callback that takes the number of rows fetched so far and the total."""


@dataclass
class ArcGISLayer:
    client: Client
    url: str
    where: str = "1=1"

    @property
    def edited(self) -> datetime | None:
        """When the layer's rows or fields last changed, if it says."""
        with _malformed_as_unreachable():
            at = (self._description.get("editingInfo") or {}).get("lastEditDate")
            return datetime.fromtimestamp(at / 1000, UTC) if at else None

    def write(self, into: Path, progress: Progress) -> None:
        """Write the matching features as Esri JSON in EPSG:4326, one page at a time.

        Rows that are added meanwhile are left out. Esri JSON is asked for throughout, because
        layers with M values may refuse GeoJSON.
        """
        with _malformed_as_unreachable():
            for _ in range(2):  # The layer can be republished between two pages.
                count = int(self._request(returnCountOnly="true")["count"])
                id_field, ids = self._object_ids()
                expected = max(count, len(ids))
                header, rows = {"spatialReference": {"wkid": 4326}}, 0
                with into.open("wb") as file:
                    file.write(b'{"features":[')
                    for page, features in self._pages(id_field, ids):
                        header |= {name: page[name] for name in _LAYER_KEYS if page.get(name)}
                        if features:
                            file.write(b"," * bool(rows) + msgspec.json.encode(features)[1:-1])
                        progress(rows := rows + len(features), expected)
                    file.write(b"]," + msgspec.json.encode(header)[1:])
                if rows == expected:
                    return
        raise Unreachable(f"it counts {expected:,} rows but gave {rows:,}")

    @cached_property
    def _description(self) -> Json:
        try:
            return self._request("")
        except Unreachable as error:
            if error.gone:  # Some proxies pass on queries alone, and those say what is wrong.
                return {}
            raise

    def _object_ids(self) -> tuple[str, list[int]]:
        """Return the name of the id field, and the ids of the matching rows in order."""
        ids, where = set[int](), self.where
        while True:
            answer = self._request(returnIdsOnly="true", where=where)
            id_field = answer["objectIdFieldName"]
            new = {*map(int, answer["objectIds"] or ())} - ids
            ids |= new
            if not (new and answer.get("exceededTransferLimit")):
                return id_field, sorted(ids)
            where = f"({self.where}) AND {id_field} > {max(ids)}"

    def _pages(self, id_field: str, ids: list[int]) -> Iterator[tuple[Json, list[Json]]]:
        """Yield each page with the next features of `ids`, until one of them cannot be had.

        A page is a range of ids, since a server may ignore offsets without saying so.
        """
        capabilities = self._description.get("advancedQueryCapabilities") or {}
        order = {} if capabilities.get("supportsOrderBy") is False else {"orderByFields": id_field}
        size = min(self._description.get("maxRecordCount") or PAGE_SIZE, PAGE_SIZE)
        done = idle = 0
        while idle < _PAGES_WITHOUT_PROGRESS:
            where = self.where  # A layer without rows is still asked for its fields.
            if wanted := ids[done : done + max(size >> idle, 1)]:
                where = f"({where}) AND {id_field} > {wanted[0] - 1} AND {id_field} <= {wanted[-1]}"
            page = self._request(where=where, outFields="*", outSR=4326, **order)
            if (code := (page.get("spatialReference") or {}).get("wkid", 4326)) != 4326:
                raise Unreachable(f"it answered in coordinate system {int(code)}, not 4326")
            rows = {_id_of(row, id_field): row for row in page["features"]}
            features = [rows[number] for number in takewhile(rows.__contains__, wanted)]
            yield page, features
            done, idle = done + len(features), 0 if features else idle + 1
            if done == len(ids):
                return

    def _request(self, step: str = "/query", **parameters: Any) -> Json:
        def read(response: requests.Response) -> Json:
            answer: Json = json_of(response)
            if fault := answer.get("error"):
                details = [fault.get("message"), *(fault.get("details") or [])]
                problem = f"error {fault.get('code')}: {' '.join(map(str, details))}"
                if not step and fault.get("code") in (400, 404):
                    raise Unreachable(self.client.redact(problem), gone=True)
                # A query's own timeout is a 400 too, so any error is worth another try.
                raise TransientError(problem)
            return answer

        parts = urlsplit(self.url)
        ours = urlencode({"f": "json", "where": self.where, **parameters})
        query = f"{parts.query}&{ours}".lstrip("&")
        asked = parts._replace(path=parts.path.rstrip("/") + step, query=query)
        return self.client.get(asked.geturl(), read)


def _id_of(feature: Json, id_field: str) -> int:
    values = feature["attributes"]
    if id_field in values:
        return int(values[id_field])
    return int({name.upper(): value for name, value in values.items()}[id_field.upper()])


@contextmanager
def _malformed_as_unreachable() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise Unreachable("its answer is not that of an ArcGIS layer") from None
