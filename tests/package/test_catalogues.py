"""What `package.yaml` says of a package reaches its descriptor, its markup and `data.json`."""

import json
import re
from datetime import date

import pyarrow as pa
import pytest

from asset_checks import Datasets, Hints
from data_package.bundle import Plan
from data_package.gate import check_datasets
from data_package.manifest import Manifest
from data_package.publisher import publish
from data_package.withdrawal import withdraw
from descriptions import Malformed
from tests.package.town import column, descriptor_of, files_of
from tests.weekly.weeks import found, noticed, watch, week  # noqa: F401

URL = "https://example.org/town"
STATED = {
    "url": URL,
    "publisher": {"name": "The town hall", "email": "data@example.org"},
    "keywords": ["streets", 1930],
    "identifier": "10.5281/zenodo.123",
    "frequency": "weekly",
    "spatial": [-77.1, 38.8, -76.9, 39],
    "temporal": [1930, None],
}
DOI = "https://doi.org/10.5281/zenodo.123"


def markup_of(package):
    page = (package / "index.html").read_text("utf-8")
    scripts = re.findall(r'<script type="application/ld\+json">(.*?)</script>', page)
    return [json.loads(script) for script in scripts]


def records(town):
    return json.loads((town.packages / "data.json").read_bytes())["dataset"]


def manifest_with(tmp_path, line):
    (tmp_path / "package.yaml").write_text(f"name: a\npublisher: b\nlicence: CC0-1.0\n{line}\n")
    return Manifest.read(tmp_path / "package.yaml")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("keywords: trees, parks, trees", ("trees", "parks")),
        ("keywords: [1930, census]", ("1930", "census")),
        ("frequency: Monthly", "R/P1M"),
        ("frequency: P10Y", "R/P10Y"),
        ("spatial: Washington, DC", "Washington, DC"),
        ("spatial: 170,-20,-170,-10", (170, -20, -170, -10)),
        ("temporal: 1930", (date(1930, 1, 1), date(1930, 12, 31))),
        ("temporal: 1930/1932-02", (date(1930, 1, 1), date(1932, 2, 29))),
        ("temporal: [2020-03-04, null]", (date(2020, 3, 4), None)),
    ],
)
def test_a_field_is_read_as_people_write_it(tmp_path, line, value):
    manifest, field = manifest_with(tmp_path, line), line.partition(":")[0]
    assert getattr(manifest, field) == getattr(manifest.edited(), field) == value


@pytest.mark.parametrize(
    "line",
    [
        "keywords: {a: b}",
        "frequency: often",
        "spatial: [38.8, -177.1, 39, -176.9]",
        "spatial: [1, 2, 3]",
        "temporal: 1939/1930",
        "temporal: 1930-13",
        "temporal: [null, 1930]",
    ],
)
def test_a_mistake_is_named_with_what_was_expected(tmp_path, line):
    with pytest.raises(Malformed, match=f"{line.partition(':')[0]}.*expected"):
        manifest_with(tmp_path, line)


def test_the_fields_reach_the_descriptor_and_move_only_the_description(town, package):
    town.manifest |= STATED
    now = descriptor_of(town.publish().path)
    assert now["ridescore:digest"] == descriptor_of(package)["ridescore:digest"]
    assert (now["version"], now["ridescore:grammar"]) == ("1.0.1", 2)
    assert (now["id"], now["keywords"]) == (STATED["identifier"], ["streets", "1930"])
    assert (now["ridescore:frequency"], now["ridescore:temporal"]) == ("R/P1W", "1930-01-01/..")
    assert not town.publish().written


def test_the_page_has_the_markup_that_dataset_search_asks_for(town):
    town.manifest |= STATED | {"description": "</script>" + "Long. " * 1000}
    [markup] = markup_of(town.publish().path)
    assert (markup["@type"], markup["name"], markup["identifier"]) == ("Dataset", "The town", DOI)
    assert markup["description"].startswith("</script>") and len(markup["description"]) == 5000
    assert markup["spatialCoverage"]["geo"]["box"] == "38.8 -77.1 39.0 -76.9"
    assert (markup["temporalCoverage"], markup["version"]) == ("1930-01-01/..", "1.0.0")
    assert markup["license"] == "https://creativecommons.org/licenses/by/4.0/"
    files = [each["contentUrl"].removeprefix(f"{URL}/") for each in markup["distribution"]]
    assert len(files) == 4 and all((town.packages / file).is_file() for file in files)


