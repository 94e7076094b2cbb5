"""Every button that a project's definitions put in Dagster's UI, as the request that it sends."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster_graphql.test.utils import execute_dagster_graphql

from asset_checks.code_location import load_definitions

ASSET_JOB = "__ASSET_JOB"
ANSWER = "{ __typename ... on LaunchRunSuccess { run { id } } ... on PythonError { message } }"
LAUNCH = f"mutation($run: ExecutionParams!) {{ answer: launchRun(executionParams: $run) {ANSWER} }}"
RE_EXECUTE = f"""mutation($run: ReexecutionParams!) {{
  answer: launchRunReexecution(reexecutionParams: $run) {ANSWER} }}"""
SETTINGS = {
    # Runs wait in a queue, from which the test starts each in its own process.
    "run_coordinator": {"module": "dagster._core.run_coordinator", "class": "QueuedRunCoordinator"},
    "run_launcher": {
        "module": "dagster._core.launcher.sync_in_memory_run_launcher",
        "class": "SyncInMemoryRunLauncher",
    },
    "telemetry": {"enabled": False},
}


@dataclass(frozen=True)
class Button:
    label: str
    checks: frozenset
    assets: tuple = ()
    job: str = ASSET_JOB
    partition: str | None = None


@dataclass
class Outcome:
    run_id: str = field(compare=False)
    failed_steps: set
    red_checks: set
    """Each as `asset:check`."""
    results: list = field(compare=False, repr=False)


def buttons_of(definitions):
    """Materialize for each asset in order, then Execute for the checks, and then the jobs."""
    graph = definitions.resolve_asset_graph()
    nodes = [graph.get(key) for key in graph.toposorted_asset_keys]
    for node in (each for each in nodes if each.is_materializable):
        for partition in _partitions(node):
            label = f"Materialize {node.key.to_user_string()}"
            yield Button(label, frozenset(node.check_keys), (node.key,), partition=partition)
    for node in nodes:
        # The UI disables the button of a check that can run only with its asset.
        alone = [
            c for c in node.check_keys if len(graph.get_execution_set_asset_and_check_keys(c)) < 2
        ]
        if alone:
            yield Button(f"Execute all {node.key.to_user_string()}", frozenset(alone))
        for check in sorted(alone):
            yield Button(f"Execute {check.to_user_string()}", frozenset([check]))
    for job in (each for each in definitions.resolve_all_job_defs() if each.name != ASSET_JOB):
        checks = frozenset(job.asset_layer.asset_graph.asset_check_keys if job.is_asset_job else ())
        for partition in _partitions(job):
            yield Button(f"Launch {job.name}", checks, job=job.name, partition=partition)


def _partitions(target):
    return target.partitions_def.get_partition_keys() if target.partitions_def else [None]


class Ui:
    def __init__(self, workspace, definitions, config):
        self.workspace, self.config = workspace, config
        self.buttons = list(buttons_of(definitions))

    def button(self, label):
        return next(each for each in self.buttons if each.label == label)

    def press(self, button):
        selector = {
            "repositoryLocationName": "project",
            "repositoryName": "__repository__",
            "jobName": button.job,
        }
        if button.job == ASSET_JOB:
            selector["assetSelection"] = [{"path": key.path} for key in button.assets]
            selector["assetCheckSelection"] = [
                {"assetKey": {"path": key.asset_key.path}, "name": key.name}
                for key in button.checks
            ]
        tags = [{"key": "dagster/partition", "value": button.partition}] * bool(button.partition)
        run = {"selector": selector, "runConfigData": self.config}
        return self._run(LAUNCH, run | {"executionMetadata": {"tags": tags}})

    def re_execute(self, outcome, strategy):
        return self._run(RE_EXECUTE, {"parentRunId": outcome.run_id, "strategy": strategy})

    def _run(self, mutation, run):
        """Send a request, and run what it queued. No step may fail with a stack trace."""
        instance, context = self.workspace.instance, self.workspace.create_request_context()
        answer = execute_dagster_graphql(context, mutation, {"run": run}).data["answer"]
        assert answer["__typename"] == "LaunchRunSuccess", (run, answer)
        instance.launch_run(run_id := answer["run"]["id"], context)
        events = [each.dagster_event for each in instance.all_logs(run_id) if each.dagster_event]
        failures = [each for each in events if each.is_step_failure]
        for each in failures:
            assert each.step_failure_data.user_failure_data, (
                each.step_failure_data.error.to_string()
            )
        assert instance.get_run_by_id(run_id).is_success == (not failures), (run, events[-1])
        evaluated = dg.DagsterEventType.ASSET_CHECK_EVALUATION
        results = [each.event_specific_data for each in events if each.event_type == evaluated]
        red = {each.asset_check_key.to_user_string() for each in results if not each.passed}
        return Outcome(run_id, {each.step_key for each in failures}, red, results)


@contextmanager
def ui_of(module, config=None):
    """The UI's server for a module of the working folder, in this process."""
    folder = str(Path.cwd())
    code = LoadableTargetOrigin(module_name=module, working_directory=folder)
    target = InProcessTestWorkspaceLoadTarget(
        InProcessCodeLocationOrigin(code, location_name="project")
    )
    with (
        dg.DagsterInstance.local_temp(folder, SETTINGS) as instance,
        WorkspaceProcessContext(instance, target) as workspace,
    ):
        yield Ui(workspace, load_definitions(module), config or {})
