"""The manual's walkthrough of a dg project with dbt, run from the installed wheel."""

import shutil
import subprocess
import sys

import duckdb
import pytest
import yaml

from descriptions import read_description
from ridescore import read
from tests.checkout import ROOT
from tests.walkthrough import Reader

pytest.importorskip("dagster_dbt", reason="dbt needs other pins: `make test-dbt` runs this")


def test_it_is_seeded_from_dbt_stops_at_a_bad_row_and_publishes(tmp_path):
    shop = shutil.copytree(ROOT / "examples", tmp_path / "examples") / "shop"
    reader = Reader(tmp_path)
    reader.environment |= {"PYTHONPATH": str(shop / "src"), "DAGSTER_DISABLE_TELEMETRY": "1"}
    where = [sys.executable, "-c", "import ridescore; print(ridescore.__file__)"]
    assert b"site-packages" in subprocess.check_output(where, cwd=shop, env=reader.environment)

    def after_the_bad_row():
        with duckdb.connect(shop / "shop.duckdb", read_only=True) as database:
            assert database.sql("select max(amount) from orders").fetchall() == [(4500,)]
            assert database.sql("select max(total) from revenue").fetchall() == [(45,)]
        assert not (shop / "packages/1.0.0").exists()

    reader.follow("own-project.md", {"Publish": after_the_bad_row})

    described = {path.stem: read_description(path) for path in shop.glob("descriptions/*.yaml")}
    for model in yaml.safe_load((shop / "dbt/models/schema.yml").read_text())["models"]:
        description = described[model["name"]]
        assert description.description == model["description"]
        prose = {(column.name, column.description) for column in description.columns}
        assert prose >= {(column["name"], column["description"]) for column in model["columns"]}
    orders = described["orders"]
    assert orders.key == ("order_id",)
    assert [(r.columns, r.dataset) for r in orders.references] == [(("customer_id",), "customers")]
    assert orders.columns[2].permitted == ("placed", "paid", "returned")
    assert described["revenue"].columns[0].like == "customers.customer_id"
    assert sorted(read(shop / "packages", "revenue")["total"]) == [36.5, 45]
