import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
import requests

from tests.checkout import ROOT
from tests.services import free_port


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.5)
    return found


class Make:
    """The Makefile's targets, on this environment and a Dagster home of the test's own."""

    def __init__(self, home):
        self.home = home
        self.command = ["make", "-C", ROOT, "-o", "install"]
        self.command += [f"VENV={sys.prefix}", f"DAGSTER_HOME={home}"]

    def run(self, target):
        result = subprocess.run([*self.command, target], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    @contextmanager
    def ui(self):
        """The address of the running webserver."""
        port = free_port()
        url = f"http://127.0.0.1:{port}"

        def answers():
            assert server.poll() is None
            with suppress(requests.ConnectionError):
                return requests.get(f"{url}/server_info", timeout=60).ok

        with subprocess.Popen([*self.command, "ui", f"PORT={port}"], process_group=0) as server:
            try:
                wait_for(answers)
                yield url
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def make(tmp_path):
    return Make(tmp_path / "dagster")
