"""A dbt project on DuckDB, loaded as a component and wired in one call."""

import re
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from asset_checks import load_definitions, run_quietly, step_failures
from descriptions import read_description, rules_of
from tests.descriptions.exported import ROADS, TOWNS, meaning
from tests.projects.conftest import red

pytest.importorskip("dagster_dbt", reason="dbt needs other pins: `make test-dbt` runs this")
pytestmark = pytest.mark.filterwarnings("ignore")

FILES = {
    "pyproject.toml": '[tool.dg]\ndirectory_type = "project"\n'
    '[tool.dg.project]\nroot_module = "shop"',
    "src/shop/__init__.py": "",
    "src/shop/defs/__init__.py": "",
    "src/shop/defs/models/defs.yaml": "type: dagster_dbt.DbtProjectComponent\n"
    "attributes: {project: '{{ context.project_root }}/dbt'}",
    "src/shop/definitions.py": "from pathlib import Path\nimport dagster as dg\n"
    "from ridescore import with_descriptions\n"
    "defs = with_descriptions(dg.load_from_defs_folder(path_within_project=Path(__file__).parent),"
    " database=dg.EnvVar('WAREHOUSE_URL'), blocking=True, package='package.yaml')",
    "dbt/dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n"
    "models: {shop: {+materialized: table}}",
    "dbt/profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb,"
    " path: \"{{ env_var('SHOP') }}/shop.duckdb\"}}}",
    "dbt/models/orders.sql": "select * from read_csv('{{ env_var(\"SHOP\") }}/orders.csv')",
    "dbt/models/totals.sql": "select sum(amount) as total from {{ ref('orders') }}",
    "dbt/models/schema.yml": "models: [{name: orders, columns: [{name: amount,"
    " data_tests: [unique]}]}]",
    "descriptions/orders.yaml": "dataset: orders\ntitle: Orders\ndescription: One for each sale.\n"
    "key: id\ncolumns:\n- {name: id, type: int64, description: Its number.}\n"
    "- {name: amount, type: int64, description: Its price., unit: EUR, range: [0, 100]}",
    "package.yaml": "name: shop\npublisher: Shop\nlicence: CC0-1.0",
}


def test_a_bad_row_stops_the_next_model_and_a_failed_dbt_test_the_package(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    for name, value in {
        "SHOP": tmp_path,
        "WAREHOUSE_URL": f"duckdb:///{tmp_path}/shop.duckdb",
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DBT_VERSION_CHECK": "false",
        "DAGSTER_IS_DEV_CLI": "1",  # The component then has dbt parse the project.
    }.items():
        monkeypatch.setenv(name, str(value))
    job = load_definitions("shop.definitions").resolve_implicit_global_asset_job_def()
    package = job.get_subset(asset_selection={dg.AssetKey("data_package")})

    def run(job, rows=None):
        if rows:
            Path("orders.csv").write_text(f"id,amount\n{rows}")
        result = run_quietly(job, instance)
        print(*step_failures(result))  # pytest shows this where the test fails.
        made = {event.asset_key.path[-1] for event in result.get_asset_materialization_events()}
        return made, [name for _, name, _ in red(result)]

    with dg.DagsterInstance.ephemeral() as instance:
        assert run(job, "1,5\n2,500") == ({"orders"}, ["range"])
        assert run(job, "1,5\n2,5") == ({"orders"}, ["unique_orders_amount"])
        assert run(package) == (set(), ["fit_to_publish"])
        assert run(job, "1,5\n2,6") == ({"orders", "totals", "data_package"}, [])


def test_dbt_parses_an_export_and_its_manifest_gives_the_descriptions_back(ridescore):
    Path("descriptions").mkdir(exist_ok=True)
    Path("models").mkdir()
    for name, text in {"roads": ROADS, "towns": TOWNS}.items():
        Path(f"descriptions/{name}.yaml").write_text(text)
        Path(f"models/{name}.sql").write_text("select 1")
    exported = ridescore("export", "--to", "dbt", "--descriptions", "descriptions")
    Path("models/schema.yml").write_text(exported.stdout)
    Path("dbt_project.yml").write_text(FILES["dbt/dbt_project.yml"])
    Path("profiles.yml").write_text("shop: {target: dev, outputs: {dev: {type: duckdb}}}")
    # dbt's packages are not on the package index, so their tests are declared and left empty.
    for package, test in set(re.findall(r"(dbt_\w+)\.(\w+):", exported.stdout)):
        (macros := Path("dbt_packages", package, "macros")).mkdir(parents=True, exist_ok=True)
        macros.with_name("dbt_project.yml").write_text(f"name: {package}")
        body = f"{{% test {test}() %}}{{{{ kwargs }}}}{{% endtest %}}"
        (macros / f"{test}.sql").write_text(body)
    dbt = Path(sys.executable).with_name("dbt")
    subprocess.run([dbt, "parse", "--no-version-check", "--warn-error"], check=True)

    result = ridescore("describe", "--from", "target/manifest.json", "--descriptions", "back")
    assert "not carried over" not in result.output
    for name, lost in {"roads": {"references", "short"}, "towns": set()}.items():
        before, after = (read_description(f"{f}/{name}.yaml") for f in ("descriptions", "back"))
        assert meaning(after) == meaning(before)
        assert {rule.check for rule in set(rules_of(before)) - set(rules_of(after))} == lost
        assert all(f"{name}: not carried over: {check}" in exported.stderr for check in lost)
