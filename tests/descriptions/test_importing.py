"""`describe --from` carries other tools' schemas over, and keeps what a person wrote."""

import json
from pathlib import Path

import pytest
import yaml

from descriptions import read_description

SCHEMA = {
    "title": "Roads",
    "description": "One row\nfor each road.",
    "fields": [
        {"name": "id", "type": "integer", "description": "Its number.", "example": 4},
        {"name": "code", "description": "Its code.", "constraints": {"pattern": r"\d{3}"}},
        {"name": "path", "description": "A file.", "constraints": {"pattern": "^(?!/).*"}},
        {"name": "kind", "description": "Its kind.", "categories": [{"value": "no", "label": "N"}]},
        {"name": "opened", "type": "date", "format": "%d/%m/%Y", "description": "Its first day."},
        {"name": "seen", "type": "datetime", "format": "%Y-%m-%dT%H:%M:%S%z", "description": "S."},
        {"name": "lit", "type": "boolean", "trueValues": ["oui"], "description": "Lit."},
        {"name": "tags", "type": "array", "description": "Its tags."},
        {
            "name": "width",
            "type": "number",
            "decimalChar": ",",
            "description": "Its width.",
            "constraints": {"required": True, "exclusiveMinimum": 0, "maximum": 30},
        },
    ],
    "primaryKey": "id",
    "missingValues": ["", "-"],
}
HEADER = "id;code;path;kind;opened;seen;lit;tags;width\n"
ROW = "1;007;a/b;no;02/03/2020;2020-03-24T11:21:46+01:00;oui;[1];2,5\n"
CONTRACT = """
apiVersion: v3.0.2
kind: DataContract
team: [{username: ann@example.org, role: Owner}]
slaProperties: [{property: latency, value: 4}]
schema:
  - name: towns
    properties:
      - {name: id, id: town_id, logicalType: integer, physicalType: int, primaryKey: true}
      - {name: mayor, logicalType: string}
    id: towns_table
  - name: roads
    description: Roads.
    quality:
      - {metric: rowCount, mustBeGreaterThan: 10}
      - {type: sql, name: odd, query: select 1, mustBe: 0}
    properties:
      - name: town
        physicalName: town_id
        logicalType: integer
        relationships: [{to: schema/towns_table/properties/town_id}]
        quality: [{metric: nullValues, mustBeLessOrEqualTo: 0.5, unit: percent}]
      - {name: built, logicalType: date, physicalType: timestamp, classification: public}
      - name: namesake
        logicalType: string
        logicalTypeOptions: {pattern: '[A-Z]', maxLength: 9}
        relationships: [{to: towns.mayor}]
        enum: [{value: NO}, {value: B}]
"""


@pytest.fixture
def seed(ridescore, folder):
    def seed(content, *words, status=0, file="schema.json"):
        Path(file).write_text(content if isinstance(content, str) else json.dumps(content))
        result = ridescore("describe", *words, "--from", file)
        assert result.exit_code == status, result.output
        return result.output

    return seed


def columns_of(path):
    return {column.name: column for column in read_description(path).columns}


def test_a_table_schema_passes_its_data_and_fails_other_data(seed, ridescore):
    output = seed(SCHEMA, "roads")
    assert "id: example" in output
    assert "path: pattern: not a pattern in RE2's syntax" in output
    assert "lit: type boolean" in output
    assert ridescore("describe", "--validate").exit_code == 0

    def failed(rows):
        Path("roads.csv").write_text(HEADER + rows)
        result = ridescore("check", "roads", "--data", "roads.csv", "--json")
        return {finding["check"] for finding in json.loads(result.stdout)["findings"]}

    assert failed(ROW + "2;-;-;-;-;-;-;-;30\n") == set()
    bad = "1;7;-;yes;-;-;-;-;0\n3;-;-;-;-;-;-;-;31\n4;-;-;-;-;-;-;-;-\n"
    assert failed(ROW + bad) == {"key", "pattern", "values", "width_above", "range", "nulls"}


def test_what_a_person_wrote_stays_and_a_second_import_changes_nothing(seed, write):
    path = write("""
        dataset: roads  # mine
        title: My roads
        description: TODO
        key: [code]
        columns:
          - {name: code, type: string, description: Mine., pattern: '\\d+'}
          - {name: kind, type: string, description: TODO, values: {"no": TODO, "yes": Mine.}}
          - {name: width, type: int32, description: TODO, source: TODO, range: [1, 2]}
        """)
    seed(SCHEMA, "roads")
    found, columns = read_description(path), columns_of(path)
    assert (found.title, found.description) == ("My roads", "One row for each road.")
    assert found.key == ("code",)
    assert (columns["code"].description, columns["code"].pattern) == ("Mine.", r"\d+")
    assert columns["kind"].values == {"no": "N", "yes": "Mine."}
    assert (columns["width"].type, columns["width"].range) == ("int32", (1, 2))
    assert found.unwritten() == []
    assert "# mine" in path.read_text()
    assert seed(SCHEMA, "roads").startswith("roads: unchanged")


def test_with_data_the_schema_wins_over_guesses(seed, folder):
    Path("roads.csv").write_text(HEADER + ROW)
    seed(SCHEMA, "roads", "--data", "roads.csv")
    columns = columns_of(folder / "roads.yaml")
    assert (columns["code"].pattern, columns["code"].nullable) == (r"\d{3}", True)
    assert (columns["opened"].type, columns["width"].range) == ("date", (None, 30))
    assert read_description(folder / "roads.yaml").unwritten() == []


