"""How long an author waits for `describe --validate`, and for seeding from a large file."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side
from benchmarks.roads import prepare


def main(scratch: Path) -> None:
    file = prepare(scratch / "roads.parquet")
    decode = f"import pyarrow.parquet as pq; pq.ParquetFile({str(file)!r}).read()"

    def seed() -> Cost:
        (scratch / "roads.yaml").unlink(missing_ok=True)
        command = [RIDESCORE, "describe", "roads", "--data", file]
        return measure(command, {"RIDESCORE_DESCRIPTIONS": str(scratch)})

    validating, seeding, decoding = side_by_side(
        {
            "describe --validate": lambda: measure([RIDESCORE, "describe", "--validate"]),
            "describe --data, 1.4 million rows": seed,
            "only decoding that file": lambda: measure([sys.executable, "-c", decode]),
        }
    ).values()
    against("validate, seconds", validating.seconds, 0.5)
    print(f"seeding / decoding: {seeding.seconds / decoding.seconds:.2f} of the time,", end=" ")
    print(f"{seeding.megabytes / decoding.megabytes:.2f} of the memory")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
