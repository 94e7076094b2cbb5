"""The history, on SQLite and on PostgreSQL."""

import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import sqlalchemy as sa

from drift.cascade import classify_change
from drift.store import schema
from drift.store.baselines import add_transitions, load_comparison
from drift.store.captures import add_capture, latest_captures
from drift.store.history import History, HistoryLocation, lock_history, open_history
from drift.store.records import BaselineState, CaptureMetadata, Transition
from drift.weekly.kept_copies import profile
from drift.weekly.report import read_report
from drift.weekly.scope import WATCHED, Scope
from drift.weekly.update import Update, update_baselines, update_history
from ridescore_core.errors import CannotRun
from tests.services import free_port
from tests.weekly.weeks import capture, found, prices, put, watch

WEEKS = [prices(), prices().drop(columns="fuel"), prices(rows=70), prices().assign(brand="x")]


def rows(table):
    with open_history(HistoryLocation.from_environment()) as engine, engine.connect() as db:
        return db.execute(table.select()).all()


@pytest.fixture
def then(either_store, week):
    watch({"id": "a", "path": "a.csv"})
    return lambda frame: put("a.csv", frame) or week()


def test_rows_are_only_ever_added(then, ridescore):
    before = set()
    for frame in WEEKS:
        report = then(frame)
        now = {(name, row) for name, table in schema.metadata.tables.items() for row in rows(table)}
        assert now > before
        before = now
    ridescore("drift", "resolve", report["findings"][0]["id"], "--as", "ours", "--note", "Ours.")
    assert all(row in rows(schema.metadata.tables[name]) for name, row in before)
    assert {row.note for row in rows(schema.closures)} == {None, "Ours."}


def test_a_capture_equal_to_the_latest_adds_no_snapshot(then):
    then(prices())
    then(prices())
    assert len(rows(schema.snapshots)) == len(rows(schema.captures)) == 1


def test_every_verdict_can_be_derived_again_once_the_data_is_gone(then):
    for frame in WEEKS:
        then(frame)
    Path("a.csv").unlink()
    shutil.rmtree("data/drift/kept")
    with open_history(HistoryLocation.from_environment()) as engine, engine.connect() as db:
        pairs = [load_comparison(db, row.id) for row in rows(schema.verdicts)]
    assert len(pairs) == 4
    for pair in pairs:
        assert classify_change(pair.before, pair.after, pair.context) == pair.verdict


def test_a_capture_cannot_be_classified_twice(then):
    then(prices())
    with (
        pytest.raises(CannotRun, match=r"(?i)unique"),
        open_history(HistoryLocation.from_environment()) as engine,
        engine.begin() as db,
    ):
        add_transitions(
            db, WATCHED, [Transition(latest_captures(db, WATCHED)["a"], BaselineState())]
        )


def test_runs_at_once_share_the_pairs_out(then, tmp_path):
    for frame in WEEKS:
        put("a.csv", frame)
        capture()
    place = HistoryLocation.from_environment()
    # Machines that share a PostgreSQL history have no folder, and so no lock file, in common.
    machines = [
        replace(place, folder=tmp_path / name) if place.database else place for name in "abc"
    ]
    with ThreadPoolExecutor() as pool:
        updates = list(
            pool.map(lambda each: update_baselines(Scope(None, location=each)), machines)
        )
    assert sorted(len(update.verdicts) for update in updates) == [0, 0, 3]


