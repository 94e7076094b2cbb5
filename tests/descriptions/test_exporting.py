"""`export` writes what each standard accepts, and `describe --from` reads it back."""

import json
from importlib.resources import files
from pathlib import Path

import duckdb
import frictionless
import jsonschema
import pytest
import yaml

from descriptions import read_description, rules_of
from ridescore_assets.settings import SHIPPED_DESCRIPTIONS
from tests.descriptions.exported import ROADS, TOWNS, meaning

ODCS = json.loads((files("open_data_contract_standard") / "schema.json").read_text())


@pytest.fixture
def export(ridescore, write):
    write(TOWNS, "towns")
    write(ROADS)

    def export(form, *names):
        result = ridescore("export", *names, "--to", form)
        assert result.exit_code == 0, result.output
        return result

    return export


def test_frictionless_checks_data_by_the_schemas(export):
    package = json.loads(export("table-schema").stdout)
    Path("towns.csv").write_text("id,part\n1,a\n")

    def errors(row):
        Path("roads.csv").write_text(f"code,town,part,kind,width,opened\n{row}\n")
        report = frictionless.Package(package).validate()
        return [kind for [kind] in report.flatten(["type"])]

    assert errors("A1,1,a,it's,2.5,2001-01-01") == []
    assert errors("A1,2,a,,,") == ["foreign-key"]
    assert errors("11,1,a,other,31,1999-01-01") == ["constraint-error"] * 4
    lone = json.loads(export("table-schema", "towns").stdout)
    assert frictionless.Schema.from_descriptor(lone).primary_key == ["id", "part"]


def test_the_contract_is_valid_and_its_queries_count_offenders(export):
    contract = yaml.safe_load(export("odcs").stdout)
    jsonschema.validate(contract, ODCS)
    queries = [rule["query"] for rule in contract["schema"][0]["quality"] if "query" in rule]
    rows = "(values (1, 'lane', 9), (1, 'lane', 99), (2, 'lane', 1)) as t(town, kind, width)"
    assert [duckdb.sql(q.format(object=rows)).fetchall() for q in queries] == [[(2,)], [(1,)]]


def test_the_shipped_descriptions_are_valid_in_each_standard(ridescore):
    def export(form):
        return ridescore("export", "--to", form, "--descriptions", SHIPPED_DESCRIPTIONS).stdout

    jsonschema.validate(yaml.safe_load(export("odcs")), ODCS)
    assert frictionless.Package.validate_descriptor(json.loads(export("table-schema"))).valid


@pytest.mark.parametrize(
    ("form", "file", "lost"), [("table-schema", "a.json", {"rows"}), ("odcs", "a.yaml", set())]
)
def test_a_round_trip_loses_only_what_was_listed(export, ridescore, folder, form, file, lost):
    result = export(form)
    Path(file).write_text(result.stdout)
    assert ridescore("describe", "--from", file, "--descriptions", "back").exit_code == 0
    for name in ("roads", "towns"):
        before, after = (read_description(f / f"{name}.yaml") for f in (folder, Path("back")))
        assert meaning(after) == meaning(before)
        assert set(rules_of(after)) >= {r for r in rules_of(before) if r.check not in lost}
    assert all(f"roads: not carried over: {check}" in result.stderr for check in lost)


@pytest.mark.parametrize("form", ["table-schema", "odcs", "dbt"])
def test_a_rule_that_tolerates_offenders_is_not_made_strict(export, write, form):
    write(ROADS.replace("range: [0.5, 30]", "range: [0.5, 987], tolerate: 1%"))
    result = export(form, "roads")
    assert "987" not in result.stdout
    assert "range of width, which tolerates 1%" in result.stderr


def test_an_unknown_dataset_is_named(export, ridescore):
    result = ridescore("export", "rods", "--to", "dbt")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "rods has no description" in result.stderr
