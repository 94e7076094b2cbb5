import shutil
import stat
import zipfile
from pathlib import Path

import pytest

from data_package import archive as limits
from data_package import location
from tests.package.town import Town


@pytest.fixture
def archive(package):
    return package.with_name("1.0.0.zip")


def test_it_is_the_same_on_every_machine_and_whenever_it_is_made(town, archive, tmp_path):
    first = archive.read_bytes()
    assert Town(tmp_path / "elsewhere").publish().path.with_name(archive.name).read_bytes() == first
    archive.unlink()
    (town.packages / "1.0.0/README.md").chmod(0o600)
    (town.packages / "1.0.0/.DS_Store").touch()
    town.keep_rows(0)
    town.publish()
    assert archive.read_bytes() == first
    assert len({(town.packages / name).read_bytes() for name in ("1.1.0.zip", "latest.zip")}) == 1


def test_a_package_verifies_in_every_form(ridescore, town, archive, served):
    url = served(town.packages)
    zipped_again = shutil.make_archive("download", "zip", town.packages, "1.0.0")
    remote = ("latest.zip?key=1", "1.0.0", "1.0.0/", "1.0.0/datapackage.json")
    for place in (archive, zipped_again, *(f"{url}/{name}" for name in remote)):
        assert "town 1.0.0 is valid" in ridescore("verify", place).output
    missing = ridescore("verify", f"{url}/2.0.0.zip?key=hunter2")
    assert (missing.exit_code, missing.output) == (
        2,
        f"{url}/2.0.0.zip could not be fetched: HTTP 404 Not Found\n",
    )


def test_it_loads_from_its_address(town, archive, served, load, query):
    load(f"{served(town.packages)}/{archive.name}")
    assert query("SELECT count(*) FROM streets") == [(3,)]


@pytest.mark.parametrize(
    ("name", "mode", "complaint"),
    [
        ("../outside", 0, "leaves the package"),
        ("link", stat.S_IFLNK, "symbolic link"),
        ("a/" * 20 + "b", 0, "nested more than 16 deep"),
        ("extra", 0, "extra is not listed"),
        ("README.md/inside", 0, "README.md"),
    ],
)
def test_a_member_that_does_not_belong_is_named(ridescore, archive, name, mode, complaint):
    with zipfile.ZipFile(archive, "a") as file:
        member = zipfile.ZipInfo(name)
        member.external_attr = mode << 16
        file.writestr(member, "x")
    result = ridescore("verify", archive)
    assert (result.exit_code, complaint in result.output) == (1, True)
    assert result.output.startswith(f"{archive} is not a valid package")


def test_one_that_was_cut_short_says_so(ridescore, archive):
    archive.write_bytes(archive.read_bytes()[:-100])
    assert "cut short" in ridescore("verify", archive).output


def test_limits_are_kept(ridescore, town, archive, served, monkeypatch):
    with zipfile.ZipFile("zeros.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("datapackage.json", bytes(2**22))
    monkeypatch.setattr(limits, "SMALL_BYTES", 2**20)
    assert "would unpack to 4 MiB" in ridescore("verify", Path("zeros.zip")).output
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    assert "the limit is 3" in ridescore("verify", archive).output
    monkeypatch.setattr(location, "MAX_BYTES", 100)
    assert "larger than" in ridescore("verify", f"{served(town.packages)}/latest.zip").output
