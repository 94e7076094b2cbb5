"""What Dagster's UI launches for checks, sent through its GraphQL API."""

import dagster as dg
import pytest
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_graphql.test.utils import execute_dagster_graphql

from tests.projects.conftest import MONTHS

LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
  __typename ... on LaunchRunSuccess { run { id } } ... on PythonError { message } } }"""
AT_ONCE = {
    "run_launcher": {
        "module": "dagster._core.launcher.sync_in_memory_run_launcher",
        "class": "SyncInMemoryRunLauncher",
    },
    "run_coordinator": {
        "module": "dagster._core.run_coordinator",
        "class": "QueuedRunCoordinator",
    },
    "telemetry": {"enabled": False},
}
CHECKS = ("columns", "types", "key", "nulls", "geometry", "range", "values", "references")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_execute_all_checks_each_partition_that_has_data(parks):
    module = LoadableTargetOrigin(module_name="definitions", working_directory=str(parks.folder))
    origin = InProcessCodeLocationOrigin(module, location_name="parks")
    target = InProcessTestWorkspaceLoadTarget(origin)
    with (
        dg.DagsterInstance.local_temp(str(parks.folder), AT_ONCE) as instance,
        WorkspaceProcessContext(instance, target) as workspace,
    ):

        def execute_all():
            checks = [{"assetKey": {"path": ["inspections"]}, "name": name} for name in CHECKS]
            selector = {
                "repositoryLocationName": "parks",
                "repositoryName": "__repository__",
                "jobName": "__ASSET_JOB",
                "assetSelection": [],
                "assetCheckSelection": checks,
            }
            config = {"execution": {"config": {"in_process": {}}}}
            variables = {"run": {"selector": selector, "runConfigData": config}}
            answer = execute_dagster_graphql(workspace.create_request_context(), LAUNCH, variables)
            assert answer.data["launchRun"]["__typename"] == "LaunchRunSuccess", answer.data
            queued = answer.data["launchRun"]["run"]["id"]
            instance.launch_run(queued, workspace.create_request_context())
            run = instance.get_run_by_id(queued)
            assert run.is_success
            logs = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
            results = [entry.dagster_event.event_specific_data for entry in logs]
            failed = {(each.check_name, each.partition) for each in results if not each.passed}
            return {each.partition for each in results}, failed

        parks.launch("sites")
        parks.launch("inspections", MONTHS[0])
        assert execute_all() == ({None, MONTHS[0]}, set())
        parks.edit("survey/inspections-2026-01.csv", "101,", "101,X")
        parks.build()
        failed = {("references", None), ("references", MONTHS[0])}
        assert execute_all() == ({None, *MONTHS}, failed)
