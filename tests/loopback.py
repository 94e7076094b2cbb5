"""What every stand-in web server of the tests has in common."""

import threading
from http.server import ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """It serves on a free port from when it is made until its `with` block ends."""

    def __init__(self, handler, address="127.0.0.1"):
        super().__init__((address, 0), handler)
        self.url = f"http://{address}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
