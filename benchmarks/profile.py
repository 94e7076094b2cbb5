"""Profiling 1.4 million rows of 17 columns, beside the pandas check of the same file."""

import sys
import tempfile
from pathlib import Path

from benchmarks import roads
from benchmarks.measure import against, measure, side_by_side


def profile(path: Path, key: list[str]) -> str:
    from drift.profiling import take_snapshot
    from drift.snapshot import Provenance
    from table_io.readers.opening import read_file

    return take_snapshot(read_file(path).table, key, Provenance()).to_json()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = roads.prepare(Path(folder, "roads.parquet"))
        ours = [sys.executable, "-m", "benchmarks.profile", path]
        peer, *profiles = side_by_side(
            {
                "geopandas and pandera.pandas": lambda: measure(roads.peer_command(path)),
                "profile, key declared": lambda: measure([*ours, "segment_id"]),
                "profile, key inferred": lambda: measure(ours),
            }
        ).values()
        against(
            "profile / pandas check, time", max(p.seconds for p in profiles) / peer.seconds, 1.5
        )
        against("snapshot of 17 columns, KB", len(profile(path, [])) / 1000, 85)


if __name__ == "__main__":
    if sys.argv[1:]:
        profile(Path(sys.argv[1]), sys.argv[2:])
    else:
        main()
