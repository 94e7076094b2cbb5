"""The fields of grammar 3 in a package: its grammar, version, schema, pages and tables."""

from datetime import date

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from asset_checks import Datasets, Hints
from data_package.bundle import Plan
from data_package.gate import check_datasets
from data_package.manifest import Manifest
from data_package.package import InvalidPackage
from data_package.publisher import publish
from data_package.refusals import Withheld
from data_package.verifier import verify
from tests.package.town import column, descriptor_of, edit_descriptor

RULE = {"name": "is_wide", "description": "It is <b>wide</b>.", "sql": "width > lanes"}


def fields_of(package):
    return {f["name"]: f for f in descriptor_of(package)["resources"][0]["schema"]["fields"]}


@pytest.fixture
def coded(town):
    """A town whose streets have unique codes, to which its signs refer."""
    rules = {"unique": True, "pattern": "[A-Z]\\d|it's", "length": [2, 4]}
    town.add_column("streets", "code", "string", ["A1", "B2", None], **rules)
    town.entry("streets", "paved_on")["range"] = ["2020-01-02", None]
    town.entry("streets", "seen_at")["range"] = [None, "2026-01-02T03:04:05Z"]
    references = [{"columns": ["on"], "dataset": "streets", "to": ["code"]}]
    town.add_dataset("signs", {"on": ["A1"]}, column("on", "string"), references=references)
    return town


def test_like_is_written_out_and_with_defaults_leaves_the_package_in_grammar_2(town):
    town.descriptions["scores"]["columns"][0] = {"name": "id", "like": "streets.id"}
    town.entry("streets", "lit")["optional"] = False
    package = town.publish().path
    assert descriptor_of(package)["ridescore:grammar"] == 2
    assert "like" not in (package / "descriptions/scores.yaml").read_text()
    assert "optional" not in (package / "descriptions/streets.yaml").read_text()
    assert verify(package).datasets["scores"].columns[0].description == "The id of the row."


@pytest.mark.parametrize(
    ("name", "edit", "version"),
    [
        ("id", {"pattern": "[a-z]"}, "1.0.1"),
        ("id", {"length": [1, 1]}, "1.0.1"),
        ("lanes", {"unique": True}, "1.0.1"),
        ("paved_on", {"range": ["2000-01-01", None]}, "1.0.1"),
        (None, {"rules": [RULE]}, "1.0.1"),
        (None, {"owner": "Roads"}, "1.0.1"),
        (None, {"meta": {"a": "b"}}, "1.0.0"),
    ],
)
def test_a_new_rule_moves_the_third_part(town, package, name, edit, version):
    (town.entry("streets", name) if name else town.descriptions["streets"]).update(edit)
    assert verify(town.publish().path).descriptor.version == version


def test_the_table_schema_and_pages_state_the_rules(coded):
    coded.descriptions["streets"]["rules"] = [RULE]
    coded.entry("streets", "function")["tolerate"] = 1
    coded.entry("streets", "lit")["values"] = [True, False]
    coded.entry("streets", "lanes")["values"] = [1, 4]
    package = coded.publish().path
    fields, resources = fields_of(package), descriptor_of(package)["resources"]
    assert fields["code"]["constraints"] == {
        "required": False,
        "unique": True,
        "minLength": 2,
        "maxLength": 4,
        "pattern": "([A-Z]\\d|it's)",
    }
    assert fields["paved_on"]["constraints"]["minimum"] == "2020-01-02"
    assert fields["seen_at"]["constraints"]["maximum"] == "2026-01-02T03:04:05Z"
    assert [name for name in fields if "categories" in fields[name]] == ["lanes"]
    assert resources[0]["schema"]["ridescore:rules"] == [RULE]
    assert resources[2]["schema"]["foreignKeys"][0]["reference"]["fields"] == ["code"]
    page, readme = ((package / name).read_text() for name in ("index.html", "README.md"))
    for text in ("2020-01-02 or later", "2 to 4 characters", "No value repeats", "Busy."):
        assert text in page
        assert text in readme
    assert "It is &lt;b&gt;wide" in page


@pytest.mark.parametrize(
    ("name", "edit"),
    [("function", {"tolerate": 1}), ("lit", {"values": {"true": "Y", "false": "N"}})],
)
def test_values_that_are_no_categories_need_grammar_3(town, name, edit):
    town.entry("streets", name).update(edit)
    package = town.publish().path
    assert "categories" not in fields_of(package)[name]
    assert verify(package).descriptor.grammar == 3


