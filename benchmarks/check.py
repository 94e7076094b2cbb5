"""`ridescore check` on files and in databases, beside one hand-written query with the same rules.

python -m benchmarks.check [files] [tenfold] [duckdb] [postgres]
"""

import inspect
import json
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import roads
from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side
from tests.services import postgres_server

TENFOLD = 10 * roads.ROWS


def bare_python(folder: Path) -> Path:
    """Return the Python of a new environment that holds only DuckDB, which starts faster there."""
    subprocess.run([sys.executable, "-m", "venv", folder / "bare"], check=True)
    python = folder / "bare/bin/python"
    subprocess.run(
        [python, "-m", "pip", "-q", "install", f"duckdb=={version('duckdb')}"], check=True
    )
    return python


def check(folder: Path, data: Path | str, status: int = 0) -> Cost:
    description = roads.description(shapes=str(data).endswith(".parquet"))
    (folder / "roads.yaml").write_text(json.dumps(description))
    settings = dict.fromkeys(("RIDESCORE_DESCRIPTIONS", "RIDESCORE_DATA"), str(folder))
    data = f"duckdb:///{data}" if str(data).endswith(".duckdb") else data
    option = "--data" if isinstance(data, Path) else "--database"
    return measure([RIDESCORE, "check", "roads", option, data], settings, status)


def compare(
    python: Path, data: Path | str, aim: float, *peers: str, **others: partial[Cost]
) -> dict[str, Cost]:
    """Print each contender's cost, and our time against that of the first peer."""
    print(f"\n{Path(data).name}")
    runs = {
        peer: partial(
            measure, roads.peer_command(data, peer, python if peer == "duckdb" else sys.executable)
        )
        for peer in peers
    }
    costs = side_by_side(runs | {"ridescore": partial(check, python.parents[2], data)} | others)
    against("time / the query's", costs["ridescore"].seconds / costs[peers[0]].seconds, aim)
    return costs


def main(parts: list[str]) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = partial(compare, bare_python(folder))
        if "files" in parts:
            broken = roads.prepare(folder / "failing.parquet", failing=True)
            file, peers = roads.prepare(folder / "roads.parquet"), ("duckdb", "dataframely")
            costs = run(file, 2, *peers, "pandas", failing=partial(check, folder, broken, 1))
            ours, pandas = costs["ridescore"], costs["pandas"]
            against("time / pandas'", ours.seconds / pandas.seconds, 0.5)
            against("memory / pandas'", ours.megabytes / pandas.megabytes, 0.45)
            against("time, every row failing / none", costs["failing"].seconds / ours.seconds, 2)
            run(roads.prepare(folder / "roads.csv"), 2, *peers)
        if "tenfold" in parts:
            run(roads.prepare(folder / "tenfold.parquet", TENFOLD), 1.25, "duckdb")
        if "duckdb" in parts:
            run(roads.prepare(folder / "tenfold.duckdb", TENFOLD), 1.5, "duckdb")
        if "postgres" in parts:
            with contextmanager(inspect.unwrap(postgres_server))() as server:
                costs = run(roads.prepare(f"{server}/postgres", TENFOLD), 1.5, "postgres")
            against("our process's MB", costs["ridescore"].megabytes, 300)


if __name__ == "__main__":
    main(sys.argv[1:] or ["files", "tenfold", "duckdb", "postgres"])
