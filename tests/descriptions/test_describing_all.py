"""`describe --all`, and what it takes from the assets and from the other datasets."""

from pathlib import Path

import pytest

from descriptions import read_description

TABLES = {
    "towns": {"id": range(1, 31), "town_code": [f"T{n}" for n in range(30)], "year": [1, 2] * 15},
    "roads": {
        "id": range(1, 26),
        "town_id": [3] * 25,
        "lanes": [1, 2, 3, 4, 5] * 5,
        "ends_in": [f"T{n % 22}" for n in range(25)],
        "year": [2] * 25,
    },
    "signs": {"id": [1, 2], "road_id": [1, 99], "year": ["early", "late"]},
}
PROJECT = """
import dagster as dg, pandas as pd
from ridescore import with_descriptions

KEY = dg.TableColumnConstraints(nullable=False, unique=True, other=["odd"])
COLUMNS = [
    dg.TableColumn("n", description="Its number.", constraints=KEY),
    dg.TableColumn("SIZE", description="How big.", tags={"unit": "m", "pii": ""}),
]

@dg.asset(metadata={"dagster/column_schema": dg.TableSchema(COLUMNS)})
def parks():
    '''One row for each park.'''
    with open("builds", "a") as file:
        file.write("parks")
    return pd.DataFrame({"id": [1, 2], "n": [5, 6], "size": [1.5, 2.5]})

@dg.asset
def broken():
    raise ValueError("no luck")

@dg.asset(check_specs=[dg.AssetCheckSpec("own", asset="small")])
def small(parks):
    yield dg.Output(parks[["size"]])
    yield dg.AssetCheckResult(passed=True)

@dg.asset_check(asset=parks, blocking=True)
def never():
    return dg.AssetCheckResult(passed=False)

defs = with_descriptions(dg.Definitions(assets=[parks, broken, small], asset_checks=[never]))
"""


@pytest.fixture
def describe_all(ridescore, folder):
    Path("in").mkdir()
    for name, columns in TABLES.items():
        rows = [columns, *zip(*columns.values(), strict=True)]
        Path(f"in/{name}.csv").write_text("".join(",".join(map(str, r)) + "\n" for r in rows))

    def describe_all(status=0):
        result = ridescore("describe", "--all", "--data", "in")
        assert result.exit_code == status, result.output
        return result.output, {path.stem: read_description(path) for path in folder.glob("*.yaml")}

    return describe_all


def likes(described):
    return {f"{n}.{c.name}": c.like for n, d in described.items() for c in d.columns if c.like}


def test_a_column_is_explained_once_and_only_real_references_are_suggested(describe_all, ridescore):
    output, described = describe_all()
    assert likes(described) == {"towns.year": "roads.year"}
    references = [(r.columns, r.dataset, r.to) for d in described.values() for r in d.references]
    assert references == [(("town_id",), "towns", ()), (("ends_in",), "towns", ("town_code",))]
    assert "every town_id is found in towns" in output
    problems = ridescore("describe", "--validate").stdout.splitlines()
    assert all(line.endswith("still holds TODO") for line in problems)
    assert sum("year.description" in line for line in problems) == 2
    for name in TABLES:
        assert ridescore("check", name, "--data", f"in/{name}.csv").exit_code == 0
    assert describe_all()[0].count(": unchanged ") == 3


def test_a_written_column_is_the_origin_where_the_data_keeps_to_its_rules(describe_all, write):
    column = "{name: year, type: int64, description: When., range: [2, 9]}"
    write(f"dataset: years\ncolumns: [{column}]", "years")
    assert likes(describe_all()[1]) == {"roads.year": "years.year"}


def test_a_bad_table_does_not_stop_the_others(describe_all):
    Path("in/broken.parquet").write_bytes(b"PAR1 and no more")
    output, described = describe_all(status=1)
    assert "broken: not described" in output
    assert described.keys() == TABLES.keys()


def test_a_projects_assets_are_built_once_and_give_their_own_metadata(ridescore, folder):
    Path("parks.py").write_text(PROJECT)
    result = ridescore("describe", "--all", "--build", "-m", "parks.py")
    assert "broken: not described" in result.stderr
    assert "n: constraint odd" in result.stdout
    assert (result.exit_code, Path("builds").read_text()) == (2, "parks")
    path = Path("descriptions/parks.yaml")
    parks = read_description(path)
    assert (parks.description, parks.key) == ("One row for each park.", ("n",))
    size = parks.columns[2]
    assert (size.description, size.unit, size.tags) == ("How big.", "m", ("pii",))
    assert {field.partition(".")[0] for field in parks.unwritten()} == {"id"}
    assert read_description("descriptions/small.yaml").columns[0].like == "parks.size"

    path.write_text(path.read_text().replace("    unit: m\n", "").replace("How big", "Mine"))
    assert "parks: unchanged" in ridescore("describe", "parks", "--build", "-m", "parks.py").stdout
