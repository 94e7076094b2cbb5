"""The weekly job's last step in Dagster: `drift_report`, its checks, and resolving findings."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import dagster as dg
from pydantic import Field

from asset_checks import plain_failures
from drift.changes import RESOLUTION_HELP, Resolution
from ridescore_core import markdown_lines

if TYPE_CHECKING:
    from drift.store.records import Finding
    from drift.weekly.scope import Scope

REPORT, RESOLVE_JOB = "drift_report", "resolve_findings"
POLICY_CHECK, SIGHT_CHECK = "open_findings_are_within_policy", "every_resource_was_seen"
_HOW_TO_RESOLVE = (
    f"Follow a finding's Resolve link, or open the launchpad of the job {RESOLVE_JOB}."
)


class Resolving(dg.Config):
    """Findings to close before the report is made. All that is given must hold of each."""

    ids: list[str] = Field([], description="The findings' ids.")
    resource: str = Field("", description="A resource's name, or a pattern such as portal/*.")
    classes: list[str] = Field([], description="Such as additive, or unavailable.")
    outcome: Resolution = Field(description=RESOLUTION_HELP)
    note: str = Field("", description="Kept in the history beside the outcome.")


class ReportConfig(dg.Config):
    resolve: Resolving | None = None


def report_asset(
    after: dg.AssetsDefinition,
    scope_of: "Callable[[dg.AssetExecutionContext], Scope]",
    resources: set[str],
) -> dg.AssetsDefinition:
    @dg.asset(
        name=REPORT,
        group_name="drift",
        kinds={"python"},
        deps=[after],
        check_specs=[
            dg.AssetCheckSpec(
                POLICY_CHECK,
                asset=REPORT,
                description="No open finding is of a class on which the watch list warns or fails.",
                blocking=True,
            ),
            dg.AssetCheckSpec(
                SIGHT_CHECK, asset=REPORT, description="The last run read every table in full."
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
        from drift.weekly.history import HistoryLocation
        from drift.weekly.job import classify_and_report
        from drift.weekly.report_metadata import findings_page, report_metadata
        from drift.weekly.report_text import policy_lines, sight_lines
        from drift.weekly.triage import Selection, resolve_findings

        def link(finding: "Finding") -> str | None:
            return _launchpad(context, finding.id)

        with plain_failures():
            place, scope = HistoryLocation.from_environment(), scope_of(context)
            if asked := config.resolve:
                selection = Selection(asked.ids, asked.resource, asked.classes)
                closed = resolve_findings(place, scope, selection, asked.outcome, asked.note)
                context.log.info(f"Closed as {asked.outcome}: {', '.join(f.id for f in closed)}")
            report = classify_and_report(place, scope)
        for warning in report.unsent:
            context.log.warning(warning)
        yield dg.Output(report, metadata=report_metadata(report, _HOW_TO_RESOLVE, link))
        severity, gaps = dg.AssetCheckSeverity, sight_lines(report)
        yield dg.AssetCheckResult(
            check_name=SIGHT_CHECK,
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
                "findings": findings_page(report, report.at_stake, link),
                "breaking_the_policy": len(report.at_stake),
            },
        )

    return drift_report


def resolve_job() -> Any:
    return dg.define_asset_job(
        RESOLVE_JOB,
        [REPORT],
        config=_run_config([]),
        description="Close findings with an outcome and a note, and bring the report up to date.",
    )


def _run_config(ids: list[str]) -> dict[str, Any]:
    resolve = {"ids": ids, "resource": "", "classes": [], "outcome": "upstream", "note": ""}
    return {"ops": {REPORT: {"config": {"resolve": resolve}}}}


def _launchpad(context: dg.AssetExecutionContext, finding: str) -> str | None:
    """A run that a command started does not know the name of its code location."""
    import yaml

    if not (origin := context.run.remote_job_origin):
        return None
    location = quote(origin.repository_origin.code_location_origin.location_name, safe="")
    config = quote(yaml.safe_dump(_run_config([finding]), sort_keys=False), safe="")
    return f"/locations/{location}/jobs/{RESOLVE_JOB}/playground/setup?config={config}"
