"""Measure the memory that streamed tables take: `python benchmarks/streams.py [ROWS]`."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from measure import RIDESCORE, measure, side_by_side

CREATE = """import duckdb
duckdb.connect("wh.duckdb").execute('''CREATE TABLE trips AS SELECT range AS trip,
  md5(range::text) AS ticket, 'stop ' || range % 500 AS stop, (range % 977) / 10 AS km,
  timestamp '2024-01-01' + to_seconds(range) AS started, range % 2 = 0 AS is_member
  FROM range({rows})''')"""
PROJECT = """import dagster as dg, duckdb
from asset_checks import DescribedAssets
wh = duckdb.connect("wh.duckdb", read_only=True)
{name} = DescribedAssets([dg.AssetSpec("trips")], load=lambda name: wh.table(name){then})
defs = {name}.definitions()"""


def main(rows: int = 10_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measure([sys.executable, "-c", CREATE.format(rows=rows)])
        for name, then in {"streamed": "", "whole": ".arrow().read_all()"}.items():
            Path(f"{name}.py").write_text(PROJECT.format(name=name, then=then))
        commands = {
            "describe a DuckDB table": "describe trips --database duckdb:///wh.duckdb",
            "check, where load returns a relation": "check trips -m streamed",
            "check, where load returns all its rows": "check trips -m whole",
        }
        runs = {n: lambda c=c: measure([RIDESCORE, *c.split()]) for n, c in commands.items()}
        side_by_side(runs, rounds=1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
