"""A project whose assets are tables in a database."""

from pathlib import Path

import dagster as dg
import pytest

from asset_checks import check_table
from descriptions.model import Description
from ridescore import with_descriptions
from table_io import open_database

COLUMNS = [{"name": "d", "type": "date"}, {"name": "t", "type": "timestamp"}]
INFINITE = """CREATE TABLE t (d date, t timestamptz); INSERT INTO t VALUES
    ('2020-01-01', '2020-01-01'), ('infinity', 'infinity'), ('-infinity', '-infinity'), (NULL, NULL)
"""


@pytest.fixture
def defs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("descriptions").mkdir()
    Path("descriptions/t.yaml").write_text(f"dataset: t\ncolumns: {COLUMNS}")
    Path("package.yaml").write_text("name: p\npublisher: P\nlicence: CC0-1.0")
    return dg.Definitions([dg.asset(name="t")(lambda: None)], jobs=[dg.define_asset_job("all")])


def test_infinity_is_beyond_every_date_in_the_database_and_out_of_it(warehouse):
    warehouse.execute(INFINITE)
    columns = [each | {"range": ["0001-01-01", "9999-12-31"]} for each in COLUMNS]
    table = open_database(warehouse.url).table("t")
    for each in (table, table.copied()):
        found = check_table(Description(dataset="t", columns=columns), each, None)
        shown = [{example["value"] for example in violation.examples} for violation in found]
        assert shown == [{"after 9999", "before the year 1"}] * 2


def test_infinity_passes_the_checks_and_is_not_published(warehouse, defs):
    warehouse.execute(INFINITE)
    defs = with_descriptions(defs, database=warehouse.url, package="package.yaml")
    result = defs.resolve_job_def("all").execute_in_process(raise_on_error=False)
    assert result.is_node_success("t_checks")
    failure = result.failure_data_for_node("data_package").user_failure_data
    assert "t.d holds infinity" in failure.description


@pytest.mark.parametrize(
    ("url", "asked", "expected"),
    [("duckdb:///w.db", None, 1), ("duckdb:///w.db", 3, 3), ("sqlite:///w.db", None, None)],
)
def test_steps_take_turns_at_a_duckdb_file(defs, monkeypatch, url, asked, expected):
    monkeypatch.setenv("WAREHOUSE", url)
    job = with_descriptions(defs, database=dg.EnvVar("WAREHOUSE")).resolve_job_def("all")
    config = asked and {"execution": {"config": {"multiprocess": {"max_concurrent": asked}}}}
    [execution] = dg.validate_run_config(job, config)["execution"].values()
    assert execution["multiprocess"].get("max_concurrent") == expected
