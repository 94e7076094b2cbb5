"""What 988eb35 was the first to store: grammar 2, archives, `versions.json` and held packages."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

PACKAGES = Path("own/packages")
DATA = "--data", "own/files", "--descriptions", "own/descriptions"
PUBLISH = "publish", "own/package.yaml", *DATA, "--into", PACKAGES

pytestmark = [
    pytest.mark.parametrize("unpacked", ["988eb35"], indirect=True),
    pytest.mark.usefixtures("home"),
]


def listed(folder):
    return json.loads((folder / "versions.json").read_bytes())["versions"]


def test_every_archive_verifies_with_its_listed_digest(ridescore):
    for folder, count in [(PACKAGES, 2), (Path("data/packages"), 3)]:
        assert len(listed(folder)) == count
        for version in listed(folder):
            result = ridescore("verify", folder / version["archive"])
            assert result.exit_code == 0, result.output
            assert version["digest"] in result.output


def test_a_grammar_2_description_keeps_its_format_and_rules(ridescore):
    check = "check", "sites", "--data", "own/files/sites.csv", "--descriptions", "own/descriptions"
    assert ridescore(*check).exit_code == 0
    file = Path("own/files/sites.csv")
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:6]))
    result = ridescore(*check, "--json")
    assert result.exit_code == 1
    assert "rows" in [finding["check"] for finding in json.loads(result.stdout)["findings"]]


def test_a_held_package_stays_held_until_its_old_id_is_accepted(home, ridescore, answer):
    held, before = home.held["held"]["id"], listed(PACKAGES)
    assert ridescore("verify", f"own/.packages.held/{held}").exit_code == 0
    result = ridescore(*PUBLISH, "--json")
    assert (result.exit_code, json.loads(result.stdout)["held"]["id"]) == (1, held)

    assert answer(*PUBLISH, "--accept", held)["version"] == "1.2.0"
    assert listed(PACKAGES)[1:] == before


def test_an_empty_machine_continues_from_the_published_folder(home, answer, monkeypatch):
    monkeypatch.setenv("RIDESCORE_PREVIOUS", str(shutil.move(PACKAGES, home.folder / "site")))
    assert answer(*PUBLISH, "--accept", home.held["held"]["id"])["version"] == "1.2.0"
    assert [version["version"] for version in listed(PACKAGES)] == ["1.2.0", "1.1.0", "1.0.0"]


def test_a_grammar_2_archive_loads_with_its_types(ridescore, postgres_url):
    result = ridescore("load", PACKAGES / "latest.zip", "--database", postgres_url)
    assert result.exit_code == 0, result.output
    query = "SELECT count(*), min(opens)::text, pg_typeof(min(fee))::text FROM sites"
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute(query).fetchone() == (120, "07:30:00", "numeric")


def test_withdrawing_warns_if_the_next_version_quotes_it(home, ridescore, answer):
    result = ridescore("withdraw", "1.0.0", "--into", "data/packages", "--reason", "Private.")
    assert (result.exit_code, "1.1.0 quotes old values of 1.0.0" in result.output) == (0, True)

    result = ridescore("withdraw", "1.0.0", "--into", PACKAGES, "--reason", "Private.")
    assert (result.exit_code, "warning" in result.output) == (0, False)  # It only added rows.
    assert not Path("own/.packages.held").exists()
    assert ridescore("verify", PACKAGES / "1.1.0").exit_code == 0
    assert answer(*PUBLISH, "--accept", home.held["held"]["id"])["version"] == "1.2.0"
