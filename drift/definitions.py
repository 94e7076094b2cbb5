"""The weekly job: `schema_snapshots`, then `drift_report` with its policy check."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import dagster as dg

from asset_checks.dagster_failures import plain_failures
from ridescore_assets.graph.resources import ProjectResource

if TYPE_CHECKING:
    from drift.weekly.report import Report

JOB = "weekly_drift"
POLICY_CHECK = "open_findings_are_within_policy"

_COUNTED = {
    "by_verdict": "verdict",
    "exonerated_by_gate": "exonerated",
    "not_evaluated_by_gate": "not_evaluated",
    "actionable_by_class": "class",
}


@dg.asset(group_name="drift", kinds={"python", "sql"})
def schema_snapshots(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> dg.MaterializeResult[None]:
    """**A bounded profile of each table that has changed:** the raw sources, refreshed first, the
    datasets as last built, and the tables in the watch list.

    It rests on no other asset, and so runs even while the build is broken.
    """
    from drift.weekly.job import capture_everything

    with plain_failures():
        opened = project.open()
        context.log.info(f"source: {opened.label}")
        counts = capture_everything(opened, project.day(), context.log.info)
    numbers = {name: counts[name] for name in ("profiled", "unchanged", "failed")}
    context.log.info(", ".join(f"{count:,} {name}" for name, count in numbers.items()))
    return dg.MaterializeResult(metadata={"source": opened.label, **numbers})


@dg.asset(
    group_name="drift",
    kinds={"python"},
    deps=[schema_snapshots],
    check_specs=[
        dg.AssetCheckSpec(
            POLICY_CHECK,
            asset="drift_report",
            description="No open finding is of a class on which the watch list warns or fails.",
            blocking=True,
        )
    ],
    io_manager_key="in_memory",
    dagster_type=dg.Any,
)
def drift_report(project: ProjectResource) -> Iterator[dg.Output[Any] | dg.AssetCheckResult]:
    """**The changes that no gate can explain away,** open until someone resolves them.

    The numbers count the pairs of snapshots that this run was the first to classify.
    """
    from drift.weekly.job import classify_and_report
    from drift.weekly.report_text import policy_line

    with plain_failures():
        report = classify_and_report(project.open())
    yield dg.Output(report, metadata=_metadata(report))
    severity = dg.AssetCheckSeverity
    yield dg.AssetCheckResult(
        passed=report.action == "report",
        severity=severity.ERROR if report.action == "fail" else severity.WARN,
        description=policy_line(report),
    )


def _metadata(report: "Report") -> dict[str, Any]:
    from drift.weekly.report_text import findings_table, headline, notices_table

    numbers: dict[str, float] = {"open_findings": len(report.findings)}
    for name, counts in report.summary.as_json().items():
        if name in _COUNTED:
            numbers |= {f"{_COUNTED[name]}/{each}": count for each, count in counts.items()}
        else:
            numbers[name] = counts
    numbers["taken_back_by_g7"] = len(report.taken_back)
    if report.precision is not None:
        numbers["precision"] = report.precision
    return {
        "findings": dg.MetadataValue.md(findings_table(report)),
        "notices": dg.MetadataValue.md(notices_table(report)),
        "summary": headline(report),
        "source": report.source,
        **numbers,
    }


_job = dg.define_asset_job(
    JOB, [schema_snapshots, drift_report], description="Capture every table, and report on drift."
)

definitions = dg.Definitions(
    assets=[schema_snapshots, drift_report],
    jobs=[_job],
    schedules=[
        dg.ScheduleDefinition(
            job=_job,
            cron_schedule="15 6 * * 1",
            execution_timezone="America/New_York",
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    ],
    # The report goes to whoever started the run. The history is its lasting form.
    resources={"in_memory": dg.mem_io_manager},
)