def test_a_package_cannot_understate_its_grammar(town):
    town.descriptions["streets"]["owner"] = "Roads"
    package = town.publish().path
    edit_descriptor(package, lambda descriptor: descriptor.update({"ridescore:grammar": 2}))
    with pytest.raises(InvalidPackage, match="needs a later grammar"):
        verify(package)


def test_extra_and_absent_columns_stay_out(town, load, query):
    town.data["streets"] = town.data["streets"].append_column("secret", [["x9x"] * 3])
    town.descriptions["streets"]["extra_columns"] = "allow"
    town.descriptions["streets"]["columns"].append(column("note", "string", optional=True))
    package = town.publish().path
    assert "secret" not in pq.read_schema(package / "data/streets.parquet").names
    assert not any(b"x9x" in path.read_bytes() for path in package.rglob("*") if path.is_file())
    load(package)
    assert len(query("SELECT * FROM streets")[0]) == len(fields_of(package)) == 8
    town.data["streets"] = town.data["streets"].append_column("note", [["a", "b", "c"]])
    assert town.publish().version == "2.0.0"


def test_the_tables_hold_the_rules_and_follow_later_versions(coded, load, query):
    load()
    for statement in (
        "UPDATE streets SET code = 'A1'",
        "UPDATE streets SET code = 'A1x' WHERE id = 'c'",
        "UPDATE streets SET paved_on = '2020-01-01'",
        "UPDATE streets SET seen_at = seen_at + '1 s'",
        "INSERT INTO signs VALUES ('Z9')",
    ):
        with pytest.raises(psycopg.IntegrityError):
            query(statement)
    coded.set("streets", "code", ["B2", "A1", "it's"], pa.string())
    load()
    assert query("SELECT code FROM streets ORDER BY id") == [("B2",), ("A1",), ("it's",)]
    del coded.entry("streets", "paved_on")["range"]
    coded.set("streets", "paved_on", [date(1990, 1, 1), None, None])
    load()
    assert query("SELECT min(paved_on) FROM streets") == [(date(1990, 1, 1),)]


PERMITS = """\
dataset: permits
title: Permits
description: One row per permit.
extra_columns: allow
columns:
  - {name: issued, type: date, description: Its day.}
  - {name: fee, type: int64, description: Its fee., optional: true, nullable: false}
rules:
  - {name: fresh, description: One is recent., sql: max(issued) >= current_date - 7}
  - {name: paid, description: It costs something., sql: fee > 0}
"""
ISSUED = {"issued": [date(2020, 1, 1), date(2020, 3, 1)]}


def gate(folder, as_of, *partitions):
    (folder / "permits.yaml").write_text(PERMITS)
    tables = {str(n): pa.table(each) for n, each in enumerate(partitions)}
    project = Datasets(folder, lambda _, n: tables[n], lambda _: Hints(), lambda _: list(tables))
    manifest = Manifest(name="permits", publisher="The town", licence="CC0-1.0", as_of=as_of)
    return check_datasets(Plan(manifest, ["permits"], folder / "packages"), project)


@pytest.mark.parametrize(
    ("as_of", "day"), [("2020-03-08", 8), ("issued", 1), ("permits.issued", 1)]
)
def test_current_date_is_the_packages_own_date(tmp_path, as_of, day):
    package = publish(gate(tmp_path, as_of, ISSUED)).path
    assert verify(package).descriptor.as_of == date(2020, 3, day)
    edit_descriptor(package, lambda fields: fields.update({"ridescore:snapshot": "2020-03-09"}))
    with pytest.raises(InvalidPackage, match="permits: fresh"):
        verify(package)


@pytest.mark.parametrize(
    ("as_of", "why"), [("2020-03-09", "fresh"), (None, "fresh"), ("isued", "names no column")]
)
def test_stale_or_undated_data_is_withheld(tmp_path, as_of, why):
    with pytest.raises(Withheld, match=why):
        gate(tmp_path, as_of, ISSUED)


def test_partitions_may_differ_in_extra_columns_but_not_in_required_ones(tmp_path):
    checked = gate(tmp_path, "issued", ISSUED | {"x": [1, 2]}, ISSUED | {"x": ["a", "b"]})
    assert checked.datasets["permits"].table.schema.names == ["issued"]
    with pytest.raises(Withheld, match="fee is absent from 1 of 2 partitions"):
        gate(tmp_path, "issued", ISSUED, ISSUED | {"fee": [1, 2]})
