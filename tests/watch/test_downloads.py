"""Watched URLs: failures stay with their resource, and secrets stay in the watch list."""

import errno
import logging
import threading
from pathlib import Path

import pytest

from drift.watch import downloads, resource
from drift.watch.downloads import DownloadCache, download
from drift.watch.entries import Entry
from drift.watch.resource import resource_of
from ridescore_core.errors import CannotRun
from ridescore_core.http.client import Client
from tests.services import free_port
from tests.snapshots import small_city
from tests.weekly.weeks import cleared, csv, found, noticed, prices, watch, zipped

JUNE, JULY, AUGUST = (f"Mon, 01 {month} 2020 06:00:00 GMT" for month in ("Jun", "Jul", "Aug"))
WITHOUT_FUEL = csv(prices().drop(columns="fuel"))


@pytest.mark.parametrize(
    ("answer", "kind", "detail"),
    [
        ({"status": 404}, "unreachable", "HTTP 404 Not Found"),
        ({"status": 503}, "unreachable", "HTTP 503"),
        ({"status": 202, "body": "status,eta\npending,5\n"}, "unreachable", "HTTP 202"),
        ({"status": None}, "unreachable", "download failed"),
        ({"body": WITHOUT_FUEL, "Content_Length": 99_999}, "unreachable", "download failed"),
        ({"body": "<!DOCTYPE html><p>Sorry, try later"}, "unreadable", "HTML"),
        ({"body": "Down for maintenance, back soon"}, "unreadable", "no table"),
        ({"body": "Service Unavailable\nBusy, try later.\nRef: 18\n"}, "unreadable", "no table"),
        ({"body": "Error 1020\nAccess denied\nRay ID: 7d1\n"}, "unreadable", "no table"),
        ({"body": '{"error": {"code": 500}}'}, "unreadable", "cannot be read"),
        ({"body": ""}, "unreadable", "empty"),
    ],
)
def test_a_failure_is_no_shape_stops_no_other_and_hides_no_change(
    answer, kind, detail, publisher, week
):
    watch(*({"id": name, "url": publisher.serve(f"/{name}", csv(prices()))} for name in "ab"))
    week()
    publisher.serve("/a", **answer)
    publisher.serve("/b", WITHOUT_FUEL)
    report = week()
    assert noticed(report) == {"a": kind}
    assert detail in report["notices"][0]["detail"]
    assert found(report) == [("b", "removal")]

    publisher.serve("/a", WITHOUT_FUEL)
    report = week()
    assert found(report) == [("a", "removal"), ("b", "removal")]
    assert not report["notices"]


def test_a_table_with_no_rows_this_week_is_still_a_table(publisher, week):
    watch({"id": "a", "url": publisher.serve("/a.csv", csv(prices()))})
    week()
    publisher.serve("/a.csv", csv(prices().head(0)))
    assert week()["captured"] == {"profiled": 1}


@pytest.mark.parametrize("stated", [{}, {"Content_Length": None}])
def test_a_download_past_the_limit_is_refused(stated, publisher, week, monkeypatch):
    monkeypatch.setattr(resource, "MAX_BYTES", 1000)
    watch({"id": "a", "url": publisher.serve("/a.csv", csv(prices()), **stated)})
    assert "more than 1,000 bytes" in week()["notices"][0]["detail"]


def test_an_archive_is_known_by_its_bytes_whatever_its_address(publisher, week):
    url = publisher.serve("/download", zipped({"a.csv": prices(), "b.csv": prices(1)}))
    watch({"id": "all", "url": url})
    assert week()["captured"] == {"profiled": 2}


def test_resources_are_fetched_at_the_same_time(publisher, week):
    publisher.on_request = threading.Barrier(4, timeout=30).wait
    watch(*({"id": name, "url": publisher.serve(f"/{name}", csv(prices()))} for name in "abcd"))
    assert week()["captured"] == {"profiled": 4}


