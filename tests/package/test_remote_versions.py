"""Versions continue on a machine that has none of them."""

import json
import shutil
from functools import partial

import pytest

from data_package.publisher import publish
from data_package.withdrawal import withdraw
from ridescore_core.errors import CannotRun, DataError
from ridescore_core.http import client
from tests.loopback import LoopbackServer
from tests.package.conftest import QuietHandler
from tests.package.town import Town, files_of
from tests.services import free_port


@pytest.fixture
def machine(tmp_path):
    return Town(tmp_path / "machine")


@pytest.fixture
def published(town, package):
    town.keep_rows(0, 1)
    town.publish()
    return town.packages


@pytest.fixture(params=["path", "url"])
def place(request, published, served):
    return published if request.param == "path" else served(published)


def index_of(packages):
    return json.loads((packages / "versions.json").read_bytes())


def versions(packages):
    return [each["version"] for each in index_of(packages)["versions"]]


def test_an_empty_machine_continues_and_lists_the_older_versions(machine, place, published):
    machine.previous = place
    machine.keep_rows(0, 1)
    assert (machine.publish().version, machine.publish().written) == ("1.1.0", False)
    assert files_of(machine.packages).items() < files_of(published).items()

    machine.keep_rows(0)
    assert machine.publish().descriptor.previous == "1.1.0"
    assert index_of(machine.packages)["versions"][1:] == index_of(published)["versions"]
    machine.descriptions["streets"]["title"] = "Roads"
    assert machine.publish().version == "1.2.1"  # It is ahead of what was uploaded.


def test_a_folder_from_before_there_was_an_index_is_continued(machine, place, published):
    for path in published.iterdir():
        if path.is_file():
            path.unlink()
    machine.previous = place
    assert machine.publish().version == "1.2.0"
    assert versions(machine.packages) == ["1.2.0", "1.1.0", "1.0.0"]


def test_a_version_that_a_stale_index_lacks_is_not_issued_again(town, machine, place, published):
    stale = (published / "versions.json").read_bytes()
    town.keep_rows(0)
    assert town.publish().version == "1.2.0"
    (published / "versions.json").write_bytes(stale)
    machine.previous = place
    assert machine.publish().version == "1.3.0"
    assert versions(machine.packages) == ["1.3.0", "1.2.0", "1.1.0", "1.0.0"]


@pytest.fixture
def host(published, monkeypatch):
    """A static host that gives `answers[path]` for a path, and `missing` where it has no file."""
    monkeypatch.setattr(client, "RETRIES", 0)

    class Handler(QuietHandler):
        def do_GET(self):
            is_there = (published / self.path.lstrip("/")).is_file()
            status = server.answers.get(self.path, None if is_there else server.missing)
            if not status:
                return super().do_GET()
            self.send_response(status)
            self.end_headers()
            return self.wfile.write(b"<!doctype html>")

    with LoopbackServer(partial(Handler, directory=published)) as server:
        server.answers, server.missing = {}, 404
        yield server


@pytest.fixture
def stale(town, published):
    """The index does not list 1.2.0, which is returned."""
    index = (published / "versions.json").read_bytes()
    town.keep_rows(0)
    newest = town.publish().path
    (published / "versions.json").write_bytes(index)
    return newest


@pytest.mark.parametrize("missing", [200, 403, 410])
def test_a_host_may_have_its_own_answer_for_every_missing_file(machine, host, stale, missing):
    machine.previous, host.missing = host.url, missing
    assert machine.publish().version == "1.3.0"


@pytest.mark.parametrize("status", [200, 401, 403, 429, 500, 503])
def test_an_unclear_answer_is_not_absence(machine, host, stale, status):
    machine.previous, host.answers = host.url, {"/1.2.0/datapackage.json": status}
    with pytest.raises(CannotRun, match=r"(?s)1\.2\.0/datapackage.json.*none was issued"):
        machine.publish()
    assert not list(machine.packages.iterdir())


