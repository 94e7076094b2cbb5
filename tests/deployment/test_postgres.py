import time

import dagster as dg
import psycopg
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    ScheduleInstigatorData,
)

from ridescore_assets.definitions import gather
from tests.deployment.conftest import wait_for


def running_since_last_week(schedule):
    """So that the daemon finds a Monday that is due."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("ridescore"), "__repository__")
    return InstigatorState(
        RemoteInstigatorOrigin(repository, schedule.name),
        InstigatorType.SCHEDULE,
        InstigatorStatus.DECLARED_IN_CODE,
        ScheduleInstigatorData(schedule.cron_schedule, time.time() - 8 * 86_400),
    )


def test_one_setting_moves_both_histories_to_postgresql_where_the_daemon_runs_the_schedule(
    make, postgres_url, monkeypatch, tmp_path
):
    monkeypatch.setenv("RIDESCORE_POSTGRES_URL", postgres_url)
    make.run("build")

    monkeypatch.setenv("DAGSTER_POSTGRES_URL", postgres_url.replace(":", "+psycopg2:", 1))
    with dg.DagsterInstance.from_config(str(make.home)) as instance:
        [schedule] = gather().schedules
        instance.add_instigator_state(running_since_last_week(schedule))
        ticked = dg.RunsFilter(tags={"dagster/schedule_name": schedule.name})
        with make.ui():
            [run] = wait_for(lambda: [run for run in instance.get_runs(ticked) if run.is_finished])
    assert run.is_success

    with psycopg.connect(postgres_url) as database:
        jobs = database.execute("SELECT pipeline_name FROM runs ORDER BY id").fetchall()
        assert jobs == [("build",), ("weekly_drift",)]
        assert database.execute("SELECT count(*) FROM drift_captures").fetchone() == (6,)
    assert not [*make.home.rglob("*.db"), *tmp_path.glob("data/*.sqlite*")]
