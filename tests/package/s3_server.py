"""A local S3 server with one bucket, whose requests a test can watch and answer."""

import threading
from uuid import uuid4

from werkzeug.serving import WSGIRequestHandler, make_server


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_):
        pass


class S3Server:
    """moto checks a write's condition and then writes, so requests are served one at a time.

    `intercept(method, key)` runs before each request, and may return a status to answer with.
    """

    def __init__(self):
        from moto.s3.models import s3_backends
        from moto.server import create_backend_app

        self.bucket = f"b{uuid4().hex}"
        self.url, self.intercept = f"s3://{self.bucket}/town", lambda *_: None
        self._backend = s3_backends["123456789012"]["aws"]
        self._backend.create_bucket(self.bucket, "us-east-1")
        self._app, self._lock = create_backend_app("s3"), threading.Lock()
        self._server = make_server("127.0.0.1", 0, self._serve, True, request_handler=_QuietHandler)
        self.endpoint = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _serve(self, environ, start):
        key = environ["PATH_INFO"].removeprefix(f"/{self.bucket}/town/")
        if status := self.intercept(environ["REQUEST_METHOD"], key):
            start(f"{status} Intercepted", [("Content-Length", "0")])
            return []
        # Google's XML API is S3's, with a login of its own and other names for two headers.
        environ.setdefault("HTTP_AUTHORIZATION", "AWS dummy:dummy")
        if environ.get("HTTP_X_GOOG_IF_GENERATION_MATCH") == "0":
            environ["HTTP_IF_NONE_MATCH"] = "*"
        if source := environ.get("HTTP_X_GOOG_COPY_SOURCE"):
            environ["HTTP_X_AMZ_COPY_SOURCE"] = source
        with self._lock:
            return list(self._app(environ, start))

    def objects(self):
        keys = self._backend.get_bucket(self.bucket).keys
        with self._lock:
            return {name.removeprefix("town/"): keys[name] for name in list(keys)}

    def files(self):
        objects = self.objects()
        with self._lock:
            return {name: key.value for name, key in objects.items()}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._backend.reset()
