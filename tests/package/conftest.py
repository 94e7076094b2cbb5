import os
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler

import psycopg
import pytest

from tests.loopback import LoopbackServer
from tests.package.s3_server import S3Server
from tests.package.town import Town


@pytest.fixture
def town(tmp_path):
    return Town(tmp_path / "town")


@pytest.fixture
def package(town):
    return town.publish().path


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def served():
    """Put a folder on a static host, and get its address."""
    with ExitStack() as hosts:
        yield (
            lambda folder: (
                hosts.enter_context(LoopbackServer(partial(QuietHandler, directory=folder))).url
            )
        )


@pytest.fixture
def s3(monkeypatch):
    """An empty bucket on a local server, which is the only one that a client can then reach."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with S3Server() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.endpoint)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
        yield server


@pytest.fixture
def query(postgis_url):
    """Run SQL as one of the database's users, and get its rows."""
    with psycopg.connect(postgis_url, autocommit=True) as connection:

        def run(statement):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

        yield run


@pytest.fixture
def load(ridescore, town, postgis_url):
    """Load a package, by default the town as it now stands, expecting an exit status."""

    def run(package=None, *options, status=0):
        path = package or town.publish().path
        result = ridescore("load", path, "--database", postgis_url, *options)
        assert result.exit_code == status, result.output
        return result.output

    return run
