"""A whole `ridescore build` of a city-sized snapshot, beside only reading its roadway file."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side

WRITE = """
import datetime, pathlib, sys
from ridescore_assets.sources.sample import write_sample
times, day = int(sys.argv[2]), datetime.date.fromisoformat(sys.argv[3])
write_sample(pathlib.Path(sys.argv[1]), day, 13_833 * times, 2_200 * times)
"""
DAY, WEEK_BEFORE = "2026-08-05", "2026-07-29"
READ = "import geopandas, sys; geopandas.read_file(sys.argv[1])"


def build_in(data: Path, source: Path) -> Cost:
    env = {"RIDESCORE_DATA": str(data), "DAGSTER_HOME": "", "RIDESCORE_PREVIOUS": ""}
    return measure([RIDESCORE, "build", "--source", source], env)


def build(source: Path, after: Path | None = None) -> Cost:
    """Time a build in an empty data folder, or in a copy of one with the last week's package."""
    with TemporaryDirectory() as data:
        if after:
            shutil.copytree(after, data, dirs_exist_ok=True)
        cost = build_in(Path(data), source)
        assert Path(data, "sample/packages", "1.1.0" if after else "1.0.0").is_dir()
        return cost


def main() -> None:
    with TemporaryDirectory() as scratch:
        city, earlier, tenfold, built = (Path(scratch, name) for name in "abcd")
        for each in ((city, "1", DAY), (earlier, "1", WEEK_BEFORE), (tenfold, "10", DAY)):
            subprocess.run([sys.executable, "-c", WRITE, *each], check=True)
        build_in(built, earlier)
        [roads] = city.glob("*/roadway_block.geojson")
        print(f"roadway file: {roads.stat().st_size / 1e6:.0f} MB")
        peer, ours, next_one = side_by_side(
            {
                "geopandas.read_file": lambda: measure([sys.executable, "-c", READ, roads]),
                "ridescore build": lambda: build(city),
                "ridescore build, with a previous package": lambda: build(city, after=built),
            }
        ).values()
        once = side_by_side({"ridescore build, ten times the size": lambda: build(tenfold)}, 1)
    [large] = once.values()
    against("time, build over read_file", ours.seconds / peer.seconds, 2.5)
    against("time, the same with a previous package", next_one.seconds / peer.seconds, 2.5)
    against("memory, GB", max(ours.megabytes, next_one.megabytes) / 1024, 1)
    against("time, ten times the size", large.seconds / ours.seconds, 10)


if __name__ == "__main__":
    main()
