"""The weekly job over many watched files, and a week's report over a large, old history."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import RIDESCORE, Cost, against, measure, side_by_side

ROWS = 1_000
RESOURCES, CHANGED, WEEKS = 30_000, 300, 26
PEER = """
import pathlib, sys, pandas
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.csv")):
    pandas.read_csv(path).describe(include="all")
"""


def write_files(folder: str, count: str) -> None:
    """Tables of ten columns: a key, a date, categories, text and numbers."""
    import numpy as np
    import pandas as pd

    Path(folder).mkdir()
    for n in range(int(count)):
        chance = np.random.default_rng(n)
        table = {
            "id": [f"{n}-{row}" for row in range(ROWS)],
            "day": np.datetime64("2024-01-01") + chance.integers(0, 700, ROWS),
            "region": chance.choice(["north", "south", "east", "west"], ROWS),
            "fuel": chance.choice(["diesel", "petrol", "gas"], ROWS),
            "station": [f"Station {k}" for k in chance.integers(0, 400, ROWS)],
            "price": chance.uniform(1, 3, ROWS).round(3),
            "litres": chance.integers(100, 90_000, ROWS),
            "pumps": chance.integers(1, 12, ROWS),
            "latitude": chance.uniform(38, 39, ROWS).round(5),
            "longitude": chance.uniform(-78, -77, ROWS).round(5),
        }
        pd.DataFrame(table).to_csv(Path(folder, f"{n}.csv"), index=False)


def write_history(file: str, weeks: str) -> None:
    """Every resource changed in each earlier week, and `CHANGED` lost a column in this one."""
    import sqlalchemy as sa
    from msgspec.structs import replace

    from drift.store.captures import add_capture
    from drift.store.history import History, HistoryLocation, open_history
    from drift.store.records import CaptureMetadata
    from drift.weekly.kept_copies import profile
    from drift.weekly.scope import WATCHED
    from drift.weekly.update import Update, update_history

    def metadata(content: str) -> CaptureMetadata:
        return CaptureMetadata(content, "file", "benchmark")

    place, snapshot = HistoryLocation.from_environment(), profile(Path(file), metadata(""), None)
    with open_history(place) as engine:
        for content in ("first", "second"):  # One resource takes the real path; the rest copy it.
            with engine.begin() as db:
                add_capture(db, WATCHED, "0", metadata(content), snapshot)
            update_history(History(engine, WATCHED, place.folder), Update())
        with engine.begin() as db:
            names = [{"name": str(n), "history": WATCHED} for n in range(1, RESOURCES)]
            db.execute(sa.text("INSERT INTO drift_resources VALUES (NULL, :history, :name)"), names)
            for _ in range(int(weeks)):
                db.exec_driver_sql("""
                    INSERT INTO drift_captures
                    SELECT NULL, r.id, snapshot, is_truncated, evidence, at, unsure
                    FROM drift_resources r, drift_captures c WHERE c.id = 2""")
            db.exec_driver_sql("""
                INSERT INTO drift_verdicts SELECT NULL, c.id, before, after, NULL, context, body
                FROM drift_captures c, drift_verdicts v WHERE c.id > 2 AND v.id = 1""")
            db.exec_driver_sql("""
                INSERT INTO drift_standings
                SELECT c.resource_id, c.id, json_set(body, '$.sound', c.id)
                FROM drift_captures c, drift_standings s WHERE c.id > 2 AND s.capture_id = 2""")
            narrower = replace(snapshot, columns=snapshot.columns[:-1], digest="narrower")
            for n in range(CHANGED):
                add_capture(db, WATCHED, str(n), metadata("third"), narrower)


def report_week() -> None:
    from drift.weekly.report import report_run
    from drift.weekly.scope import Scope
    from drift.weekly.update import update_baselines

    scope = Scope(None)
    report = report_run(scope, update_baselines(scope))
    assert report.summary.evaluated == len(report.findings) == CHANGED


def step(name: str, *args: object, data: Path | None = None) -> Cost:
    command = [sys.executable, "-m", "benchmarks.watch", name, *map(str, args)]
    return measure(command, {"RIDESCORE_DATA": str(data)} if data else None)


def watching(folder: Path, count: int) -> dict[str, Cost]:
    files, data = folder / f"files{count}", folder / f"data{count}"
    step("write_files", files, count)
    (files / "watch.yaml").write_text("resources: [{id: files, path: '*.csv'}]")
    env = {"RIDESCORE_DATA": str(data), "RIDESCORE_WATCH": str(files / "watch.yaml")}

    def run(first: bool) -> Cost:
        if first:
            shutil.rmtree(data, ignore_errors=True)
        return measure([RIDESCORE, "drift", "run", "--source", "sample"], env)

    print(f"\n{count:,} files of {ROWS:,} rows")
    costs = side_by_side(
        {
            "pandas": lambda: measure([sys.executable, "-c", PEER, files]),
            "first run": lambda: run(first=True),
            "unchanged run": lambda: run(first=False),
        }
    )
    against("first run / pandas", costs["first run"].seconds / costs["pandas"].seconds, 5)
    against("unchanged / first", costs["unchanged run"].seconds / costs["first run"].seconds, 0.2)
    return costs


def reporting(folder: Path) -> None:
    def week(weeks: int) -> Cost:
        shutil.rmtree(folder / "copy", ignore_errors=True)
        shutil.copytree(folder / f"weeks{weeks}", folder / "copy")
        os.sync()
        return step("report_week", data=folder / "copy")

    for weeks in (1, WEEKS):
        step("write_history", folder / "files100/0.csv", weeks, data=folder / f"weeks{weeks}")
    print(f"\nA week's report over {RESOURCES:,} resources, {CHANGED} of them changed")
    young, old = side_by_side(
        {"after 1 week": lambda: week(1), f"after {WEEKS} weeks": lambda: week(WEEKS)}
    ).values()
    against(f"after {WEEKS} weeks / after 1", old.seconds / young.seconds, 1.5)


def main() -> None:
    os.environ.pop("RIDESCORE_DRIFT_DATABASE", None)
    with tempfile.TemporaryDirectory() as name:
        few, many = (watching(Path(name), count) for count in (100, 1_000))
        print()
        growth = many["first run"].seconds / few["first run"].seconds
        against("first run, 1,000 files / 100", growth, 10)
        # Most of an unchanged run is Dagster starting, which the difference leaves out.
        further = {run: many[run].seconds - few[run].seconds for run in many}
        ratio = further["unchanged run"] / further["first run"]
        against("unchanged / first, for the further 900", ratio, 0.2)
        reporting(Path(name))


if __name__ == "__main__":
    globals()[sys.argv[1] if sys.argv[1:] else "main"](*sys.argv[2:])
