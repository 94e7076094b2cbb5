"""What we send, to whom and how often. Every server here is the test's own, on loopback."""

import json
import logging
import subprocess
import sys
import time
from email.utils import formatdate

import pytest
import requests

from drift.watch.entries import Entry
from drift.watch.entry_files import fetch_entry
from ridescore_core.errors import CannotRun
from ridescore_core.http import client as web
from ridescore_core.http import hosts
from tests.watch.portal_server import SEARCH, Portal
from tests.weekly.weeks import csv, found, noticed, prices, watch, zipped

JUNE, JULY = (f"Mon, 01 {month} 2020 06:00:00 GMT" for month in ("Jun", "Jul"))
TABLE = csv(prices())


def in_turn(*answers):
    answers = iter(answers)
    return lambda _: next(answers, None)


def redirect(url):
    return lambda _: (302, {"Location": url}, b"")


@pytest.fixture
def other():
    with Portal("127.0.0.2") as server:
        yield server


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1",
        "fd00::1",
        "::ffff:127.0.0.1",
        "64:ff9b::10.0.0.1",
        "2002:a00:1::",
    ],
)
def test_an_address_is_private_however_it_is_written(address):
    assert not hosts.is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"])
def test_others_are_public(address):
    assert hosts.is_public(address)


class TestAPublicCatalogue:
    """The portal's loopback address is taken for a public one, and the other server's is not."""

    @pytest.fixture(autouse=True)
    def public(self, portal, monkeypatch):
        names = {"portal.test": ["127.0.0.1"], "inside.test": ["127.0.0.2"]}
        names["both.test"] = ["127.0.0.1", "127.0.0.2"]
        monkeypatch.setattr(hosts, "resolve", lambda name: names.get(name, [name]))
        monkeypatch.setattr(hosts, "is_public", lambda address: address == "127.0.0.1")
        watch({"id": "p", "catalog": portal.url})

    def test_leads_to_no_private_address(self, portal, other, week):
        inside = other.file("/a.csv", TABLE)
        portal.faults["/hop.csv"] = redirect(inside)
        portal.faults["/odd.csv"] = redirect("file:///a.csv")
        links = [inside.replace("127.0.0.2", name) for name in ("inside.test", "both.test")]
        links += [inside, f"{portal.url}/hop.csv", f"{portal.url}/odd.csv"]
        links += [other.layer("/MapServer/1", [{"a": 1}])]
        for n, url in enumerate(links):
            portal.dataset(f"d{n}", {"url": url})
        portal.table("fine", TABLE)
        report = week()
        assert report["captured"] == {"profiled": 1, "failed": 6}
        assert all("refused" in each["detail"] for each in report["notices"])
        assert not other.requests

    def test_nor_does_its_listing(self, portal, other, week):
        portal.faults[SEARCH] = redirect(other.url + SEARCH)
        assert "private address" in week()["notices"][0]["detail"]
        assert not other.requests

    def test_nor_one_that_a_private_address_redirects_to(self, portal, other, week):
        other.faults[SEARCH] = redirect(portal.url + SEARCH)
        portal.dataset("a", {"url": other.file("/a.csv", TABLE)})
        watch({"id": "p", "catalog": other.url})
        assert (noticed(week()), other.downloads) == ({"p/a/r0": "unreachable"}, {})

    def test_is_reached_at_the_address_that_was_vetted(self, portal, week):
        url = portal.file("/a.csv", TABLE).replace("127.0.0.1", "portal.test")
        portal.dataset("a", {"url": url})
        assert week()["captured"] == {"profiled": 1}
        assert portal.requests[-1][1]["Host"] == f"portal.test:{portal.server_port}"


