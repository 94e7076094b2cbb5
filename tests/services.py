"""Real PostgreSQL and Chromium for the tests. Without them a test skips, but never in CI."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest


def lacking(what, install):
    reason = f"needs {what}: install it (on Debian, `apt-get install {install}`) and run again"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres_server():
    """The URL, less a database name, of a throwaway server on loopback."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    if not initdb:
        lacking("PostgreSQL", "postgresql postgresql-postgis")
    user = "postgres" if os.geteuid() == 0 else None  # initdb refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [Path(initdb).resolve().with_name(program), "-D", "cluster", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -F"
        run("pg_ctl", "-o", options, "-l", "log", "start")
        yield f"postgresql://postgres@127.0.0.1:{port}"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres_url(postgres_server):
    """A plain postgresql:// URL of a new, empty database."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def postgis_url(postgres_url):
    """The same, on a server where the PostGIS extension can be created."""
    with psycopg.connect(postgres_url) as connection:
        query = "SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"
        if not connection.execute(query).fetchone():
            lacking("PostGIS", "postgresql-postgis")
    return postgres_url


@pytest.fixture
def pooled_url(postgres_url):
    """The same database behind PgBouncer, which lends each transaction one of two connections."""
    pgbouncer = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not pgbouncer:
        lacking("PgBouncer", "pgbouncer")
    server, port = urlsplit(postgres_url), free_port()
    with tempfile.NamedTemporaryFile("w") as settings:
        settings.write(
            f"[databases]\n* = host=127.0.0.1 port={server.port} user=postgres\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 2\n"
        )
        settings.flush()
        Path(settings.name).chmod(0o644)
        user = "postgres" if os.geteuid() == 0 else None
        with subprocess.Popen([pgbouncer, "-q", settings.name], user=user) as pooler:
            while True:
                assert pooler.poll() is None
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
            yield f"postgresql://postgres@127.0.0.1:{port}{server.path}"
            pooler.kill()


@pytest.fixture
def browser():
    """Playwright's handle on the system's Chromium."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        lacking("Chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
