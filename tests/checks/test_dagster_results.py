"""What Dagster is given to show of a description, and of its checks."""

from pathlib import Path

import dagster as dg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from asset_checks import DescribedAssets

SCORE = {"type": "int64", "range": [0, 5]}


def results(definitions, partition=None):
    job = definitions.resolve_implicit_global_asset_job_def()
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    run = job.execute_in_process(quiet, partition_key=partition)
    return {each.check_name: each for each in run.get_asset_check_evaluations()}


@pytest.fixture
def loaded(describe, tmp_path):
    def load(columns, **fields):
        describe("t", columns, title="Scores", description="One for each judge.", **fields)
        pq.write_table(pa.table({"a": [1, 8, 9], "b": [9, 1, 1]}), "t.parquet")
        return DescribedAssets([dg.AssetSpec("t")], tmp_path, path="{name}.parquet").definitions()

    return load


def test_a_result_names_its_data_plots_its_rows_and_lists_its_findings(loaded):
    found = results(loaded({"a": SCORE, "b": SCORE}))
    assert {each.metadata["checked"].value for each in found.values()} == {
        str(Path("t.parquet").absolute())
    }
    assert [found[name].metadata["offending rows"].value for name in ("range", "key")] == [3, 0]
    assert found["range"].description.splitlines() == [
        "- a: 2 rows with a value outside the range [0, 5]",
        "- b: 1 row with a value outside the range [0, 5]",
    ]
    lines = found["range"].metadata["findings"].value.splitlines()
    assert [line[:4] for line in lines] == ["- a:", "    ", "    ", "- b:", "    "]


def test_a_name_in_a_results_description_stays_text(loaded):
    result = results(loaded({"a": "int64", "b": "int64", "![x](y)": "int64"}))["columns"]
    assert result.description == r"\!\[x\](y) (in the description, not in the data)"


@pytest.mark.parametrize(("tolerate", "severity"), [(2, "WARN"), (1, "ERROR")])
def test_tolerated_rows_give_a_warning(loaded, tolerate, severity):
    tolerant = SCORE | {"tolerate": tolerate}
    result = results(loaded({"a": tolerant, "b": tolerant}))["range"]
    assert (result.passed, result.severity.value) == (False, severity)


def test_an_edit_is_followed_at_once_with_a_hint_to_reload(loaded, describe):
    columns = {"a": "int64", "b": "int64"}
    definitions = loaded(columns)
    assert definitions.resolve_assets_def("t").get_asset_spec().description == (
        "Scores. One for each judge."
    )
    assert not [each for each in results(definitions).values() if "reload" in each.metadata]
    describe("t", columns, rows=[4, None])
    result = results(definitions)["columns"]
    assert result.description == "t has 3 rows, and should have at least 4"
    assert "Reload definitions" in result.metadata["reload"].value


@pytest.mark.parametrize(
    ("rows", "written", "passes"),
    [
        ([3, None], "m", True),
        ([3, None], "mt", True),
        ([5, None], "mt", False),
        ([0, 3], "mt", False),
    ],
)
def test_a_partitions_run_counts_the_rows_of_all(describe, tmp_path, rows, written, passes):
    describe("t", {"a": "int64"}, rows=rows)
    for day in written:
        pq.write_table(pa.table({"a": [1, 2]}), f"{day}.parquet")
    days = dg.StaticPartitionsDefinition(["m", "t"])
    asset = dg.asset(name="t", partitions_def=days)(lambda: None)
    data = DescribedAssets([asset], tmp_path, path="{partition}.parquet")
    result = results(data.definitions(), "m")["rows"]
    assert result.passed == passes
    assert result.metadata["checked"].value.endswith("m.parquet, partition m")