@pytest.mark.parametrize("uploaded", ["1.2.0.zip", "1.2.0/README.md", "1.2.0/data/scores.parquet"])
def test_a_half_uploaded_version_keeps_its_number(machine, place, published, stale, uploaded):
    for path in (*stale.rglob("*"), published / "1.2.0.zip"):
        if path.is_file() and path != published / uploaded:
            path.unlink()
    machine.previous = place
    with pytest.raises(DataError, match=r"has part of version 1\.2\.0"):
        machine.publish()
    withdraw("1.2.0", published, "Its upload broke off.")
    assert not (published / uploaded).exists()
    assert machine.publish().version == "1.3.0"


def test_an_archive_alone_keeps_its_number_in_the_folder_published_to(town, published, stale):
    shutil.rmtree(stale)
    archive = (published / "1.2.0.zip").read_bytes()
    with pytest.raises(DataError, match=r"(?s)1\.2\.0.*none was issued"):
        town.publish()
    assert (published / "1.2.0.zip").read_bytes() == archive


def test_a_withdrawal_elsewhere_is_followed_despite_a_stale_index(machine, place, published):
    machine.previous = place
    machine.keep_rows(0, 1)
    machine.publish()
    index = (published / "versions.json").read_bytes()
    withdraw("1.1.0", published, "Private.")
    (published / "versions.json").write_bytes(index)
    machine.keep_rows(0)
    assert machine.publish().descriptor.previous == "1.0.0"
    assert versions(machine.packages) == ["1.2.0", "1.1.0", "1.0.0"]
    assert not list(machine.packages.glob("1.1.0/data"))


def test_a_damaged_package_stops_the_build(machine, place, published):
    for name in ("1.1.0.zip", "1.1.0/data/scores.parquet"):
        (published / name).write_bytes((published / name).read_bytes()[:-50])
    machine.previous = place
    with pytest.raises(DataError, match=r"(?s)1\.1\.0.* is not a valid package.*none was issued"):
        machine.publish()
    assert not list(machine.packages.iterdir())


@pytest.mark.parametrize(("own", "clash"), [((0,), "1.1.0"), ((0, 1, 2), "1.0.1")])
def test_a_folder_that_went_its_own_way_stops_the_build(machine, published, own, clash):
    machine.publish()
    machine.keep_rows(*own)
    machine.manifest["title"] += "!" * (clash == "1.0.1")
    machine.publish()
    machine.previous = published
    with pytest.raises(DataError, match=f"has its own {clash}"):
        machine.publish()


def test_a_place_that_was_set_must_be_there(machine, published, served, monkeypatch):
    monkeypatch.setattr(client, "RETRIES", 0)
    closed = f"http://me:hunter2@127.0.0.1:{free_port()}/?key=hunter2"
    for machine.previous in (closed, served(published) + "/typo", "typo", published / "1.1.0"):
        with pytest.raises(CannotRun, match="none was issued") as raised:
            machine.publish()
        assert "hunter2" not in str(raised.value)


def test_the_packages_own_url_is_empty_at_first_and_then_continued(town, machine, served, tmp_path):
    host = tmp_path / "host"
    host.mkdir()
    town.previous = machine.previous = ""
    town.manifest["url"] = machine.manifest["url"] = served(host) + "/town/"
    assert town.publish().version == "1.0.0"
    shutil.copytree(town.packages, host / "town")
    machine.keep_rows(0)
    assert machine.publish().version == "1.1.0"

    (host / "town/versions.json").write_text("<!doctype html>")
    with pytest.raises(DataError, match="no index"):
        machine.publish()


def test_only_a_sample_or_a_second_package_passes_over_anothers(machine, published, monkeypatch):
    machine.previous, machine.manifest["name"] = published, "village"
    with pytest.raises(DataError, match="contains the package town, and this one is village"):
        machine.publish()
    monkeypatch.setenv("RIDESCORE_PREVIOUS", str(published))
    machine.packages, main = machine.folder / "second", machine.packages
    assert publish(machine.checked(is_main=False)).version == "1.0.0"
    machine.packages = main
    machine.sample = True
    assert machine.publish().version == "1.0.0"
