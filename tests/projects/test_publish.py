"""`ridescore publish`, and `package.yaml`."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from tests.projects.conftest import hints, rows


@pytest.fixture
def publish(parks, ridescore):
    Path("out").mkdir()
    shutil.copy("survey/sites.csv", "out")
    shutil.copy("survey/inspections-2026-01.csv", "out/inspections.csv")

    def run(status=0):
        result = ridescore("publish", "package.yaml", "--data", "out", "--json")
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return run


def descriptor(published):
    return json.loads(Path(published["package"], "datapackage.json").read_bytes())


def test_a_package_carries_only_what_its_manifest_gives(publish, ridescore):
    published = publish()
    said = descriptor(published)
    assert (said["name"], said["licenses"][0]["name"]) == ("street-trees", "CC0-1.0")
    assert [(each["title"], *each["roles"]) for each in said["contributors"]] == [
        ("Parks Department", "publisher"),
        ("The tree survey", "source"),
    ]
    texts = [path.read_bytes() for path in Path(published["package"]).glob("*.*")]
    assert not [w for w in (b"RideScore", b"District", b"Washington") for t in texts if w in t]
    assert ridescore("verify", published["package"]).exit_code == 0


def test_a_guessed_encoding_withholds_the_package(parks, publish):
    clean = Path("out/sites.csv").read_bytes()
    Path("out/sites.csv").write_bytes(clean.replace(b"Park", b"P\xe2rk", 1))
    [error] = publish(status=1)["errors"]
    assert "line 2 of out/sites.csv is not UTF-8" in error
    assert not list(Path().glob("packages/*/datapackage.json"))
    parks.edit("descriptions/sites.yaml", "columns:", "format: {encoding: cp1252}\ncolumns:")
    assert publish()["version"] == "1.0.0"


def test_a_new_licence_is_a_new_version(parks, publish):
    assert publish()["version"] == publish()["version"] == "1.0.0"
    parks.edit("package.yaml", "CC0-1.0", "odbl-1.0")
    said = descriptor(publish())
    assert (said["version"], said["licenses"][0]["name"]) == ("1.0.1", "ODbL-1.0")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("licence: CC0-1.0\n", "", "package.yaml:1:1: licence: missing"),
        ("licence:", "license:", "5:1: license: unknown field; did you mean 'licence'?"),
        (
            "{name: Parks Department}",
            "{url: 'https://a.example'}",
            ":4:12: publisher.name: missing",
        ),
        ("name: street-trees", "name: Street Trees", ":1:7: name: expected up to 100 lower-case"),
        ("sources:", "datasets: [site]\nsources:", "'site' names no dataset; did you mean 'sites'"),
        ("sources:", "exclude: [sites]\nsources:", "references sites, which the package lacks"),
        ("sources:", "map: {dataset: sites}\nsources:", "has geometry"),
    ],
)
def test_a_mistake_in_the_manifest_is_named_with_its_line(parks, publish, old, new, message):
    parks.edit("package.yaml", old, new)
    assert message in json.dumps(publish(status=1))
    assert not Path("packages").exists()


def test_a_dataset_that_is_left_out_needs_no_description(parks, publish):
    Path("descriptions/inspections.yaml").unlink()
    assert "inspections has no description" in publish(status=1)["errors"][0]
    parks.edit("package.yaml", "sources:", "exclude: [inspections]\nsources:")
    assert rows(descriptor(publish())) == {"sites": 6}


def test_a_file_that_disagrees_or_is_missing_withholds_the_package(parks, publish, ridescore):
    parks.edit("out/sites.csv", "area", "size")
    withheld = publish(status=1)
    assert (withheld["package"], withheld["version"]) == (None, None)
    [hint] = hints(withheld["errors"][0])
    assert ridescore(*shlex.split(hint)[1:]).exit_code == 0
    assert publish()["version"] == "draft"
    Path("out/inspections.csv").unlink()
    assert "inspections has no data" in publish(status=1)["errors"][0]


def test_one_row_is_not_called_rows(publish, ridescore):
    path = Path("out/inspections.csv")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    assert "inspections: 1 row\n" in ridescore("verify", publish()["package"]).output
