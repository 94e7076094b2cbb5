"""A whole `ridescore load`, verification included, beside `to_postgis` with the same keys."""

import inspect
import json
import subprocess
import sys
import uuid
from contextlib import contextmanager
from os import environ
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from benchmarks.build import DAY, WRITE
from benchmarks.measure import RIDESCORE, against, measure, side_by_side
from tests.services import postgres_server

PEER = """
import sys, geopandas, pandas, sqlalchemy
data, url = sys.argv[1:]
with sqlalchemy.create_engine(url).begin() as database:
    for name in ("crashes", "road_segment"):  # to_postgis adds the spatial index itself
        geopandas.read_parquet(f"{data}/{name}.parquet").to_postgis(name, database)
    scores = pandas.read_parquet(f"{data}/ridescore_v1_scores.parquet")
    scores.to_sql("ridescore_v1_scores", database, index=False)
    database.exec_driver_sql('''
        ALTER TABLE crashes ADD PRIMARY KEY (crash_id);
        ALTER TABLE road_segment ADD PRIMARY KEY (segment_id);
        ALTER TABLE ridescore_v1_scores ADD PRIMARY KEY (segment_id),
            ADD FOREIGN KEY (segment_id) REFERENCES road_segment''')
"""


def built_package(folder: Path, times: int) -> Path:
    subprocess.run([sys.executable, "-c", WRITE, folder / "source", str(times), DAY], check=True)
    env = {**environ, "RIDESCORE_DATA": str(folder / "data"), "DAGSTER_HOME": ""}
    command = [RIDESCORE, "build", "--json", "--source", str(folder / "source")]
    built = subprocess.run(command, env=env, check=True, capture_output=True)
    return Path(json.loads(built.stdout)["package"])


def new_database(server: str) -> str:
    name = f"load_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    with psycopg.connect(f"{server}/{name}") as connection:
        connection.execute("CREATE EXTENSION postgis")
    return f"{server}/{name}"


def compare(server: str, package: Path, size: str) -> None:
    peer, ours = side_by_side(
        {
            f"to_postgis, {size}": lambda: measure(
                [sys.executable, "-c", PEER, package / "data", new_database(server)]
            ),
            f"ridescore load, {size}": lambda: measure(
                [RIDESCORE, "load", package, "--database", new_database(server)]
            ),
        }
    ).values()
    against(f"time, load over to_postgis, {size}", ours.seconds / peer.seconds, 1)


def main() -> None:
    with contextmanager(inspect.unwrap(postgres_server))() as server:
        for times, size in ((1, "the city"), (10, "ten cities")):
            with TemporaryDirectory() as scratch:
                compare(server, built_package(Path(scratch), times), size)


if __name__ == "__main__":
    main()
