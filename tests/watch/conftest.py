import pytest

from table_io import web
from tests.watch.portal_server import Portal
from tests.weekly.weeks import publisher, report, week  # noqa: F401


@pytest.fixture
def portal(monkeypatch):
    monkeypatch.setattr(web, "BACKOFF_SECONDS", 0)
    with Portal() as server:
        yield server
