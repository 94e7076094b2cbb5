"""`ridescore check` beside one DuckDB query, dataframely, and geopandas with pandera."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import roads
from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side


def check(path: Path, status: int = 0) -> Cost:
    description = roads.description(shapes=path.suffix == ".parquet")
    path.with_name("roads.yaml").write_text(json.dumps(description))
    settings = dict.fromkeys(("RIDESCORE_DESCRIPTIONS", "RIDESCORE_DATA"), str(path.parent))
    return measure([RIDESCORE, "check", "roads", "--data", path], settings, status)


def compare(path: Path, *peers: str, **others: partial[Cost]) -> dict[str, Cost]:
    print(f"\n{path.name}, {path.stat().st_size / 1e6:.0f} MB")
    runs = {peer: partial(measure, roads.peer_command(path, peer)) for peer in peers}
    return side_by_side(runs | {"ridescore": partial(check, path)} | others)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        failing = partial(check, roads.prepare(folder / "failing.parquet", failing=True), 1)
        peers = "duckdb", "dataframely"
        parquet = compare(
            roads.prepare(folder / "roads.parquet"), *peers, "pandas", failing=failing
        )
        csv = compare(roads.prepare(folder / "roads.csv"), *peers)
        tenfold = compare(roads.prepare(folder / "tenfold.parquet", 10 * roads.ROWS), "duckdb")

    def ratio_to_duckdb(costs: dict[str, Cost]) -> float:
        return costs["ridescore"].seconds / costs["duckdb"].seconds

    ours = parquet["ridescore"]
    print()
    against("time / DuckDB's, Parquet", ratio_to_duckdb(parquet), 2)
    against("time / DuckDB's, ten times the rows", ratio_to_duckdb(tenfold), 1.25)
    against("time / DuckDB's, CSV", ratio_to_duckdb(csv), 2.5)
    against("time / pandas'", ours.seconds / parquet["pandas"].seconds, 0.5)
    against("memory / pandas'", ours.megabytes / parquet["pandas"].megabytes, 0.45)
    against("time, every row failing / none", parquet["failing"].seconds / ours.seconds, 2)
    extra_bytes = (tenfold["ridescore"].megabytes - ours.megabytes) * 2**20 / (9 * roads.ROWS)
    against("bytes more per further row (key: 32)", extra_bytes, 32)


if __name__ == "__main__":
    main()
