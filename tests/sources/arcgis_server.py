"""A stand-in for the District's ArcGIS service on loopback, serving a snapshot's rows."""

import json
import re
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from ridescore_assets.settings import DC_SERVICES
from ridescore_assets.sources.declared import declared_sources
from tests.loopback import LoopbackServer


def as_esri(feature):
    if "attributes" in feature:
        return feature
    shape = feature["geometry"]
    if shape["type"] == "Polygon":
        geometry = {"rings": [ring[::-1] for ring in shape["coordinates"]]}
    else:
        geometry = {"paths": [[[*vertex, 12.5] for vertex in shape["coordinates"]]]}  # with M
    return {"attributes": {"OBJECTID": 1, **feature["properties"]}, "geometry": geometry}


def in_id_range(where, number):
    bounds = re.findall(r"AND \w*ID (>|<=) (-?\d+)", where)
    return all((number > int(bound)) == (operator == ">") for operator, bound in bounds)


def matches(where, row):
    """Evaluate the few forms of SQL that a client may send."""
    hurt = re.findall(r"(\w+) > 0", where)
    if hurt and not any(row[field] for field in hurt):
        return False
    for operator, day in re.findall(r"REPORTDATE (>=|<) DATE '([\d-]+)'", where):
        edge = datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() * 1000
        if row["REPORTDATE"] is None or (row["REPORTDATE"] >= edge) != (operator == ">="):
            return False
    return in_id_range(where, row["OBJECTID"])


class ArcGis(LoopbackServer):
    """`faults` maps a request's number, or "all", to a function from the answer to another."""

    def __init__(self, snapshot, page_cap=25):
        super().__init__(Handler)
        self.layers = {
            f"/{source.entry.arcgis.removeprefix(DC_SERVICES)}/query": [
                as_esri(feature)
                for feature in json.loads((snapshot / source.file).read_text())["features"]
            ]
            for source in declared_sources().values()
            if source.is_required
        }
        self.page_cap, self.faults, self.requests, self.times = page_cap, {}, [], []
        self.url += "/"

    def handle_error(self, *_):
        """Ignore the error of a client that gave up waiting."""

    def answer(self, path, query):
        if path not in self.layers or query["f"] != "json":
            return {"error": {"code": 400, "message": "Invalid URL", "details": []}}
        rows = [row for row in self.layers[path] if matches(query["where"], row["attributes"])]
        if query.get("returnCountOnly") == "true":
            return {"count": len(rows)}
        if query.get("returnIdsOnly") == "true":
            ids = [row["attributes"]["OBJECTID"] for row in rows]
            return {"objectIdFieldName": "OBJECTID", "objectIds": ids or None}
        assert query["orderByFields"] == "OBJECTID"
        rows.sort(key=lambda row: row["attributes"]["OBJECTID"])
        page = {
            "spatialReference": {"wkid": int(query.get("outSR", 102100))},
            "features": rows[: self.page_cap],
        }
        return page | ({"exceededTransferLimit": True} if self.page_cap < len(rows) else {})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        fault = server.faults.get(len(server.requests)) or server.faults.get("all")
        server.requests.append(query)
        server.times.append(time.monotonic())
        answer = server.answer(url.path, query)
        answer = fault(answer) if fault else answer
        status, headers, body = (
            answer if isinstance(answer, tuple) else (200, {}, json.dumps(answer))
        )
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