def test_a_package_gives_each_table_and_names_those_that_it_cannot(seed, folder):
    reference = {"fields": "id", "reference": {"resource": "roads", "fields": "id"}}
    Path("roads.json").write_text(json.dumps(SCHEMA))
    resources = [
        {"name": "../up", "schema": SCHEMA},
        {"name": "roads", "schema": "https://example.org/roads.json"},
        {"name": "signs", "schema": {"fields": SCHEMA["fields"][:1], "foreignKeys": [reference]}},
        {"name": "readme", "path": "README.md"},
    ]
    output = seed({"resources": resources}, status=2)
    assert "readme: not described: the package holds no schema" in output
    assert {path.name for path in folder.parent.rglob("*.yaml")} == {"roads.yaml", "signs.yaml"}
    [found] = read_description(folder / "signs.yaml").references
    assert (found.columns, found.dataset, found.to) == (("id",), "roads", ())
    assert "did you mean" in seed({"resources": resources}, "sign", status=2)


def test_a_contract(seed, folder):
    output = seed(CONTRACT, file="contract.yaml")
    roads, columns = read_description(folder / "roads.yaml"), columns_of(folder / "roads.yaml")
    assert (roads.owner, roads.rows) == ("ann@example.org", (11, None))
    assert [(r.columns, r.dataset) for r in roads.references] == [(("town_id",), "towns")]
    assert columns["town_id"].tolerances == {"nulls": "0.5%"}
    assert columns["built"].type == "timestamp"
    namesake = columns["namesake"]
    assert (namesake.permitted, namesake.length) == (("NO", "B"), (None, 9))
    assert namesake.pattern == "(?s:.*)[A-Z](?s:.*)"
    assert columns_of(folder / "towns.yaml")["id"].type == "int32"
    for lost in ("quality rule odd", "built: classification", "slaProperties", "not unique in"):
        assert lost in output


def test_a_manifest_with_no_types_and_tests_that_cannot_be_stated(seed, folder):
    def test(name, column, config=(), **kwargs):
        return {
            "resource_type": "test",
            "name": f"{name}_{column}",
            "package_name": "shop",
            "column_name": column,
            "attached_node": "model.shop.orders",
            "config": dict(config),
            "test_metadata": {"name": name, "kwargs": kwargs},
        }

    model = {"resource_type": "model", "name": "orders", "unique_id": "model.shop.orders"}
    model |= {"package_name": "shop", "columns": {"id": {"description": "Its number."}}}
    tests = [
        test("unique", "id"),
        test("not_null", "id"),
        test("accepted_values", "stars", values=[0, 1]),
        test("accepted_range", "price", min_value=0),
        test("not_null", "price", {"where": "paid"}),
        test("unique", "price", {"severity": "warn"}),
        test("is_even", "stars"),
        test("accepted_values", "code", values=["010"]),
        test("accepted_values", "id", values="var('ids')"),
        test("expression_is_true", "id"),
    ]
    nodes = {"model.shop.orders": model} | {str(n): each for n, each in enumerate(tests)}
    output = seed({"metadata": {"project_name": "shop"}, "nodes": nodes})
    assert read_description(folder / "orders.yaml").key == ("id",)
    number, stars, price, code = columns_of(folder / "orders.yaml").values()
    assert (stars.permitted, price.range) == ((0, 1), (0, None))
    assert (code.permitted, number.values) == (("010",), None)
    assert price.nullable and not price.unique
    for line in ("test not_null_price", "test unique_price", "test is_even_stars", "no type was"):
        assert line in output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ([], "is no Table Schema"),
        ({"fields": [{}]}, "lacks 'name'"),
        ({"fields": 3}, "cannot be used"),
        (yaml.safe_load(CONTRACT) | {"apiVersion": "v2.2.2"}, "only v3"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(seed, folder, content, cause):
    assert cause in seed(content, status=1)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("tag", ["pii", "PII"])
def test_a_private_columns_values_are_not_written(seed, folder, tag):
    Path("roads.csv").write_text("id,owner\n1,Ann\n2,Ann\n3,Ann\n")
    fields = [{"name": "owner", "ridescore:tags": [tag]}]
    seed({"fields": fields}, "roads", "--data", "roads.csv")
    assert "Ann" not in (folder / "roads.yaml").read_text()


def test_a_package_in_yaml_may_say_that_its_file_has_no_header(seed, folder, ridescore):
    package = """
resources:
  - name: farms
    dialect: {header: false}
    schema: {fields: [{name: farm}, {name: price, type: number, bareNumber: false}]}
"""
    assert "price: type number as the schema spells it" in seed(package, file="package.yaml")
    Path("farms.csv").write_text("Hill,a pound\nFen,free\n")
    assert ridescore("check", "farms", "--data", "farms.csv").exit_code == 0
    assert read_description(folder / "farms.yaml").format.header_rows == 0


def test_a_quality_rule_keeps_its_list_its_pattern_and_its_share(seed, folder):
    quality = """
        quality:
          - metric: invalidValues
            arguments: {validValues: [a, b], pattern: '^[a-z]$'}
            mustBeBetween: [0, 2.5]
            unit: percent"""
    seed(
        CONTRACT.replace("- {name: mayor, logicalType: string}", "- name: mayor" + quality),
        file="c.yaml",
    )
    mayor = read_description(folder / "towns.yaml").columns[1]
    assert (mayor.permitted, mayor.pattern) == (("a", "b"), "^[a-z]$")
    assert mayor.tolerances == {"values": "2.5%", "pattern": "2.5%"}
