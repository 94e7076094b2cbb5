"""A package's Parquet file says what it is, wherever it is copied to."""

import json
from dataclasses import replace

import duckdb
import geopandas as gpd
import pyarrow.parquet as pq

from data_package.publisher import publish
from data_package.verifier import verify


def test_it_names_its_package_and_explains_its_columns(town):
    town.publish()
    town.entry("streets", "width")["unit"] = "µm"
    path = town.publish().path / "data/streets.parquet"
    about = {b"description": b"The width of the row.", b"unit": "µm".encode()}
    assert pq.read_schema(path).field("width").metadata == about
    query = "SELECT decode(key), decode(value) FROM parquet_kv_metadata(?)"
    stated = dict(duckdb.execute(query, [str(path)]).fetchall())
    assert (stated["ridescore:package"], stated["ridescore:version"]) == ("town", "1.0.1")
    assert json.loads(stated["ridescore:columns"])["width"]["unit"] == "µm"
    assert gpd.read_parquet(path).crs.to_epsg() == 4326


def test_the_staged_file_is_not_written_again_nor_shared_by_two_packages(town, tmp_path):
    checked = town.checked()
    first = publish(checked).path
    assert (first / "data/streets.parquet").samefile(checked.datasets["streets"].table.parquet)
    manifest = checked.plan.manifest.edited(name="city")
    plan = replace(checked.plan, manifest=manifest, into=tmp_path / "other")
    second = publish(replace(checked, plan=plan)).path
    for package, name in ((first, b"town"), (second, b"city")):
        verify(package)
        metadata = pq.read_schema(package / "data/streets.parquet").metadata
        assert metadata[b"ridescore:package"] == name
