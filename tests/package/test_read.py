"""`ridescore.read` gives one verified dataset as a frame."""

import geopandas as gpd
import pyarrow.parquet as pq
import pytest

from ridescore import read
from ridescore_core import CannotRun, DataError
from tests.package.town import rehash


@pytest.mark.parametrize("kind", ["folder", "url", "bucket"])
def test_it_reads_the_newest_or_a_named_version(kind, town, served, request, tmp_path):
    if kind == "bucket":
        town.packages = request.getfixturevalue("s3").url
    town.publish()
    town.keep_rows(0, 1)
    town.publish()
    place = served(town.packages) if kind == "url" else town.packages
    streets = read(place, "streets")
    assert (type(streets), streets.crs.to_epsg(), len(streets)) == (gpd.GeoDataFrame, 4326, 2)
    assert streets["lanes"].dtype == "Int16"
    assert streets.attrs["description"]["title"] == "Streets"
    scores = read(place, "scores", "1.0.0")
    assert scores["ridescore_v1"].tolist() == [10, 90, 50]
    scores.to_parquet(tmp_path / "saved.parquet")


def test_it_fetches_only_that_dataset(town, s3):
    town.packages, fetched = s3.url, set()
    town.publish()
    s3.intercept = lambda _, key: fetched.add(key)
    read(s3.url, "scores")
    assert {key for key in fetched if key.startswith("1.0.0")} == {
        "1.0.0/datapackage.json",
        "1.0.0/data/scores.parquet",
        "1.0.0/descriptions/scores.yaml",
    }


def test_it_refuses_changed_data(town, package):
    town.set("scores", "ridescore_v1", [10.0, 900.0, 50.0])
    pq.write_table(town.data["scores"], package / "data/scores.parquet")
    with pytest.raises(DataError, match="does not match its hash"):
        read(town.packages, "scores")
    rehash(package)
    with pytest.raises(DataError, match="ridescore_v1"):
        read(town.packages, "scores")


def test_it_names_what_there_is(town, package):
    with pytest.raises(CannotRun, match="it has streets, scores"):
        read(town.packages, "roads")
    with pytest.raises(CannotRun, match=r"it has 1\.0\.0"):
        read(town.packages, "scores", "1.1.0")
    with pytest.raises(CannotRun, match=r"name the folder that has versions\.json"):
        read(package, "scores")