class TestAStaleCopy:
    @pytest.fixture
    def published(self, publisher, week):
        def run(body, when):
            watch({"id": "a", "url": publisher.serve("/a.csv", body, Last_Modified=when)})
            return week()

        return run

    def test_is_cleared_by_g4_and_is_not_the_next_baseline(self, published):
        published(csv(prices()), JULY)
        assert cleared(published(WITHOUT_FUEL, JUNE)) == {"G4": 1}
        report = published(csv(prices(rows=70)), AUGUST)
        assert report["summary"]["by_verdict"]["no_change"] == 1
        assert not report["findings"]

    def test_is_a_finding_once_it_is_published_as_new(self, published):
        published(csv(prices()), JULY)
        published(WITHOUT_FUEL, JUNE)
        assert found(published(WITHOUT_FUEL, AUGUST)) == [("a", "removal")]

    def test_is_judged_by_the_latest_date_of_the_unchanged_content(self, published):
        published(csv(prices()), JUNE)
        assert published(csv(prices()), AUGUST)["summary"]["evaluated"] == 0
        assert cleared(published(WITHOUT_FUEL, JULY)) == {"G4": 1}

    def test_is_not_assumed_without_a_date(self, published):
        published(csv(prices()), JULY)
        (finding,) = published(WITHOUT_FUEL, "yesterday")["findings"]
        assert "G4_freshness" in finding["gates_not_evaluated"]


def test_a_secret_in_a_url_reaches_no_log_metadata_store_or_file_name(
    publisher, ridescore, tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("RIDESCORE_SOURCE", str(small_city(tmp_path / "snapshots").folder))
    (tmp_path / "data").mkdir()
    (tmp_path / "data/dagster.yaml").write_text("telemetry: {enabled: false}")
    closed = f"http://127.0.0.1:{free_port()}"
    urls = [
        publisher.serve("/hunter2/a.csv", csv(prices())),
        publisher.serve("/hangs-up", status=None),
        publisher.serve("/busy", status=503),
        publisher.serve("/page", "<html>bad token hunter2"),
        publisher.serve("/json", '{"error": "bad token hunter2"}'),
        publisher.serve("/text", "bad token hunter2"),
        publisher.serve("/moved", status=302, Location=f"{closed}/a.csv?signature=hunter2"),
        publisher.serve("/moved-oddly", status=302, Location="nothing://a?signature=hunter2"),
        publisher.serve("/loop", status=302, Location="/loop?signature=hunter2"),
        f"{publisher.url}/missing",
        closed,
    ]
    secret = [url.replace("//", "//me:hunter2@") + "?token=hunter2" for url in urls]
    watch(*({"id": f"r{n}", "url": url} for n, url in enumerate(secret)))

    said = ridescore("drift", "run").output + ridescore("drift", "report", "--json").output
    assert "4 profiled, 0 unchanged, 10 failed" in said
    assert ("/hunter2/a.csv?token=hunter2", "Basic bWU6aHVudGVyMg==") in publisher.requests
    assert "hunter2" not in said + caplog.text
    for path in filter(Path.is_file, (tmp_path / "data").rglob("*")):
        assert b"hunter2" not in bytes(path.relative_to(tmp_path)) + path.read_bytes(), path


def test_a_table_of_text_that_is_replaced_whole_is_no_message(publisher, week):
    for header, row in [("name,note", "Org {},{}"), ("agency,remark", "AG-{},{}")]:
        rows = [row.format(n, "" if n % 3 else f"{header[0]}{n}") for n in range(30)]
        watch({"id": "a", "url": publisher.serve("/a.csv", "\n".join([header, *rows]))})
        report = week()
    assert found(report) == [("a", "reshape")]


@pytest.mark.parametrize(
    ("served", "encoding"),
    [("ISO-8859-7", "iso-8859-7"), ("utf-8", None), ("no-such", None), ("hex", None)],
)
def test_a_served_charset_is_used_unless_the_bytes_belie_it(served, encoding, publisher, tmp_path):
    text = "name,n\nΩ,1\n".encode("iso-8859-7")
    url = publisher.serve("/a", text, Content_Type=f"text/csv; charset={served}")
    nothing = DownloadCache({}, set(), set())
    file = download(resource_of(Entry("a"), "a"), Client(url), url, nothing, tmp_path)
    assert file.format.encoding == encoding


def test_a_full_disk_is_our_fault_and_not_the_publishers(publisher, week, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    watch({"id": "a", "url": publisher.serve("/a.csv", csv(prices()))})
    monkeypatch.setattr(downloads, "save", full)
    with pytest.raises(CannotRun, match="No space left"):
        week()


def test_a_kept_copy_is_for_its_owner_alone(publisher, week):
    Path("b.csv").write_text(WITHOUT_FUEL)
    watch({"id": "a", "url": publisher.serve("/a", csv(prices()))}, {"id": "b", "path": "b.csv"})
    week()
    modes = sorted(path.stat().st_mode & 0o777 for path in Path("data/drift/kept").rglob("*"))
    assert modes == [0o600, 0o600, 0o700]
