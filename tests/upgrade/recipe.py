"""Write a release's archive: what three weeks of use of its command line leave behind.

An archive stands for what users hold, so write it again only to add to it, and never with later
code. That takes `pg_dump`, and a throwaway PostgreSQL server with PostGIS:

    mkdir old && git archive 988eb35 | tar -x -C old
    uv venv old/.venv
    uv pip install -p old/.venv -r old/requirements.txt ./old openpyxl time-machine
    old/.venv/bin/python tests/upgrade/recipe.py 988eb35 postgresql://postgres@127.0.0.1:5432

| In the archive | Holds |
|---|---|
| `data/` | the data folder: packages, datasets, the sample, the SQLite history and kept bytes |
| `descriptions/`, `snapshots/`, `watch.yaml`, `watched/` | the user's own files, as in week 2 |
| `warehouse.sql` | a dump of loaded packages, their ledgers, and a view of the user's |
| `watching.sql` | a dump of the PostgreSQL history, and of the watched table |
| `later/` | what the publishers serve after the upgrade |
| `said.json` | the folder that all this was written in, and what the release reported at the end |
| `package.yaml` | since 988eb35: the user's copy of RideScore's manifest |
| `own/` | since 988eb35: a grammar 2 description, its two packages, and a third that is held |
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import psycopg
from publishers import SITES_DESCRIPTION, SITES_PACKAGE, WATCH_LIST, day_of, write_sites, write_week

import descriptions

RELEASE, SERVER = sys.argv[1:]
HOME = Path(f"/var/tmp/written-by-{RELEASE}")
# The clock is set back, so that the history is already older than any period that the product
# counts, and the tests will meet the same case in any year.
COMMAND = """
import sys, time_machine
time_machine.travel(sys.argv.pop(1) + "T12:00:00+00:00").start()
from ridescore_assets.cli import main
main()
"""


def ridescore(week, *args, status=0, **settings):
    command = [sys.executable, "-c", COMMAND, str(day_of(week)), *args]
    result = subprocess.run(command, cwd=HOME, env=os.environ | settings, stdout=subprocess.PIPE)
    assert result.returncode == status, result.stdout
    return json.loads(result.stdout) if "--json" in args else None


def execute(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statements)


def new_database(name):
    execute(f"{SERVER}/postgres", f"CREATE DATABASE {name}")
    return f"{SERVER}/{name}"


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


def publish_own_files():
    """Publish two versions, then lose half the rows. Return the report of the held package."""
    (HOME / "own/descriptions").mkdir(parents=True)
    (HOME / "own/files").mkdir()
    (HOME / "own/descriptions/sites.yaml").write_text(SITES_DESCRIPTION)
    (HOME / "own/package.yaml").write_text(SITES_PACKAGE)
    folders = "--data", "own/files", "--descriptions", "own/descriptions", "--into", "own/packages"
    for week, (rows, status) in enumerate([(116, 0), (120, 0), (50, 1)]):
        write_sites(HOME / "own/files/sites.csv", rows)
        report = ridescore(week, "publish", "own/package.yaml", *folders, "--json", status=status)
    return report


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    HOME.mkdir()
    warehouse, watching = new_database("warehouse"), new_database("watching")
    os.environ.update(LAKE_URL=watching, RIDESCORE_DESCRIPTIONS=str(HOME / "descriptions"))
    shutil.copytree(Path(descriptions.__file__).with_name("datasets"), HOME / "descriptions")
    (HOME / "watch.yaml").write_text(WATCH_LIST)
    histories = {"sqlite": {}, "postgresql": {"RIDESCORE_DRIFT_DATABASE": watching}}
    said = {"home": str(HOME)}
    if RELEASE != "2246340":
        shutil.copy(Path(descriptions.__file__).with_name("package.yaml"), HOME)
        os.environ.update(RIDESCORE_PACKAGE=str(HOME / "package.yaml"))
        said["held"] = publish_own_files()

    live_three_weeks(histories, watching)
    load_packages(warehouse)

    dump(warehouse, HOME / "warehouse.sql")
    dump(watching, HOME / "watching.sql")
    write_week(HOME / "later/refresh", 3)
    write_week(HOME / "later/second-refresh", 4)
    write_week(HOME / "later/planted", 4, "planted")
    write_week(HOME / "later/restored", 3, "restored")
    said["reports"] = {
        kind: {
            source: ridescore(2, "drift", "report", "--source", source, "--json", **history)
            for source in ("sample", "snapshots")
        }
        for kind, history in histories.items()
    }
    (HOME / "said.json").write_text(json.dumps(said, indent=1))
    with tarfile.open(Path(__file__).with_name(f"{RELEASE}.tar.xz"), "w:xz", preset=9) as archive:
        for path in sorted(HOME.iterdir()):
            archive.add(path, path.name, filter=anonymous)
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