def test_headers_and_passwords_go_to_the_entrys_own_host_alone(portal, other, week, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2\n")
    portal.table("own", TABLE)
    portal.dataset("linked", {"url": other.file("/a.csv", TABLE)})
    portal.dataset("redirected", {"url": f"{portal.url}/hop.csv"})
    portal.faults["/hop.csv"] = redirect(other.file("/b.csv", TABLE))
    home = portal.url.replace("//", "//me:hunter2@")
    watch({"id": "p", "catalog": home, "headers_env": {"X-Key": "TOKEN"}})
    assert week()["captured"] == {"profiled": 3}
    sent = [{(h["X-Key"], h["Authorization"]) for _, h, _ in s.requests} for s in (portal, other)]
    assert sent == [{("hunter2", "Basic bWU6aHVudGVyMg==")}, {(None, None)}]

    echo = {"success": False, "error": {"message": "bad key hunter2"}}
    portal.faults[SEARCH] = lambda _: echo
    assert week()["notices"][0]["detail"].endswith("bad key ***")
    monkeypatch.delenv("TOKEN")
    assert week()["notices"][0]["detail"] == "the variable TOKEN is not set"


class TestLogging:
    def test_importing_the_client_leaves_urllib3s_logger_alone(self):
        code = "import logging, ridescore_core.http.client; print(logging.getLogger('urllib3'))"
        assert b"(WARNING)" in subprocess.check_output([sys.executable, "-c", code])

    @pytest.mark.parametrize("headers", [{}, {"X": "1\r\nnot a header"}], ids=["plain", "garbled"])
    def test_the_hosts_requests_are_logged_and_ours_are_not(self, headers, portal, caplog):
        caplog.set_level(logging.DEBUG)
        theirs = portal.file("/theirs.csv", TABLE)

        def answer(_):  # This runs in the server's thread, while our request is under way.
            requests.get(f"{theirs}?during")
            return 200, headers, b""

        portal.faults["/ours"] = answer
        web.Client(portal.url).get(f"{portal.url}/ours?token=hunter2", id)
        requests.get(f"{theirs}?after")
        assert "hunter2" not in caplog.text
        assert "?during" in caplog.text
        assert "?after" in caplog.text


def test_a_host_gets_only_a_few_connections_from_all_entries(portal, week):
    portal.latency = 0.05
    watch(*({"id": f"t{n}", "url": portal.file(f"/{n}.csv", TABLE)} for n in range(20)))
    assert week()["captured"] == {"profiled": 20}
    assert 1 < portal.busiest <= hosts.CONNECTIONS


def test_retry_after_holds_back_every_request_to_the_host(portal):
    client, url = web.Client(portal.url), portal.file("/a.csv", TABLE)
    later = formatdate(time.time() + 3600, usegmt=True)
    portal.faults["/busy"] = lambda _: (429, {"Retry-After": later}, b"")
    with pytest.raises(CannotRun, match="HTTP 429"):
        client.get(f"{portal.url}/busy", id)
    with pytest.raises(CannotRun, match="left alone"):
        client.get(url, id)
    assert len(portal.requests) == 1
    hosts.HOSTS.share_among(1)


def test_a_host_that_is_down_is_not_retried_for_every_table(portal, week):
    for n in range(100):
        portal.faults[f"/{n}"] = lambda _: (503, {}, b"")
    watch(*({"id": f"t{n}", "url": f"{portal.url}/{n}"} for n in range(100)))
    assert week()["captured"] == {"failed": 100}
    assert len(portal.requests) < 250


@pytest.mark.parametrize(
    "fault",
    [
        (202, {"Retry-After": "0.2"}, b"preparing"),
        (408, {"Retry-After": "0.2"}, b""),
        (429, {"Retry-After": "0.2"}, b""),
        (200, {"Retry-After": "0.2", "Content-Length": 9999}, b"station,fuel\n"),
    ],
)
def test_a_transient_error_is_retried_when_the_server_says(fault, portal, tmp_path):
    portal.faults["/a.csv"] = in_turn(fault)
    fetch_entry(Entry("a", url=portal.file("/a.csv", TABLE)), tmp_path, tmp_path / "a")
    assert (tmp_path / "a").read_text() == TABLE
    (_, headers, first), (*_, second) = portal.requests
    assert second - first >= 0.2
    assert headers["User-Agent"].startswith("ridescore")


class TestAskingFirst:
    def test_a_date_will_do_but_hides_no_older_replacement(self, portal, week):
        watch({"id": "a", "url": portal.file("/a.csv", TABLE, ETag=None, Last_Modified=JULY)})
        week()
        assert (week()["captured"], portal.downloads) == ({"unchanged": 1}, {"/a.csv": 1})
        portal.file("/a.csv", csv(prices(1)), ETag=None, Last_Modified=JUNE)
        assert week()["captured"] == {"profiled": 1}

    @pytest.mark.parametrize("setting", [{"key": "station"}, {"format": {"delimiter": ","}}])
    def test_a_new_setting_reads_the_file_again(self, setting, portal, week):
        entry = {"id": "a", "url": portal.file("/a.csv", TABLE)}
        watch(entry)
        week()
        watch(entry | setting)
        assert week()["captured"] == {"profiled": 1}

    def test_a_member_that_cannot_be_read_is_not_forgotten(self, portal, week):
        archive = zipped({"a.csv": prices(), "b.csv": "<html>"})
        watch({"id": "all", "url": portal.file("/all.zip", archive)})
        assert noticed(week()) == noticed(week()) == {"all/b.csv": "unreadable"}


class TestALayer:
    ROWS = prices(rows=8).to_dict("records")

    @pytest.mark.parametrize(
        "says", [{}, {"supportsPagination": False}, {"supportsOrderBy": False}]
    )
    def test_is_read_whole_by_its_own_id_field(self, says, portal, week):
        abilities = {"advancedQueryCapabilities": says}
        watch({"id": "a", "arcgis": portal.layer("/MapServer/3", self.ROWS, **abilities)})
        assert week()["captured"] == {"profiled": 1}
        portal.layer("/MapServer/3", [*self.ROWS[:-1], self.ROWS[-1] | {"new": 1}], **abilities)
        assert found(week()) == [("a", "additive")]

    @pytest.mark.parametrize(
        ("edit", "ids"),
        [
            (lambda rows: rows.append({"attributes": {"FID": len(rows) + 1}}), range(1, 9)),
            (lambda rows: len(rows) == 8 and rows.pop(4), [1, 2, 3, 4, 6, 7, 8]),
        ],
    )
    def test_that_is_edited_during_the_read_is_captured(self, edit, ids, portal, tmp_path):
        entry = Entry("a", arcgis=portal.layer("/MapServer/3", self.ROWS))
        _, rows = portal.layers["/MapServer/3"]
        portal.faults["/MapServer/3/query"] = lambda q: "outFields" in q and edit(rows) and None
        fetch_entry(entry, tmp_path, tmp_path / "a")
        features = json.loads((tmp_path / "a").read_text())["features"]
        assert [each["attributes"]["FID"] for each in features] == list(ids)

    def test_is_not_read_again_until_it_says_that_it_was_edited(self, portal, week):
        for edited, captured in [(1, "profiled"), (1, "unchanged"), (2, "profiled")]:
            rows, info = self.ROWS[edited:], {"lastEditDate": edited * 10**11}
            watch({"id": "a", "arcgis": portal.layer("/MapServer/3", rows, editingInfo=info)})
            portal.downloads.clear()
            assert week()["captured"] == {captured: 1}
            assert bool(portal.downloads) == (captured == "profiled")

    def test_that_breaks_off_is_no_smaller_table(self, portal, week):
        watch({"id": "a", "arcgis": portal.layer("/MapServer/3", self.ROWS) + "?token=hunter2"})
        error = {"error": {"code": 498, "message": "Invalid token hunter2"}}
        portal.faults["/MapServer/3/query"] = lambda query: "FID > 3 " in query["where"] and error
        assert week()["notices"][0]["detail"] == "error 498: Invalid token ***"
