import json
from pathlib import Path

import frictionless
import jsonschema
import pyarrow as pa
import pytest

from data_package.publisher import publish
from descriptions.files import read_description
from tests.package.town import column, descriptor_of, files_of


@pytest.fixture
def varied(town):
    """A package with every kind of column, and a dataset with no key, geometry or reference."""
    town.add_column("streets", "note", "string", ["", "NaN", "x"], nullable=False)
    town.add_column("streets", "level", "int64", [1, 2, None], values={1: "Calm.", 2: "Busy."})
    town.add_column("streets", "hills", "int64", [1, 2, 3], range=[0.5, 3.5])
    town.add_column("streets", "open", "bool", [True, None, True], values={"true": "Open."})
    town.add_column("streets", "share", "float32", pa.array([0.5, None, 1], pa.float32()))
    town.add_dataset("notes", {"text": ["a", "b", "a"]}, column("text", "string"))
    return town.publish().path


def fields_of(package):
    return {f["name"]: f for f in descriptor_of(package)["resources"][0]["schema"]["fields"]}


class TestStandards:
    def test_the_official_profile_accepts_it(self, varied, shared_data):
        official = shared_data / "formats/datapackage/profiles/2.0/datapackage.json"
        validator = jsonschema.Draft7Validator(json.loads(official.read_bytes()))
        assert list(validator.iter_errors(descriptor_of(varied))) == []

    def test_frictionless_accepts_it(self, varied):
        report = frictionless.validate(str(varied / "datapackage.json"))
        assert report.flatten(["type", "message"]) == []
        assert [task.stats["rows"] for task in report.tasks] == [3, 3, 3]

    def test_our_profile_accepts_it_and_requires_our_additions(self, varied):
        descriptor = descriptor_of(varied)
        profile = json.loads((varied / descriptor["ridescore:profile"]).read_bytes())
        jsonschema.Draft7Validator.check_schema(profile)
        validator = jsonschema.Draft7Validator(profile)
        assert list(validator.iter_errors(descriptor)) == []
        optional = {"ridescore:map", "ridescore:fact_labels", "ridescore:past"}
        ours = [key for key in descriptor if key.startswith("ridescore:") and key not in optional]
        assert {"ridescore:grammar", "ridescore:digest"} < set(ours)
        for key in ours:
            assert not validator.is_valid({k: v for k, v in descriptor.items() if k != key})


def test_a_legend_can_be_drawn_from_the_descriptor(varied):
    fields = fields_of(varied)
    assert fields["lanes"]["title"] == "Lanes"
    assert fields["lanes"]["constraints"] == {"required": False, "minimum": 0, "maximum": 10}
    assert fields["hills"]["constraints"] == {"required": False, "minimum": 1, "maximum": 3}
    assert fields["width"]["ridescore:unit"] == "m"
    assert fields["level"]["categories"][0] == {"value": 1, "label": "Calm."}
    assert fields["geometry"]["ridescore:geometry"] == {"types": ["LineString"], "crs": "EPSG:4326"}


def test_it_records_relations_and_the_stages_facts(package):
    scores = descriptor_of(package)["resources"][1]
    assert scores["ridescore:facts"] == {"crash_count_p95": 2}
    assert scores["schema"]["foreignKeys"] == [
        {"fields": ["id"], "reference": {"resource": "streets", "fields": ["id"]}}
    ]


class TestDescriptionCopies:
    def test_the_authors_file_is_copied_as_it_is(self, town):
        town.preamble = "# Mind the widths.\n"
        copy = town.publish().path / "descriptions/streets.yaml"
        assert copy.read_bytes() == (town.folder / "streets.yaml").read_bytes()

    def test_a_removed_column_is_in_no_file(self, town):
        town.drop_column("streets", "paved_on")
        town.entry("streets", "function")["values"].update({"No": "Nej.", "010": "Zwölf less two."})
        package = town.publish().path
        assert not [path for path, held in files_of(package).items() if b"paved_on" in held]
        copied = read_description(package / "descriptions/streets.yaml")
        assert (
            copied.columns == read_description(town.folder / "streets.yaml").expected_columns[:-1]
        )

    def test_an_edit_made_after_the_check_is_not_published(self, town):
        checked = town.checked()
        (town.folder / "streets.yaml").write_text("dataset: [")
        copy = publish(checked).path / "descriptions/streets.yaml"
        assert read_description(copy) == checked.datasets["streets"].description


class TestCredit:
    def test_real_data_carries_its_licence_and_credit(self, package):
        assert descriptor_of(package)["licenses"][0]["name"] == "CC-BY-4.0"
        for name in ("datapackage.json", "README.md", "index.html"):
            assert b"The surveyor" in (package / name).read_bytes()

    def test_ridescores_sample_says_that_it_is_made_up_and_credits_nobody(self, city, ridescore):
        package = Path(json.loads(ridescore("build", "--json").stdout)["package"])
        for name in ("datapackage.json", "README.md", "index.html"):
            text = (package / name).read_text(encoding="utf-8")
            assert "made up" in text
            assert "Department of" not in text

    def test_a_sources_login_and_query_are_not_published(self, town):
        town.url = "https://me:hunter2@example.org/layers/1?token=hunter2"
        package = town.publish().path
        assert descriptor_of(package)["sources"][0]["path"] == "https://example.org/layers/1"
        assert not any(b"hunter2" in held for held in files_of(package).values())

    def test_an_origin_that_is_no_address_is_not_given_as_a_path(self, town):
        town.url = "/media/disk: copied by hand"
        [source] = descriptor_of(town.publish().path)["sources"]
        assert (source.get("path"), source["ridescore:origin"]) == (None, town.url)
