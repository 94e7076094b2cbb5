"""The asset `drift_report`, which updates the baselines and reports, and the job that resolves."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import dagster as dg
from pydantic import Field

from asset_checks import plain_failures
from drift.changes import RESOLUTION_HELP, Resolution
from ridescore_core import markdown_lines

if TYPE_CHECKING:
    from drift.weekly.scope import Scope

REPORT, RESOLVE_JOB = "drift_report", "resolve_findings"
POLICY_CHECK, COVERAGE_CHECK = "open_findings_are_within_policy", "every_resource_was_seen"


class ResolveConfig(dg.Config):
    """Findings to close before the report is made. All that is given must hold of each."""

    ids: list[str] = Field([], description="The findings' ids.")
    resource: str = Field("", description="A resource's name, or a pattern such as portal/*.")
    classes: list[str] = Field([], description="Such as additive, or unavailable.")
    outcome: Resolution = Field(description=RESOLUTION_HELP)
    note: str = Field("", description="Kept in the history beside the outcome.")


class ReportConfig(dg.Config):
    resolve: ResolveConfig | None = None


def report_asset(
    after: dg.AssetsDefinition,
    scope_of: "Callable[[dg.AssetExecutionContext], Scope]",
    resources: set[str],
    prefix: list[str],
) -> dg.AssetsDefinition:
    key, resolver = dg.AssetKey([*prefix, REPORT]), "_".join([*prefix, RESOLVE_JOB])

    @dg.asset(
        key=key,
        group_name="drift",
        kinds={"python"},
        deps=[after],
        check_specs=[
            dg.AssetCheckSpec(
                POLICY_CHECK,
                asset=key,
                description="No open finding is of a class on which the watch list warns or fails.",
                blocking=True,
            ),
            dg.AssetCheckSpec(
                COVERAGE_CHECK, asset=key, description="The last run read every table in full."
            ),
        ],
        io_manager_key="unstored",
        dagster_type=dg.Any,
        required_resource_keys=resources,
    )
    def drift_report(
        context: dg.AssetExecutionContext, config: ReportConfig
    ) -> Iterator[dg.Output[Any] | dg.AssetCheckResult]:
        """The changes that nothing on our side explains, open until someone resolves them.

        The numbers count the comparisons that are new in this run. The legend explains the words.
        """
        from drift.weekly.report import Selection, report_run, resolve_findings
        from drift.weekly.report_metadata import findings_page, report_metadata
        from drift.weekly.report_text import SHOWN, coverage_lines, policy_lines, send_report
        from drift.weekly.update import update_baselines

        with plain_failures(context):
            scope = scope_of(context)
            if asked := config.resolve:
                selection = Selection(asked.ids, asked.resource, asked.classes)
                closed = resolve_findings(scope, selection, asked.outcome, asked.note)
                context.log.info(f"Closed as {asked.outcome}: {', '.join(f.id for f in closed)}")
            report = send_report(report_run(scope, update_baselines(scope)))
        shown = [*report.findings[:SHOWN], *report.violations[:SHOWN]]
        links = {finding.id: _launchpad(context, prefix, finding.id) for finding in shown}
        for warning in report.unsent:
            context.log.warning(warning)
        how = f"Follow a finding's Resolve link, or open the launchpad of the job {resolver}."
        yield dg.Output(report, metadata=report_metadata(report, how, links))
        severity, gaps = dg.AssetCheckSeverity, coverage_lines(report)
        yield dg.AssetCheckResult(
            check_name=COVERAGE_CHECK,
            passed=not gaps,
            severity=severity.WARN,
            description=markdown_lines(gaps) or "Every resource was seen.",
            metadata={"not_seen": len(report.not_seen)},
        )
        yield dg.AssetCheckResult(
            check_name=POLICY_CHECK,
            passed=report.action == "report",
            severity=severity.ERROR if report.action == "fail" else severity.WARN,
            description=markdown_lines(policy_lines(report, with_changes=True)),
            metadata={
                "findings": findings_page(report, report.violations, links),
                "breaking_the_policy": len(report.violations),
            },
        )

    return drift_report


def resolve_job(prefix: list[str]) -> Any:
    return dg.define_asset_job(
        "_".join([*prefix, RESOLVE_JOB]),
        [dg.AssetKey([*prefix, REPORT])],
        config=_run_config(prefix, []),
        description="Close findings with an outcome and a note, and bring the report up to date.",
    )


def _run_config(prefix: list[str], ids: list[str]) -> dict[str, Any]:
    resolve = {"ids": ids, "resource": "", "classes": [], "outcome": "upstream", "note": ""}
    return {"ops": {"__".join([*prefix, REPORT]): {"config": {"resolve": resolve}}}}


def _launchpad(context: dg.AssetExecutionContext, prefix: list[str], finding: str) -> str | None:
    """Return the address that resolves a finding, or None in a run that a command started."""
    import yaml

    if not (origin := context.run.remote_job_origin):
        return None
    location = quote(origin.repository_origin.code_location_origin.location_name, safe="")
    config = quote(yaml.safe_dump(_run_config(prefix, [finding]), sort_keys=False), safe="")
    job = "_".join([*prefix, RESOLVE_JOB])
    return f"/locations/{location}/jobs/{job}/playground/setup?config={config}"
