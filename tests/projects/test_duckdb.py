"""Assets that a database's IO manager stores."""

import pytest

from tests.projects.conftest import MONTHS, rows

pytest.importorskip("dagster_duckdb_pandas", reason="it needs pandas 2: `make lowest` runs this")

RESOURCES = 'dg.Definitions(resources={"io_manager": DuckDBPandasIOManager(database="store.db")}),'


@pytest.fixture
def parks(parks):
    imports = "from dagster_duckdb_pandas import DuckDBPandasIOManager\nfrom assets"
    parks.edit("definitions.py", "from assets", imports)
    parks.edit("definitions.py", "    data.definitions(),", f"    data.definitions(), {RESOURCES}")
    parks.edit("assets.py", "=months", '=months, metadata={"partition_expr": "month"}')
    parks.edit("assets.py", '}.csv")', '}.csv").assign(month=context.partition_key)')
    month = "  - {name: month, type: string, description: When the tree was seen.}\n"
    parks.edit("descriptions/inspections.yaml", "  - name: species", f"{month}  - name: species")
    return parks


def test_tables_are_checked_by_partition_and_published_whole(parks):
    assert parks.build() == {}
    assert rows(parks.publish()) == {"sites": 6, "inspections": 24}
    assert "agree" in parks.run("ridescore check inspections -m definitions")
    parks.edit("survey/inspections-2026-01.csv", "101,", "101,X")
    assert list(parks.build()) == [("inspections", "references", "2026-01")]


def test_a_partition_that_was_never_written_withholds_the_package(parks):
    parks.run("dagster asset materialize -m definitions --select sites")
    parks.launch("inspections", MONTHS[0])
    assert "no data for the partition 2026-02: it has not been materialized" in parks.publish()
