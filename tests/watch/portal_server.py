"""A stand-in open-data portal on loopback: CKAN's search, a data.json, files and ArcGIS layers."""

import json
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.loopback import LoopbackServer
from tests.sources.arcgis_server import in_id_range

SEARCH = "/api/3/action/package_search"


class Portal(LoopbackServer):
    """`faults` maps a path to a function of the query, which gives another answer or None."""

    request_queue_size = 64

    def __init__(self, address="127.0.0.1", latency=0, page_cap=3):
        super().__init__(Handler, address)
        self.latency, self.page_cap = latency, page_cap
        self.packages, self.records, self.files, self.layers, self.faults = {}, [], {}, {}, {}
        self.requests, self.downloads = [], Counter()
        self.busiest, self._busy, self._lock = 0, 0, threading.Lock()

    def file(self, path, body, **headers):
        """It has an ETag, unless that is given as None."""
        body = body.encode() if isinstance(body, str) else body
        headers = {"ETag": f'"{zlib.crc32(body)}"'} | headers
        self.files[path] = {k.replace("_", "-"): v for k, v in headers.items() if v}, body
        return self.url + path

    def dataset(self, name, *resources, **fields):
        blank = {"name": None, "format": "", "mimetype": None, "last_modified": None}
        resources = [{"id": f"r{n}", **blank, **each} for n, each in enumerate(resources)]
        self.packages[name] = {"id": f"id-{name}", "name": name, "title": name.title()}
        self.packages[name] |= {"resources": resources, **fields}

    def table(self, name, body, **resource):
        url = self.file(f"/files/{name}.csv", body)
        self.dataset(name, {"url": url, "format": "CSV", **resource})

    def layer(self, path, rows, id_field="FID", **description):
        features = [
            {"attributes": {id_field: n, **row}, "geometry": {"x": n / 100, "y": 1.5}}
            for n, row in enumerate(rows, 1)
        ]
        fields = [{"name": id_field, "type": "esriFieldTypeOID"}]
        self.layers[path] = {"fields": fields, **description}, features
        return self.url + path

    def answer(self, path, query, headers):
        if fault := self.faults.get(path, lambda _: None)(query):
            return fault
        if path == SEARCH:
            return self._search(query)
        if path == "/data.json":
            return {"@type": "dcat:Catalog", "dataset": self.records}
        if path in self.layers:
            return self.layers[path][0]
        if path.removesuffix("/query") in self.layers:
            self.downloads[path] += 1
            return self._query(*self.layers[path.removesuffix("/query")], query)
        if path not in self.files:
            return 404, {"Content-Type": "text/html"}, b"<html>Not found</html>"
        own, body = self.files[path]
        since = headers.get("If-Modified-Since")
        if headers.get("If-None-Match", "none") == own.get("ETag") or (
            since and parsedate_to_datetime(since) >= parsedate_to_datetime(own["Last-Modified"])
        ):
            return 304, {}, b""
        return 200, own, body

    def _search(self, query):
        found = [each for name, each in sorted(self.packages.items()) if query.get("q", "") in name]
        start, rows = int(query.get("start", 0)), min(int(query.get("rows", 10)), self.page_cap)
        result = {"count": len(found), "results": found[start : start + rows]}
        return {"help": "", "success": True, "result": result}

    def _query(self, description, features, query):
        id_field = description["fields"][0]["name"]
        rows = [f for f in features if in_id_range(query["where"], f["attributes"][id_field])]
        if "returnCountOnly" in query:
            return {"count": len(rows)}
        if "returnIdsOnly" in query:
            ids = [row["attributes"][id_field] for row in reversed(rows)]
            return {"objectIdFieldName": id_field, "objectIds": ids or None}
        abilities = description.get("advancedQueryCapabilities", {})
        sorts = abilities.get("supportsOrderBy", True)
        if query.get("orderByFields") != (id_field if sorts else None) or (
            "resultOffset" in query and abilities.get("supportsPagination") is False
        ):
            return {"error": {"code": 400, "message": "Unable to complete operation."}}
        return {
            "geometryType": "esriGeometryPoint",
            "spatialReference": {"wkid": 4326},
            "features": (rows if sorts else rows[::-1])[: self.page_cap],
            "exceededTransferLimit": self.page_cap < len(rows),
        }

    @contextmanager
    def busy(self):
        with self._lock:
            self._busy += 1
            self.busiest = max(self.busiest, self._busy)
        yield
        with self._lock:
            self._busy -= 1

    def handle_error(self, *_):
        """A client that is killed hangs up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        server.requests.append((url.path, self.headers, time.monotonic()))
        with server.busy():
            time.sleep(server.latency)
            answer = server.answer(url.path, dict(parse_qsl(url.query)), self.headers)
        if not isinstance(answer, tuple):
            answer = 200, {"Content-Type": "application/json"}, json.dumps(answer).encode()
        status, headers, body = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.close_connection = "Content-Length" in headers  # which cuts the body short
        if self.command == "GET":
            if status == 200 and url.path in server.files:
                server.downloads[url.path] += 1
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
