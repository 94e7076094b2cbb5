"""The weekly job: `schema_snapshots`, then `drift_report` with its policy check."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from asset_checks.described_assets import DescribedAssets
from drift.weekly.capture_assets import capture_assets

if TYPE_CHECKING:
    from drift.weekly.scope import Scope

JOB, REPORT = "weekly_drift", "drift_report"
POLICY_CHECK = "open_findings_are_within_policy"


class _Unstored(dg.IOManager):
    """The report goes to whoever started the run. The history is its lasting form."""

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        pass

    def load_input(self, context: dg.InputContext) -> None:
        pass


def drift_definitions(
    data: DescribedAssets | None = None,
    watch: str | Path | None = None,
    *,
    cron: str = "15 6 * * 1",
    timezone: str = "UTC",
    shards: int | None = None,
    prepare: "Callable[[dg.AssetExecutionContext, Scope], Scope] | None" = None,
) -> dg.Definitions:
    """A scheduled job that watches the assets in `data` and the tables in the list at `watch`.

    `shards` splits the watch list into so many steps: by default `RIDESCORE_DRIFT_SHARDS`, or 1.
    `prepare` may change what each run looks at, to add the raw files behind the assets.
    """
    if not (data or watch or prepare):
        raise dg.DagsterInvalidDefinitionError("drift_definitions needs data, watch or both")
    watch_list = Path(watch).resolve() if watch else None
    resources = data.resources if data else set()

    def scope_of(context: dg.AssetExecutionContext) -> "Scope":
        from drift.weekly.scope import OwnData, Scope

        scope = Scope(watch_list, OwnData(), "this project") if data else Scope(watch_list)
        return prepare(context, scope) if prepare else scope

    captures = capture_assets(data, scope_of, shards)

    @dg.asset(
        name=REPORT,
        group_name="drift",
        kinds={"python"},
        deps=captures[-1:],
        check_specs=[
            dg.AssetCheckSpec(
                POLICY_CHECK,
                asset=REPORT,
                description="No open finding is of a class on which the watch list warns or fails.",
                blocking=True,
            )
        ],
        io_manager_key="unstored",
        dagster_type=dg.Any,
        required_resource_keys=resources,
    )
    def drift_report(
        context: dg.AssetExecutionContext,
    ) -> Iterator[dg.Output[Any] | dg.AssetCheckResult]:
        """**The changes that no gate can explain away,** open until someone resolves them.

        The numbers count the pairs of snapshots that this run was the first to classify.
        """
        from drift.weekly.history import HistoryPlace
        from drift.weekly.job import classify_and_report
        from drift.weekly.report_metadata import report_metadata
        from drift.weekly.report_text import policy_line

        with plain_failures():
            report = classify_and_report(HistoryPlace.from_environment(), scope_of(context))
        yield dg.Output(report, metadata=report_metadata(report))
        severity = dg.AssetCheckSeverity
        yield dg.AssetCheckResult(
            passed=report.action == "report",
            severity=severity.ERROR if report.action == "fail" else severity.WARN,
            description=policy_line(report),
        )

    steps = [*captures, drift_report]
    job = dg.define_asset_job(JOB, steps, description="Capture every table, and report on drift.")
    schedule = dg.ScheduleDefinition(
        job=job,
        cron_schedule=cron,
        execution_timezone=timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(
        steps, jobs=[job], schedules=[schedule], resources={"unstored": _Unstored()}
    )
