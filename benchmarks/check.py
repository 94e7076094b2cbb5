"""`ridescore check` beside geopandas with pandera, and beside only decoding the file."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import roads
from benchmarks.measure import RIDESCORE, against, measure, side_by_side

DECODE = """
import sys, pyarrow.parquet
for batch in pyarrow.parquet.ParquetFile(sys.argv[1]).iter_batches(): pass
"""


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "roads.yaml").write_text(json.dumps(roads.description()))
        settings = {"RIDESCORE_DESCRIPTIONS": scratch, "RIDESCORE_DATA": scratch}
        sound = roads.prepare(folder / "sound.parquet")
        failing = roads.prepare(folder / "failing.parquet", failing=True)
        tenfold = roads.prepare(folder / "tenfold.parquet", 10 * roads.ROWS)
        print(f"{roads.ROWS:,} rows, {sound.stat().st_size / 1e6:.0f} MB")

        def check(path: Path, status: int = 0):
            return measure([RIDESCORE, "check", "roads", "--data", path], settings, status)

        peer, decoding, ours, all_failing, larger = side_by_side(
            {
                "geopandas.read_parquet + pandera.pandas": lambda: measure(
                    roads.peer_command(sound)
                ),
                "pyarrow, decoding only": lambda: measure([sys.executable, "-c", DECODE, sound]),
                "ridescore check": lambda: check(sound),
                "ridescore check, every row failing": lambda: check(failing, status=1),
                "ridescore check, ten times the rows": lambda: check(tenfold),
            }
        ).values()

    against("time / the peer's", ours.seconds / peer.seconds, 0.5)
    against("time / the peer's, further aim", ours.seconds / peer.seconds, 0.33)
    against("memory / the peer's", ours.megabytes / peer.megabytes, 0.45)
    against("memory / the peer's, further aim", ours.megabytes / peer.megabytes, 0.33)
    against("time, every row failing / none", all_failing.seconds / ours.seconds, 2)
    against("time, ten times the rows", larger.seconds / ours.seconds, 10)
    extra_bytes = (larger.megabytes - ours.megabytes) * 2**20 / (9 * roads.ROWS)
    against("bytes more per further row (key: 32)", extra_bytes, 32)
    print(f"{'time / decoding only':44} {ours.seconds / decoding.seconds:7.2f}")


if __name__ == "__main__":
    main()
