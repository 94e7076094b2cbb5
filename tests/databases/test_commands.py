"""`check` and `describe` on a database, and Dagster's checks of the same tables."""

import json
import shlex
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.remote_representation.external_data import RepositorySnap

from asset_checks import DescribedAssets
from asset_checks.code_location import load_definitions
from ridescore import package_definitions, read
from tests.checkout import ROOT, replace_in
from tests.projects.conftest import hints, red
from tests.services import free_port

SITES = """{dataset: sites, title: Sites, description: One row per site., key: [site],
  columns: [{name: site, type: int32, nullable: false, description: Its number.}]}"""
TREES = """{dataset: trees, title: Trees, description: One row per tree., key: [tree], rows: [2, 2],
  references: [{columns: [site], dataset: sites}],
  columns: [{name: tree, type: int32, nullable: false, description: Its number.},
            {name: site, type: int32, description: Where it stands.}]}"""
PROJECT = """
import dagster as dg
from asset_checks import DescribedAssets

@dg.asset(metadata={"dagster/table_name": "mart.trees"})
def trees() -> None: ...

@dg.asset(key_prefix="mart")
def sites(): ...

defs = DescribedAssets([trees, sites], database=dg.EnvVar("WAREHOUSE_URL")).definitions()
"""


@pytest.fixture
def town(warehouse, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RIDESCORE_DESCRIPTIONS", raising=False)
    Path("descriptions").mkdir()
    Path("descriptions/sites.yaml").write_text(SITES)
    Path("descriptions/trees.yaml").write_text(TREES)
    warehouse.execute("""CREATE SCHEMA mart; CREATE TABLE sites AS SELECT 9 AS site;
        CREATE TABLE mart.sites AS SELECT 1 AS site;
        CREATE TABLE mart.trees AS SELECT * FROM (VALUES (1, 1), (2, 1)) v (tree, site)""")
    return warehouse


def run(definitions, **options):
    with dg.DagsterInstance.ephemeral(tempdir=".") as instance:
        job = definitions.resolve_implicit_global_asset_job_def()
        return job.execute_in_process(instance=instance, **options)


def test_a_table_is_checked_against_the_tables_of_its_schema(town, ridescore):
    assert ridescore("check", "trees", "--database", town.url).exit_code == 0
    town.execute("UPDATE mart.trees SET site = 9 WHERE tree = 2")
    result = ridescore("check", "trees", "--database", town.url, "--table", "mart.trees", "--json")
    assert result.exit_code == 1
    assert [each["check"] for each in json.loads(result.stdout)["findings"]] == ["references"]


def test_a_hint_leads_describe_to_the_same_table(town, ridescore):
    town.execute("CREATE TABLE mart.other AS SELECT *, 1.5::float8 AS height FROM mart.trees")
    result = ridescore("check", "trees", "--database", town.url, "--table", "mart.other")
    assert ridescore(*shlex.split(hints(result.output)[0])[1:]).exit_code == 0
    assert "height" in Path("descriptions/trees.yaml").read_text()


def test_dagster_and_the_command_give_one_verdict(town, ridescore, monkeypatch):
    Path("town_assets.py").write_text(PROJECT)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("WAREHOUSE_URL", town.url)
    definitions = load_definitions("town_assets")
    for failed in ([], ["references"]):
        assert [check for _, check, _ in red(run(definitions))] == failed
        for options in ([], ["--database", town.url]):
            result = ridescore("check", "trees", "-m", "town_assets", "--json", *options)
            assert [each["check"] for each in json.loads(result.stdout)["findings"]] == failed
        town.execute("UPDATE mart.trees SET site = 9")
    del sys.modules["town_assets"]


def test_the_table_of_a_partitioned_asset_is_checked_once_and_whole(town):
    @dg.asset(partitions_def=dg.StaticPartitionsDefinition(["a", "b"]))
    def trees() -> None: ...

    data = DescribedAssets([trees, dg.AssetSpec(["mart", "sites"])], database=town.url)
    assert red(run(data.definitions(), partition_key="a")) == {}


def test_a_package_holds_the_rows_of_its_tables(town):
    town.execute("ALTER TABLE mart.sites ADD share numeric; UPDATE mart.sites SET share = 0.125")
    share = "{name: share, type: decimal, description: Its share.}, "
    Path("descriptions/sites.yaml").write_text(SITES.replace("columns: [", f"columns: [{share}"))
    shutil.copy(ROOT / "examples/street_trees/package.yaml", ".")
    replace_in(Path("package.yaml"), "inspections", "trees")
    assets = [dg.AssetSpec(["mart", name]) for name in ("trees", "sites")]
    data = DescribedAssets(assets, database=town.url)
    run(dg.Definitions.merge(data.definitions(), package_definitions(data, into="packages")))
    assert read("packages", "sites").to_dict("records") == [{"share": Decimal("0.125"), "site": 1}]


@pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)
@pytest.mark.parametrize("is_up", [True, False])
def test_the_password_is_never_shown(town, is_up, ridescore, capfd):
    url = town.url if is_up else f"postgresql://postgres@127.0.0.1:{free_port()}/x"
    url = url.replace("postgres@", "postgres:hunter2@")
    town.execute("ALTER TABLE mart.trees ADD extra int")
    assets = [dg.AssetSpec("trees"), dg.AssetSpec(["mart", "sites"])]
    result = run(definitions := DescribedAssets(assets, database=url).definitions())
    snapshot = RepositorySnap.from_def(definitions.get_repository_def())
    assert "hunter2" not in dg.serialize_value(snapshot)
    shown = [
        result.all_events,
        ridescore("check", "trees", "--database", url).output,
    ]
    assert all("127.0.0.1" in str(each) for each in shown)
    assert "hunter2" not in f"{shown}{capfd.readouterr()}"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--table t", "--table needs --database"),
        ("--database duckdb:///x --data x", "--database excludes"),
        ("--database wh.duckdb", "not a database URL"),
        ("--database duckdb://", "names no DuckDB file"),
    ],
)
@pytest.mark.parametrize("warehouse", ["duck"], indirect=True)
def test_options_that_cannot_work_are_refused(words, error, town, ridescore):
    result = ridescore("check", "trees", *words.split())
    assert (result.exit_code, error in result.output) == (2, True)
