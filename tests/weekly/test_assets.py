"""Another project's assets, which cannot be computed again from last week's input."""

from pathlib import Path

import dagster as dg
import pytest

from asset_checks import DescribedAssets
from drift import drift_definitions
from tests.databases.conftest import Warehouse
from tests.weekly.weeks import cleared, csv, found, prices

WITHOUT_FUEL = prices().drop(columns="fuel")


@pytest.fixture
def then(tmp_path):
    def run(frame, code_version="1", **how):
        fuel = dg.asset(name="fuel", code_version=code_version)(lambda: frame)
        data = DescribedAssets([fuel], descriptions=tmp_path, **how)
        dg.materialize([fuel], instance=instance)
        definitions = dg.Definitions.merge(data.definitions(), drift_definitions(data))
        result = definitions.resolve_job_def("weekly_drift").execute_in_process(instance=instance)
        return result.output_for_node("drift_report").as_json()

    with dg.DagsterInstance.ephemeral() as instance:
        yield run


def test_a_change_in_the_week_of_new_code_is_an_unchecked_finding(then):
    then(prices())
    assert then(prices(rows=65), "2")["findings"] == []
    report = then(WITHOUT_FUEL, "3")
    assert (cleared(report), found(report)) == ({}, [("assets/fuel", "unchecked")])
    assert report["findings"][0]["diff"]["removed"] == ["fuel"]


def test_new_code_that_changed_nothing_clears_nothing_later(then):
    then(prices())
    then(prices(), "2")
    report = then(WITHOUT_FUEL, "2")
    assert (cleared(report), found(report)) == ({}, [("assets/fuel", "removal")])


def test_a_file_is_read_with_its_descriptions_format(then):
    Path("fuel.yaml").write_text(
        "dataset: fuel\nformat: {footer_rows: 1}\ncolumns: [{name: price, type: float64}]"
    )
    for frame in (prices(), prices().assign(price=None)):
        Path("fuel.csv").write_text(csv(frame) + "average,all,2.5,9\n")
        report = then(None, path="{name}.csv")
    assert "60 of 60 rows held a value, now 0" in report["findings"][0]["reason"]


def test_two_jobs_in_one_project_each_report_and_resolve_their_own_findings():
    def run(job, **options):
        result = definitions.resolve_job_def(job).execute_in_process(**options)
        node = "city__drift_report" if job.startswith("city") else "drift_report"
        return result.output_for_node(node).as_json()

    for name in "ab":
        Path(f"{name}.yaml").write_text(f"resources: [{{id: {name}, path: {name}.csv}}]")
    definitions = dg.Definitions.merge(
        drift_definitions(watch="a.yaml"), drift_definitions(watch="b.yaml", name="city", shards=2)
    )
    dg.Definitions.validate_loadable(definitions)
    for a, b in ((prices(), prices()), (WITHOUT_FUEL, prices().assign(brand="x"))):
        Path("a.csv").write_text(csv(a))
        Path("b.csv").write_text(csv(b))
        reports = [run("weekly_drift"), run("city_weekly_drift")]
    assert list(map(found, reports)) == [[("a", "removal")], [("b", "additive")]]
    assert [report["notices"] for report in reports] == [[], []]
    config = {"config": {"resolve": {"resource": "*", "outcome": "noise"}}}
    resolved = run("city_resolve_findings", run_config={"ops": {"city__drift_report": config}})
    assert (found(resolved), found(run("weekly_drift"))) == ([], [("a", "removal")])


def test_the_table_of_a_partitioned_asset_is_watched_whole(tmp_path):
    warehouse = Warehouse(f"duckdb:///{tmp_path}/wh.duckdb")
    warehouse.execute("CREATE TABLE fuel AS SELECT range AS n, 'x' AS brand FROM range(50)")
    fuel = dg.AssetSpec("fuel", partitions_def=dg.StaticPartitionsDefinition(["a", "b"]))
    data = DescribedAssets([fuel], descriptions=tmp_path, database=warehouse.url)
    definitions = dg.Definitions.merge(data.definitions(), drift_definitions(data))
    with dg.DagsterInstance.ephemeral() as instance:
        for change in ("SELECT 1", "ALTER TABLE fuel DROP brand"):
            warehouse.execute(change)
            run = definitions.resolve_job_def("weekly_drift").execute_in_process(instance=instance)
    assert found(run.output_for_node("drift_report").as_json()) == [("assets/fuel", "removal")]
