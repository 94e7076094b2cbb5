import pytest

from ridescore_core.http import client
from tests.watch.portal_server import Portal
from tests.weekly.weeks import publisher, report, week  # noqa: F401


@pytest.fixture
def portal(monkeypatch):
    monkeypatch.setattr(client, "BACKOFF_SECONDS", 0)
    with Portal() as server:
        yield server
