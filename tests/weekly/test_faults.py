"""Whatever stops a run, what it captured is kept and the next run finishes the work."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.faults import changes_made_by, run_with, seeded_points
from tests.weekly.weeks import capture, classify, found, prices, put, watch

FILES = 12
HISTORY = Path("data/drift/history.sqlite")
EXPECTED = sorted((f"out/{n}.csv", "removal") for n in range(FILES))


@pytest.fixture(autouse=True)
def a_week_of_changes():
    watch({"id": "out", "path": "out/*.csv"})
    for n in range(FILES):
        put(f"out/{n}.csv", prices(n))
    capture()
    classify()
    for n in range(FILES):
        put(f"out/{n}.csv", prices(n).drop(columns="fuel"))


def captures():
    with closing(sqlite3.connect(HISTORY)) as db:
        return db.execute("SELECT count(*) FROM drift_captures").fetchone()[0]


def test_a_run_killed_or_out_of_disk_at_any_point_is_finished_by_the_next(report):
    shutil.copytree("data", "before")
    known, size = captures(), HISTORY.stat().st_size
    changes = range(1, changes_made_by("drift", "run") + 1)
    growth = range(size, HISTORY.stat().st_size - 4096, 1000)  # of the history, in either step
    faults = {"kill": changes, "full": changes, "kill-writing": growth, "full-writing": growth}
    stored = []
    for fault, point in [(f, point) for f in faults for point in seeded_points(f, faults[f])]:
        shutil.rmtree("data")
        shutil.copytree("before", "data")
        stopped = run_with(fault, point, "drift", "run")
        assert stopped.returncode in (2, -9, -25), (fault, point, stopped.stderr)
        assert "Traceback" not in stopped.stderr
        assert "Stack Trace" not in stopped.stderr

        stored.append(captures() - known)
        assert capture()["profiled"] == FILES - stored[-1]
        assert found(classify()) == EXPECTED
        assert report()["summary"]["evaluated"] == FILES
        assert not list(Path("data/drift/scratch").iterdir())
    assert any(0 < count < FILES for count in stored)


def test_two_runs_at_once_classify_each_pair_once(report):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda _: run_with("none", 0, "drift", "run", "--json"), range(2))
    reports = [json.loads(run.stdout) for run in runs]
    assert report()["summary"]["evaluated"] == FILES
    assert list(map(found, reports)) == [EXPECTED] * 2
