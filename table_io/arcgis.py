"""Read every row of one ArcGIS REST layer, or fail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
import requests

from ridescore_core import Client, TransientError, Unreachable, json_of

PAGE_SIZE = 2_000
_PAGES_WITHOUT_PROGRESS = 10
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

        Esri JSON is asked for throughout, because layers with M values may refuse GeoJSON.
        """
        with _malformed_as_unreachable():
            for _ in range(2):  # The layer can be republished between two pages.
                expected = int(self._request(returnCountOnly="true")["count"])
                header, rows = {"spatialReference": {"wkid": 4326}}, 0
                with into.open("wb") as file:
                    file.write(b'{"features":[')
                    for page, features in self._pages(expected):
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

    @cached_property
    def _id_field(self) -> str:
        fields = self._description.get("fields") or []
        typed = (each["name"] for each in fields if each.get("type") == "esriFieldTypeOID")
        return str(self._description.get("objectIdField") or next(typed, "OBJECTID"))

    def _pages(self, expected: int) -> Iterator[tuple[Json, list[Json]]]:
        """Yield each page with its features, leaving out those that an earlier page had."""
        capabilities = self._description.get("advancedQueryCapabilities") or {}
        seen: set[int] = set()
        offset = stride = idle = 0
        while idle < _PAGES_WITHOUT_PROGRESS and len(seen) <= expected:
            paging: Json = {"resultOffset": offset, "resultRecordCount": PAGE_SIZE}
            if capabilities.get("supportsPagination") is False:
                later = f"({self.where}) AND {self._id_field} > {max(seen, default=-1)}"
                paging = {"where": later}
            page = self._request(outFields="*", outSR=4326, orderByFields=self._id_field, **paging)
            if (code := (page.get("spatialReference") or {}).get("wkid", 4326)) != 4326:
                raise Unreachable(f"it answered in coordinate system {int(code)}, not 4326")
            rows = page["features"]
            new = {number: row for row in rows if (number := self._id_of(row)) not in seen}
            seen.update(new)
            yield page, list(new.values())
            if not page.get("exceededTransferLimit") and (len(seen) >= expected or not new):
                break
            idle = 0 if new else idle + 1
            stride = max(stride, len(rows))
            # An empty page is a hiccup or a stretch with no matches: ask again, then step over it.
            offset += len(rows) or ((stride or PAGE_SIZE) if idle > 2 else 0)

    def _id_of(self, feature: Json) -> int:
        values = feature["attributes"]
        if self._id_field in values:
            return int(values[self._id_field])
        return int({name.upper(): value for name, value in values.items()}[self._id_field.upper()])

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


@contextmanager
def _malformed_as_unreachable() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise Unreachable("its answer is not that of an ArcGIS layer") from None