def test_the_markup_needs_no_description_and_a_draft_has_none(town, package):
    assert len(markup_of(package)[0]["description"]) >= 50
    town.entry("streets", "width")["description"] = "TODO"
    assert markup_of(town.publish().path) == []


def test_the_catalogue_has_what_dcat_us_requires(town):
    town.manifest |= STATED
    town.publish()
    [record] = records(town)
    assert all(record[name] for name in ("title", "description", "modified", "accessLevel"))
    assert (record["identifier"], record["keyword"]) == (DOI, ["streets", "1930"])
    assert record["publisher"]["name"] == record["contactPoint"]["fn"] == "The town hall"
    assert record["contactPoint"]["hasEmail"] == "mailto:data@example.org"
    assert (record["spatial"], record["accrualPeriodicity"]) == ("-77.1,38.8,-76.9,39.0", "R/P1W")
    assert record["temporal"] == "1930-01-01/2026-08-05"
    assert [(each["downloadURL"], each["mediaType"]) for each in record["distribution"][:2]] == [
        (f"{URL}/1.0.0/data/streets.parquet", "application/vnd.apache.parquet"),
        (f"{URL}/1.0.0/csv/streets-1.0.0.csv", "text/csv"),
    ]


@pytest.mark.parametrize("in_bucket", [False, True])
def test_the_catalogue_never_lists_a_withdrawn_version(town, in_bucket, request):
    s3 = in_bucket and request.getfixturevalue("s3")
    town.packages = s3.url if s3 else town.packages

    def listed():
        text = s3.files()["data.json"] if s3 else (town.packages / "data.json").read_bytes()
        links = (link for each in json.loads(text)["dataset"] for link in each["distribution"])
        return {link["downloadURL"].split("/")[1] for link in links}

    town.publish()
    town.keep_rows(0, 1)
    town.publish()
    assert listed() == {"1.1.0"}
    withdraw("1.1.0", town.packages, "A mistake.")
    assert listed() == {"1.0.0"}
    withdraw("1.0.0", town.packages, "Another.")
    assert listed() == set()


@pytest.mark.parametrize("has_url", [False, True])
def test_a_catalog_entry_follows_each_table_from_version_to_version(town, served, week, has_url):  # noqa: F811
    site = served(town.packages)
    town.manifest["url"] = site if has_url else None
    data = {"n": range(60), "fuel": [f"f{n % 3}" for n in range(60)]}
    town.add_dataset("prices", data, column("n", "int64"), column("fuel", "string"))
    town.publish()
    watch({"id": "p", "catalog": f"{site}/data.json"})
    assert week()["captured"] == {"profiled": 3}
    town.drop_column("prices", "fuel")
    town.publish()
    report = week()
    assert (found(report), noticed(report)) == ([("p/town/prices.csv", "removal")], {})


def publish_census(folder, **fields):
    (folder / "census.yaml").write_text(
        "dataset: census\ntitle: Census\ndescription: One row per visit.\n"
        "columns: [{name: day, type: date, description: The day of the visit.}]\n"
    )
    table = pa.table({"day": [date(1930, 4, 1)]})
    project = Datasets(folder, lambda *_: table, lambda _: Hints(), lambda _: ["all"])
    manifest = Manifest(name="census", publisher="The town", licence="CC0-1.0", **fields)
    return publish(check_datasets(Plan(manifest, ["census"], folder / "packages"), project))


@pytest.mark.parametrize("fields", [{"as_of": "day"}, {"as_of": "1930-04-01"}, {"temporal": 1930}])
def test_old_data_is_nowhere_as_of_today(tmp_path, fields):
    package = publish_census(tmp_path, **fields).path
    assert not any(str(date.today()).encode() in text for text in files_of(package).values())
    for name in ("index.html", "feed.xml", "data.json"):
        assert re.findall(r"as of\D*(\d{4})", (package.parent / name).read_text()) == ["1930"]


def test_a_package_that_was_dated_by_its_run_can_be_given_its_true_date(tmp_path):
    publish_census(tmp_path)
    assert publish_census(tmp_path, as_of="1931-04-01").version == "1.0.1"
    corrected = publish_census(tmp_path, as_of="1930-04-01")
    assert (corrected.version, corrected.descriptor.as_of) == ("1.0.2", date(1930, 4, 1))
    assert not publish_census(tmp_path, as_of="1930-04-01").written