def test_a_quiet_week_reads_no_snapshot_and_no_old_verdict(then):
    for frame in WEEKS[:3]:
        then(frame)
    statements = []

    def listen(_connection, _cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", listen)
    then(WEEKS[2])
    sa.event.remove(sa.Engine, "before_cursor_execute", listen)
    assert not any("drift_snapshots" in statement for statement in statements)
    verdicts = [each for each in statements if "verdicts.body" in each]
    assert all(re.search("finding_id IS NULL|LIMIT|drift_returns", each) for each in verdicts)


def test_a_reports_queries_grow_with_the_resources_and_not_with_the_weeks(tmp_path):
    put("a.csv", prices(rows=3))
    snapshot = profile(Path("a.csv"), CaptureMetadata("", "file", "1"), None)

    def steps(resources, weeks):
        """Of SQLite's virtual machine, which unlike seconds are the same on every run."""
        counted, folder = [], tmp_path / f"{resources}-{weeks}"
        with open_history(HistoryLocation(folder)) as engine:
            history = History(engine, WATCHED, folder)
            with engine.begin() as db:
                for week, name in product(range(weeks), range(resources)):
                    add_capture(
                        db, WATCHED, str(name), CaptureMetadata(str(week), "file", "1"), snapshot
                    )
            update_history(history, Update())
            with engine.connect() as db:
                db.connection.set_progress_handler(lambda: counted.append(1), 10)
            update_history(history, Update())
            with engine.connect() as db:
                latest_captures(db, WATCHED)
                read_report(db, Scope(None))
        return len(counted)

    small = steps(resources=30, weeks=1)
    assert 2 * small < steps(resources=120, weeks=1) <= 4 * small
    assert steps(resources=30, weeks=6) < 1.1 * small


def test_a_history_from_a_later_release_is_refused(either_store, ridescore):
    assert rows(schema.versions) == [(3,)]
    with open_history(HistoryLocation.from_environment()) as engine, engine.begin() as db:
        db.execute(schema.versions.insert(), {"version": 4})
    result = ridescore("drift", "report")
    assert (result.exit_code, "schema version 4" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1:{}/x",
        "postgresql://me:hunter2@127.0.0.1:{}/x",
        "postgresql+nothing://me:hunter2@127.0.0.1:{}/x",
        "sqlite:///no/such/folder/history.sqlite",
    ],
)
def test_a_history_out_of_reach_is_said_without_its_password(url, ridescore, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", url.format(free_port()))
    result = ridescore("drift", "report")
    assert (result.exit_code, "RIDESCORE_DRIFT_DATABASE" in result.stderr) == (2, True)
    assert "hunter2" not in result.output


@pytest.mark.parametrize("store", ["folder", "postgres_url", "pooled_url"])
def test_the_lock_admits_one_run_or_several_shards(store, request, tmp_path):
    url = None if store == "folder" else request.getfixturevalue(store)
    inside, together = set(), []

    def hold(number, shard):
        folder = tmp_path / str(url and number)  # Machines have no lock file in common.
        with lock_history(HistoryLocation(folder, url), shard) as engine, engine.connect() as db:
            inside.add(number)
            latest_captures(db, WATCHED)
            time.sleep(0.1)
            together.append(set(inside))
            inside.remove(number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4), [None, None, None, 0]))
    assert list(map(len, together)) == [1] * 4
    first, second = (HistoryLocation(tmp_path / str(url and name), url) for name in "ab")
    with lock_history(first, 0), lock_history(second, 1):
        pass


def test_the_job_runs_behind_pgbouncer(pooled_url, week, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", pooled_url)
    watch({"id": "a", "path": "*.csv"})
    for frame in WEEKS[:2]:
        for n in range(12):
            put(f"{n}.csv", frame)
        report = week()
    assert len(report["findings"]) == 12


def test_the_history_and_its_copies_are_their_owners_alone(week):
    def open_to_others():
        paths = [folder, folder / "history.sqlite", *folder.glob("kept/**/*")]
        assert len(paths) == 4
        return [path for path in paths if path.stat().st_mode & 0o077]

    folder = Path("data/drift")
    watch({"id": "a", "path": "a.csv"})
    put("a.csv", prices())
    week()
    assert open_to_others() == []
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    week()
    assert open_to_others() == []


@pytest.mark.parametrize("command", ["run", "report"])
def test_an_emptied_history_is_no_fresh_start(command, week, ridescore):
    watch()
    week()
    Path("data/drift/history.sqlite").write_bytes(b"")
    for _ in range(2):
        result = ridescore("drift", command)
        assert (result.exit_code, "has been emptied" in result.stderr) == (2, True)


def test_a_damaged_tally_leaves_the_summary_right(then, report):
    for frame in WEEKS:
        then(frame)
    summary = report()["summary"]
    assert summary["exonerated_by_gate"]["G7_persistence"] == 1
    with open_history(HistoryLocation.from_environment()) as engine, engine.begin() as db:
        db.execute(schema.summary_counts.update().filter_by(id=1), {"counts": "{"})
    assert report()["summary"] == summary


@pytest.mark.parametrize(
    "column",
    [
        "snapshots.body", "captures.evidence", "verdicts.body", "verdicts.context",
        "standings.body", "tallies.counts", "run_results.body",
    ],
)  # fmt: skip
def test_damaged_rows_stop_no_run_and_hide_no_change(column, week, ridescore):
    watch({"id": "a", "path": "*.csv"})
    put("same.csv", prices(1))
    for frame in WEEKS[:2]:
        put("a.csv", frame)
        week()
    with open_history(HistoryLocation.from_environment()) as engine, engine.begin() as db:
        db.exec_driver_sql(
            "UPDATE drift_{} SET {} = CAST(x'ff' AS TEXT)".format(*column.split("."))
        )
    put("a.csv", WEEKS[1].assign(brand="x"))
    Path("same.csv").rename("away")
    week()
    Path("away").rename("same.csv")
    report = week()
    assert [name for name, _ in found(report)] == ["a/a.csv"] * 2
    assert report["findings"][1]["diff"]["added"] == ["brand"]
    assert ridescore("drift", "history", "a/a.csv").exit_code == 0
