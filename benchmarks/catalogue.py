"""The weekly job over a stand-in CKAN site that answers each request after 50 ms."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import RIDESCORE, Cost, against, measure
from benchmarks.watch import step
from tests.watch.portal_server import Portal

LATENCY = 0.05
TEMPLATES = 100
"""How many tables are generated. Each served table is one of them plus a row of its own."""


class Tables(dict[str, object]):
    """The portal's files, made on request, since a child's peak memory counts its parent's."""

    def __init__(self, templates: list[bytes]) -> None:
        self.templates = templates

    def __getitem__(self, path: str) -> tuple[dict[str, str], bytes]:
        n = int(Path(path).stem)
        template = self.templates[n % TEMPLATES]
        return {"ETag": f'"{n}"'}, template + f"own-{n}-".encode() + template.splitlines()[
            -1
        ] + b"\n"


def time_two_runs(folder: Path, templates: list[bytes], count: int, kind: str) -> tuple[Cost, Cost]:
    with Portal(latency=LATENCY, page_cap=1000) as portal:
        portal.files = Tables(templates)
        for n in range(count):
            portal.table(str(n), b"", url_type=kind, last_modified="2020-06-01T06:00:00")
        (folder / "watch.yaml").write_text(f"resources: [{{id: p, catalog: '{portal.url}'}}]")
        env = {"RIDESCORE_DATA": f"{folder}/{count}", "RIDESCORE_WATCH": f"{folder}/watch.yaml"}
        print(f"\n{count:,} tables")
        costs = []
        for run, downloads in (("first run", count), ("unchanged week", 0)):
            portal.downloads.clear()
            costs.append(cost := measure([RIDESCORE, "drift", "run"], env))
            print(f"{run:44} {cost.seconds:7.2f} s {cost.cpu_seconds:7.2f} s CPU", end=" ")
            print(f"{cost.megabytes:6.0f} MB, {portal.downloads.total():,} downloads")
            assert portal.downloads.total() == downloads
    first, unchanged = costs
    against("unchanged / first", unchanged.seconds / first.seconds, 0.2)
    against("peak memory, GB", max(first.megabytes, unchanged.megabytes) / 1024, 1)
    return first, unchanged


def main(kind: str = "upload", few: str = "500", many: str = "5000") -> None:
    """`kind` is `upload` for files that the site stores, or `link` for those that it does not."""
    os.environ.pop("RIDESCORE_DRIFT_DATABASE", None)
    with tempfile.TemporaryDirectory() as name:
        step("write_files", files := Path(name, "files"), TEMPLATES)
        templates = [path.read_bytes() for path in sorted(files.iterdir())]
        (small, _), (large, _) = (
            time_two_runs(Path(name), templates, int(n), kind) for n in (few, many)
        )
    print()
    against(
        f"first run, {many} tables / {few}", large.seconds / small.seconds, int(many) / int(few)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
