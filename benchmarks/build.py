"""A whole `ridescore build` of a city-sized snapshot, beside only reading its roadway file."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side

WRITE = """
import datetime, pathlib, sys
from ridescore_assets.sources.sample import write_sample
times = int(sys.argv[2])
write_sample(pathlib.Path(sys.argv[1]), datetime.date(2026, 8, 5), 13_833 * times, 2_200 * times)
"""
READ = "import geopandas, sys; geopandas.read_file(sys.argv[1])"


def build(source: Path) -> Cost:
    with TemporaryDirectory() as data:
        env = {"RIDESCORE_DATA": data, "DAGSTER_HOME": ""}
        return measure([RIDESCORE, "build", "--source", source], env)


def main() -> None:
    with TemporaryDirectory() as scratch:
        city, tenfold = Path(scratch, "city"), Path(scratch, "tenfold")
        for folder, times in ((city, "1"), (tenfold, "10")):
            subprocess.run([sys.executable, "-c", WRITE, folder, times], check=True)
        [roads] = city.glob("*/roadway_block.geojson")
        print(f"roadway file: {roads.stat().st_size / 1e6:.0f} MB")
        peer, ours, large = side_by_side(
            {
                "geopandas.read_file": lambda: measure([sys.executable, "-c", READ, roads]),
                "ridescore build": lambda: build(city),
                "ridescore build, ten times the size": lambda: build(tenfold),
            }
        ).values()
    against("time, build over read_file", ours.seconds / peer.seconds, 2.5)
    against("memory, GB", ours.megabytes / 1024, 1)
    against("time, ten times the size", large.seconds / ours.seconds, 10)


if __name__ == "__main__":
    main()
