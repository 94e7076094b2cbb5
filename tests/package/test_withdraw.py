"""A withdrawn version's data is gone, and its number is never issued again."""

import io
import json
import zipfile
from xml.etree import ElementTree

import pytest

from data_package.refusals import Held
from data_package.stores.opening import open_writable
from ridescore import read
from ridescore_core import DataError
from tests.package.town import files_of

SECRET = "078-05-1120"
REASON = "It held <b>private</b> data."


@pytest.fixture(params=["folder", "bucket"])
def files(request, town):
    """Get every file of the place where the town publishes, hidden ones included."""
    town.add_column("scores", "note", "string", ["x", "y", "z"])
    if request.param == "bucket":
        s3 = request.getfixturevalue("s3")
        town.packages = s3.url
        return s3.files
    return lambda: {path.as_posix(): content for path, content in files_of(town.packages).items()}


@pytest.fixture
def withdraw(town, ridescore):
    def run(version, status=0, reason=REASON):
        result = ridescore("withdraw", version, "--into", town.packages, "--reason", reason)
        assert result.exit_code == status, result.output
        return result.output

    return run


def publish_note(town, note):
    town.set("scores", "note", ["x", note, "z"])
    return town.publish()


def showing_secret(files):
    def contents(name, content):
        if not name.endswith(".zip"):
            return [content]
        archive = zipfile.ZipFile(io.BytesIO(content))
        return [archive.read(member) for member in archive.namelist()]

    return {n for n, c in files.items() if any(SECRET.encode() in each for each in contents(n, c))}


def test_the_newest_version_is_withdrawn_and_publishing_goes_on(town, files, withdraw, ridescore):
    publish_note(town, "y")
    publish_note(town, SECRET)
    assert "latest.zip" in showing_secret(files())
    assert "warning" not in withdraw("1.1.0")
    left = files()
    assert showing_secret(left) == set()
    assert {n for n in left if "1.1.0" in n} == {"1.1.0/index.html", "1.1.0/withdrawn.json"}
    assert left["latest.zip"] == left["1.0.0.zip"]
    assert b"url=1.0.0/index.html" in left["latest.html"]
    index = json.loads(left["versions.json"])
    assert (index["latest"], index["versions"][0]["withdrawn"]["reason"]) == ("1.0.0", REASON)
    assert REASON in ElementTree.fromstring(left["feed.xml"]).findtext("{*}entry/{*}summary")
    for page in ("index.html", "1.1.0/index.html"):
        assert b"It held &lt;b&gt;private" in left[page]
    for name in ("1.1.0", "1.1.0.zip", "1.1.0/datapackage.json"):
        result = ridescore("verify", f"{town.packages}/{name}")
        assert (result.exit_code, REASON in result.output) == (1, True)
    with pytest.raises(DataError, match="private"):
        read(town.packages, "scores", "1.1.0")

    with pytest.raises(Held, match=r"same content was withdrawn as 1\.1\.0"):
        town.attempt()
    assert not publish_note(town, "y").written
    open_writable(town.packages).delete(["versions.json"])
    town.descriptions["scores"]["title"] = "Marks"
    assert town.publish().version == "1.2.1"
    assert json.loads(files()["versions.json"])["versions"][1] == index["versions"][0]


def test_the_only_version_is_withdrawn(town, files, withdraw, ridescore):
    publish_note(town, SECRET)
    withdraw("1.0.0")
    assert (showing_secret(files()), "latest.zip" in files()) == (set(), False)
    assert b"1.0.0/" not in files()["latest.html"]
    assert REASON in ridescore("verify", f"{town.packages}/latest.zip").output
    published = publish_note(town, "redacted")
    assert (published.version, published.descriptor.previous) == ("2.0.0", None)


def test_a_mistaken_withdrawal_changes_nothing(town, files, withdraw):
    assert "has no version 1.0.0" in withdraw("1.0.0", 2)
    town.publish()
    before = files()
    assert "it has 1.0.0" in withdraw("1.1.0", 2)
    assert "has no version" in withdraw("../1.0.0", 2)
    assert "give a reason" in withdraw("1.0.0", 2, " ")
    assert files() == before


def test_a_web_site_says_why_a_version_is_gone(town, package, withdraw, served, ridescore):
    withdraw("1.0.0")
    url = served(town.packages)
    assert REASON in ridescore("verify", f"{url}/1.0.0.zip").output
    assert REASON in ridescore("load", f"{url}/1.0.0", "--database", "postgresql://").output


def test_an_older_version_leaves_the_next_ones_page_of_changes(town, files, withdraw, ridescore):
    for note in ("y", SECRET, "redacted", "w"):
        publish_note(town, note)
    assert any(name.startswith("changes/1.2.0/") for name in showing_secret(files()))
    assert "warning" not in withdraw("1.1.0")
    assert showing_secret(files()) == set()
    assert [name for name in files() if "changes/1.2.0" in name] == ["changes/1.2.0/index.html"]
    assert b"1.1.0 was withdrawn" in files()["changes/1.2.0/index.html"]
    assert b"redacted" in files()["changes/1.3.0/index.html"]
    assert ridescore("verify", f"{town.packages}/1.2.0").exit_code == 0


def test_drafts_and_unfinished_versions_go_with_it(town, withdraw):
    town.add_column("scores", "note", "string", ["x", SECRET, "z"])
    town.publish()
    town.descriptions["scores"]["title"] = "TODO"
    publish_note(town, "redacted")
    for left_by_a_kill in ("changes/1.1.0/index.html", ".partial/new/1.1.0/README.md"):
        open_writable(town.packages).write(left_by_a_kill, SECRET.encode())
    withdraw("1.0.0")
    assert showing_secret({str(p): text for p, text in files_of(town.packages).items()}) == set()
