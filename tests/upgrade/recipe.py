"""How `2246340.tar.xz` was written: three weeks of use of that commit, through its command line.

The archive stands for what users hold, so write it again only to add to it, and never with later
code. That takes `pg_dump`, and a throwaway PostgreSQL server with PostGIS:

    mkdir old && git archive 2246340 | tar -x -C old
    uv venv old/.venv
    uv pip install -p old/.venv -r old/requirements.txt ./old openpyxl time-machine
    old/.venv/bin/python tests/upgrade/recipe.py postgresql://postgres@127.0.0.1:5432

| In the archive | Holds |
|---|---|
| `data/` | the data folder: packages, datasets, the sample, the SQLite history and kept bytes |
| `descriptions/`, `snapshots/`, `watch.yaml`, `watched/` | the user's own files, as in week 2 |
| `warehouse.sql` | a dump of loaded packages, their ledgers, and a view of the user's |
| `watching.sql` | a dump of the PostgreSQL history, and of the watched table |
| `later/` | what the publishers serve after the upgrade |
| `said.json` | the folder that all this was written in, and what 2246340 reported at the end |
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import psycopg
from publishers import WATCH_LIST, day_of, write_week

import descriptions

HOME = Path("/var/tmp/written-by-2246340")
# The clock is set back, so that the history is already older than any period that the product
# counts, and the tests will meet the same case in any year.
COMMAND = """
import sys, time_machine
time_machine.travel(sys.argv.pop(1) + "T12:00:00+00:00").start()
from ridescore_assets.cli import main
main()
"""


def ridescore(week, *args, **settings):
    command = [sys.executable, "-c", COMMAND, str(day_of(week)), *args]
    output = subprocess.check_output(command, cwd=HOME, env=os.environ | settings)
    return json.loads(output) if "--json" in args else None


def execute(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


def new_database(server, name):
    execute(f"{server}/postgres", f"CREATE DATABASE {name}")
    return f"{server}/{name}"


def dump(url, path):
    """As plain statements, which need no psql to restore."""
    command = ["pg_dump", "--no-owner", "--rows-per-insert=1000", url]
    lines = subprocess.check_output(command).splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if not line.startswith(b"\\")))


def live_three_weeks(histories, lake):
    for week in range(3):
        write_week(HOME, week)
        execute(lake, (HOME / "lake.sql").read_text(encoding="utf-8"))
        if week == 2:
            path = HOME / "descriptions/crashes.yaml"
            path.write_text(path.read_text().replace("title: ", "title: Our ", 1))
        for source in ["sample", "snapshots"][week == 2 :]:
            ridescore(week, "build", "--source", source)
            reports = {
                kind: ridescore(week, "drift", "run", "--json", **history)
                for kind, history in histories.items()
            }
        if week == 1:
            for kind, report in reports.items():
                for number, finding in enumerate(report["findings"]):
                    outcome = ["upstream", "ours", "noise"][number % 3]
                    how = "--as", outcome, "--note", "Asked the publisher."
                    ridescore(week, "drift", "resolve", finding["id"], *how, **histories[kind])
    (HOME / "lake.sql").unlink()


def load_packages(warehouse):
    ridescore(0, "load", "data/packages/1.0.0", "--database", warehouse)
    execute(warehouse, "CREATE VIEW my_streets AS SELECT * FROM road_segment")
    ridescore(1, "load", "data/packages/1.1.0", "--database", warehouse)
    ridescore(1, "load", "data/sample/packages/1.0.0", "--database", warehouse, "--schema", "demo")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main(server):
    HOME.mkdir()
    warehouse, watching = new_database(server, "warehouse"), new_database(server, "watching")
    os.environ.update(LAKE_URL=watching, RIDESCORE_DESCRIPTIONS=str(HOME / "descriptions"))
    shutil.copytree(Path(descriptions.__file__).with_name("datasets"), HOME / "descriptions")
    (HOME / "watch.yaml").write_text(WATCH_LIST)
    histories = {"sqlite": {}, "postgresql": {"RIDESCORE_DRIFT_DATABASE": watching}}

    live_three_weeks(histories, watching)
    load_packages(warehouse)

    dump(warehouse, HOME / "warehouse.sql")
    dump(watching, HOME / "watching.sql")
    write_week(HOME / "later/refresh", 3)
    write_week(HOME / "later/second-refresh", 4)
    write_week(HOME / "later/planted", 4, "planted")
    write_week(HOME / "later/restored", 3, "restored")
    reports = {
        kind: {
            source: ridescore(2, "drift", "report", "--source", source, "--json", **history)
            for source in ("sample", "snapshots")
        }
        for kind, history in histories.items()
    }
    (HOME / "said.json").write_text(json.dumps({"home": str(HOME), "reports": reports}, indent=1))
    with tarfile.open(Path(__file__).with_name("2246340.tar.xz"), "w:xz", preset=9) as archive:
        for path in sorted(HOME.iterdir()):
            archive.add(path, path.name, filter=anonymous)
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main(sys.argv[1])
