"""A Trino server on loopback, with one small catalogue in memory. `make test-trino` installs it."""

import os
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.services import free_port

if "TRINO_HOME" not in os.environ:
    collect_ignore_glob = ["test_*.py"]

START_SECONDS = 300


@pytest.fixture(scope="session")
def trino_url(tmp_path_factory):
    home, folder, port = (
        Path(os.environ["TRINO_HOME"]),
        tmp_path_factory.mktemp("trino"),
        free_port(),
    )
    (folder / "etc/catalog").mkdir(parents=True)
    (folder / "etc/catalog/memory.properties").write_text("connector.name=memory")
    (folder / "plugin").mkdir()
    (folder / "plugin/memory").symlink_to(home / "plugin/memory")
    (folder / "etc/config.properties").write_text(
        f"node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
        f"http-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        "http-server.log.enabled=false\nweb-ui.enabled=false\ntask.concurrency=2\n"
    )
    java = "java -Xmx1G -XX:+UseG1GC -XX:TieredStopAtLevel=1"
    options = "-Djdk.attach.allowAttachSelf=true -Dconfig=etc/config.properties -cp"
    command = [*java.split(), *options.split(), f"{home}/lib/*", "io.trino.server.TrinoServer"]
    url, log = f"trino://test@127.0.0.1:{port}/memory/default", folder / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(url):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[
                    -4000:
                ]
                time.sleep(1)
            yield url
        finally:
            server.kill()


def execute(url, sql):
    import sqlalchemy as sa
    import trino

    address = sa.make_url(url)
    where = {"catalog": "memory", "schema": "default", "max_attempts": 1}
    with closing(trino.dbapi.connect(address.host, address.port, "test", **where)) as connection:
        return connection.cursor().execute(sql).fetchall()


def is_ready(url):
    import trino

    with suppress(trino.exceptions.Error, trino.exceptions.TrinoQueryError):
        execute(url, "CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS n")
        return True
    return False
