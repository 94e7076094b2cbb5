"""The second version of a large table, beside DuckDB's sort, write and keyed diff of it.

python -m benchmarks.publish [ROWS]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.measure import RIDESCORE, against, measure, side_by_side

ROWS = 10_000_000
COLUMNS = {
    "id": ("int64", "n * 7919 % 1000000007"),
    "name": ("string", "'name ' || hash(n, 1) % 1000000"),
    "region": ("string", "'region ' || hash(n, 2) % 40"),
    "status": ("string", "['open', 'closed', 'pending'][1 + (hash(n, 3) % 3)::INT]"),
    "note": ("string", "CASE WHEN hash(n, 4) % 5 = 0 THEN 'note ' || hash(n, 5) % 500 END"),
    "day": ("date", "DATE '2020-01-01' + (hash(n, 6) % 2000)::INT"),
    "seen": ("timestamp", "TIMESTAMP '2020-01-01' + to_seconds((hash(n, 7) % 170000000)::INT)"),
    "paid": ("bool", "hash(n, 8) % 4 = 0"),
    "visits": ("int32", "(hash(n, 9) % 50)::INT"),
    "floors": ("int16", "(hash(n, 10) % 12)::SMALLINT"),
    "account": ("int64", "(hash(n, 11) % 5000000)::BIGINT"),
    "amount": ("float64", "hash(n, 12) % 100000 / 100 + (version = 2 AND n % 100 = 1)::INT"),
    "rate": ("float64", "hash(n, 13) % 1000 / 1000"),
    "x": ("float64", "hash(n, 14) % 1000000 / 1e6"),
    "y": ("float64", "hash(n, 15) % 1000000 / 1e6"),
    "score": ("float32", "(hash(n, 16) % 100)::FLOAT"),
}
"""Each column's type and SQL. The second version adds, removes and changes about 1% of the rows."""

SQL = """
import sys, duckdb
database = duckdb.connect(config={"temp_directory": sys.argv[1]})
database.execute("SET enable_progress_bar = false").execute(sys.argv[2])
"""
PEER = """
    COPY (FROM '{new}' ORDER BY id) TO '{out}/sorted.parquet';
    COPY (FROM '{old}' a FULL JOIN '{new}' b USING (id) WHERE {differs}) TO '{out}/diff.parquet'"""


def duckdb_command(folder: Path, query: str) -> list[str]:
    return [sys.executable, "-c", SQL, str(folder / "spill"), query]


def prepare(folder: Path, rows: int) -> None:
    """Write both versions of the table, with their description and manifest."""
    selected = ", ".join(f"{sql} AS {name}" for name, (_, sql) in COLUMNS.items())
    for version, count in ((1, rows), (2, rows + rows // 100)):
        (folder / str(version)).mkdir()
        numbers = f"SELECT range AS n, {version} AS version FROM range({count})"
        query = f"""COPY (SELECT {selected} FROM ({numbers})
            WHERE version = 1 OR n % 100 <> 0) TO '{folder}/{version}/events.parquet'"""
        subprocess.run(duckdb_command(folder, query), check=True)
    columns = [{"name": n, "type": kind, "description": n} for n, (kind, _) in COLUMNS.items()]
    about = {"dataset": "events", "title": "Events", "description": "One row for each event."}
    (folder / "events.yaml").write_text(yaml.dump({**about, "key": ["id"], "columns": columns}))
    manifest = {"name": "events", "publisher": "The benchmark", "licence": "CC0-1.0"}
    (folder / "package.yaml").write_text(yaml.dump(manifest))


def publish_command(folder: Path, version: int) -> list[str | Path]:
    data, into = folder / str(version), folder / "packages"
    return [RIDESCORE, "publish", folder / "package.yaml", "--data", data, "--into", into]


def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        prepare(folder := Path(scratch), rows)
        old, new = (folder / version / "events.parquet" for version in "12")
        differs = " OR ".join(f"a.{name} IS DISTINCT FROM b.{name}" for name in COLUMNS)
        peer_query = PEER.format(old=old, new=new, out=folder, differs=differs)
        peer, _, ours, _ = side_by_side(
            {
                "DuckDB: sort, write and diff": lambda: measure(duckdb_command(folder, peer_query)),
                "first version": lambda: measure(publish_command(folder, 1)),
                "second version": lambda: measure(publish_command(folder, 2)),
                "verify": lambda: measure([RIDESCORE, "verify", folder / "packages" / "1.1.0"]),
            },
            rounds=1,
        ).values()
        against("time, second version over DuckDB", ours.seconds / peer.seconds, 4)
        against("CPU time, second version over DuckDB", ours.cpu_seconds / peer.cpu_seconds, 4)
        against("peak memory of the second version, GB", ours.megabytes / 1024, 2)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ROWS)
