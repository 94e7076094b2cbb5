"""A stand-in publisher on loopback."""

from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.loopback import LoopbackServer


class Publisher(LoopbackServer):
    def __init__(self):
        super().__init__(Handler)
        self.pages, self.requests = {}, []
        self.on_request = lambda: None

    def serve(self, path, body=b"", status=200, **headers):
        """A status of None hangs up. A header of None is left out."""
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = status, {"Content_Length": len(body), **headers}, body
        return self.url + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers.get("Authorization")))
        self.server.on_request()
        status, headers, body = self.server.pages.get(urlsplit(self.path).path, (404, {}, b""))
        if status is not None:
            self.send_response(status)
            for name, value in headers.items():
                if value is not None:
                    self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
