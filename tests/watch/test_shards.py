"""However the capture is split or stopped, the findings are those of one whole run."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dagster as dg
import pytest

from drift import drift_definitions
from drift.definitions import JOB
from drift.weekly.capture import capture_everything, capture_shard
from drift.weekly.scope import Scope
from drift.weekly.shards import Shard
from ridescore_core.errors import CannotRun
from tests.checkout import ROOT
from tests.services import free_port, lacking
from tests.watch.portal_server import SEARCH
from tests.weekly.weeks import classify, csv, found, noticed, prices, watch, zipped

ON_CELERY = """
import dagster as dg
from dagster_celery import celery_executor
from drift import drift_definitions

executor = celery_executor.configured({{"broker": "{0}", "backend": "{0}"}})
defs = dg.Definitions.merge(
    drift_definitions(watch="watch.yaml", shards=4), dg.Definitions(executor=executor)
)
"""


def two_weeks(portal, run):
    """The second has a change, a move, a loss, an outage and a newcomer."""
    portal.packages.clear()
    for n in range(12):
        portal.table(f"t{n}", csv(prices(n)))
    portal.dataset("z", {"url": portal.file("/z.zip", zipped({"a.csv": prices(20)}))})
    watch({"id": "p", "catalog": portal.url})
    run()
    portal.table("t0", csv(prices(0).drop(columns="fuel")))
    portal.table("moved", csv(prices(1).rename(columns={"price": "cost"})))
    portal.table("new", csv(prices(30)))
    portal.file("/z.zip", zipped({"a.csv": prices(20).assign(open="yes")}))
    del portal.packages["t1"], portal.packages["t2"], portal.files["/files/t3.csv"]
    run()
    report = classify()
    return sorted(found(report)), noticed(report)


@pytest.fixture
def from_one_process(portal, week):
    findings, notices = two_weeks(portal, week)
    assert {change for _, change in findings} >= {"removal", "rename", "additive"}
    assert set(notices.values()) == {"rekeyed", "vanished", "unreachable"}
    shutil.rmtree("data")
    portal.downloads.clear()
    return findings, notices


def test_shards_find_what_one_process_does(portal, from_one_process, monkeypatch):
    def run():
        weekly = drift_definitions(watch="watch.yaml").resolve_job_def(JOB)
        assert len(weekly.execute_in_process().get_asset_materialization_events()) == 5

    monkeypatch.setenv("RIDESCORE_DRIFT_SHARDS", "3")
    assert two_weeks(portal, run) == from_one_process
    assert portal.downloads["/files/t5.csv"] == 1
    assert not list(Path("data/drift/shards").iterdir())


def test_nothing_vanishes_for_want_of_a_shard_or_of_one_shards_listing(portal, week):
    for n in range(8):
        portal.table(f"t{n}", csv(prices(n)))
    watch({"id": "p", "catalog": portal.url})
    week()
    scope = Scope(Path("watch.yaml"))
    shards = [Shard(index, 2, "run") for index in range(2)]
    capture_shard(scope, shards[0], print)
    with pytest.raises(CannotRun, match="shard 1 has left nothing"):
        capture_everything(scope, [], print, shards)
    portal.faults[SEARCH] = lambda _: (500, {}, b"")
    capture_shard(scope, shards[1], print)
    capture_everything(scope, [], print, shards)
    assert noticed(classify()) == {"p": "unreachable"}


@pytest.mark.parametrize("count", ["0", "two", "1000"])
def test_a_wrong_number_of_shards_is_named(count, monkeypatch):
    monkeypatch.setenv("RIDESCORE_DRIFT_SHARDS", count)
    with pytest.raises(CannotRun, match="RIDESCORE_DRIFT_SHARDS must be"):
        drift_definitions(watch="watch.yaml")


@contextmanager
def running(*command):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(Path.cwd())])}
    with subprocess.Popen(command, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_killed_run_carries_on_where_it_stopped(portal, week):
    portal.latency, portal.page_cap = 0.05, 100
    for n in range(80):
        portal.table(f"t{n}", csv(prices(n)))
    watch({"id": "p", "catalog": portal.url})
    with running(sys.executable, "-c", "from tests.weekly.weeks import capture; capture()") as run:
        while portal.downloads.total() < 40 and run.poll() is None:
            time.sleep(0.01)
    time.sleep(2 * portal.latency)
    portal.downloads.clear()
    captured = week()["captured"]
    assert captured["unchanged"] >= 20
    assert portal.downloads.total() == captured["profiled"] == 80 - captured["unchanged"]


def test_two_celery_workers_on_postgresql_find_the_same(
    portal, from_one_process, postgres_url, monkeypatch
):
    pytest.importorskip("celery")
    if not shutil.which("redis-server"):
        lacking("Redis", "redis-server")
    port = free_port()
    broker = f"redis://127.0.0.1:{port}/0"
    Path("on_celery.py").write_text(ON_CELERY.format(broker))
    Path("dagster_celery_config.py").write_text(
        f"broker_url = result_backend = {broker!r}\nworker_prefetch_multiplier = 1\n"
    )
    Path("home").mkdir()
    Path("home/dagster.yaml").write_text("telemetry: {enabled: false}")
    monkeypatch.setenv("DAGSTER_HOME", str(Path("home").resolve()))
    monkeypatch.setenv("RIDESCORE_DRIFT_DATABASE", postgres_url)
    python = sys.executable, "-m"
    celery = *python, "celery", "-A", "dagster_celery.app", "-b", broker, "worker", "--pool=solo"

    def run():
        with running(*python, "dagster", "job", "execute", "-m", "on_celery", "-j", JOB) as launch:
            assert launch.wait(300) == 0

    with ExitStack() as servers, dg.DagsterInstance.get() as instance:
        redis = "redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""
        servers.enter_context(running(*redis))
        for name in ("one", "two"):
            servers.enter_context(running(*celery, "-n", f"{name}@worker"))
        assert two_weeks(portal, run) == from_one_process
        events = (
            log.dagster_event for r in instance.get_runs() for log in instance.all_logs(r.run_id)
        )
        said = [
            e.engine_event_data.metadata
            for e in events
            if e and e.is_engine_event and "shard" in (e.step_key or "")
        ]
    assert len({each["Celery worker"].value for each in said if "Celery worker" in each}) == 2
