"""The job `resolve_findings`, which closes or reopens findings and renews the report's page.

It is a job of one op, since the asset's own check would fail the run while any finding breaks the
policy.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from pydantic import Field

from asset_checks import plain_failures
from drift.changes import FINDING_CLASSES, RESOLUTION_HELP
from drift.weekly.names import REPORT, RESOLVE_JOB
from ridescore_core import CannotRun

if TYPE_CHECKING:
    from drift.weekly.scope import Scope


class _Choice(dg.Config):
    ids: list[str] = Field(default=[], description="The findings' ids.")
    note: str = Field(default="", description="Kept in the history.")
    dry_run: bool = Field(default=False, description="Only log what would change.")


class ResolveConfig(_Choice):
    """Findings to close. All that is given must hold of each."""

    resource: str = Field(
        default="", description="A resource's name, or a pattern such as portal/*."
    )
    classes: list[str] = Field(
        default=[], description=f"Findings with no class but these: {', '.join(FINDING_CLASSES)}."
    )
    outcome: str = Field(default="", description=f"upstream, ours or noise. {RESOLUTION_HELP}")


class ReopenConfig(_Choice):
    """Resolved findings to open again."""


class TriageConfig(dg.Config):
    resolve: ResolveConfig = ResolveConfig()
    reopen: ReopenConfig = ReopenConfig()


def resolve_job(
    scope_of: "Callable[[dg.AssetExecutionContext], Scope]", resources: set[str], prefix: list[str]
) -> dg.JobDefinition:
    name, key = "_".join([*prefix, RESOLVE_JOB]), dg.AssetKey([*prefix, REPORT])

    @dg.op(
        name=f"{name}_step", required_resource_keys=resources, out=dg.Out(io_manager_key="unstored")
    )
    def step(context: dg.OpExecutionContext, config: TriageConfig) -> Iterator[Any]:
        from drift.weekly.links import Links
        from drift.weekly.report import report_run
        from drift.weekly.report_metadata import check_results, report_metadata
        from drift.weekly.table_pages import observe_tables

        links = Links.of_run(context.run, prefix)
        with plain_failures(as_asset := dg.AssetExecutionContext(context)):
            scope = scope_of(as_asset)
            parent = context.instance.get_run_by_id(context.run.parent_run_id or "")
            if parent and parent.is_success and parent.run_config == context.run.run_config:
                context.log.info("The run that this repeats has done what the form asks.")
            else:
                context.log.info("\n".join(_triage(scope, config)))
            report = report_run(scope)
            if not (is_dry := config.resolve.dry_run or config.reopen.dry_run):
                observe_tables(context, scope, report, links)
        if not is_dry:
            yield dg.AssetMaterialization(key, metadata=report_metadata(report, links))
            yield from _evaluations(context, key, check_results(report, links))
        yield dg.Output(report)

    @dg.job(
        name=name,
        description="Resolve or reopen findings. With none named, only renew the report's page.",
    )
    def job() -> None:
        step.alias("__".join(key.path))()

    return job


def _triage(scope: "Scope", config: TriageConfig) -> list[str]:
    """Do what the form asks, and return lines that say what was done."""
    from drift.weekly.triage import Selection, reopen_findings, resolve_findings

    resolve, reopen = config.resolve, config.reopen
    selection = Selection(resolve.ids, resolve.resource, resolve.classes)
    resolves, dry_run = resolve.outcome or not selection.is_empty, resolve.dry_run or reopen.dry_run
    if resolves and reopen.ids:
        raise CannotRun("a run either resolves or reopens: fill in only one of the two")
    if resolves:
        return resolve_findings(scope, selection, resolve.outcome, resolve.note, dry_run)
    lines = reopen_findings(scope, reopen.ids, reopen.note, dry_run)
    return lines or ["No finding was named, so none was resolved or reopened."]


def _evaluations(
    context: dg.OpExecutionContext, key: dg.AssetKey, results: list[dg.AssetCheckResult]
) -> Iterator[dg.AssetCheckEvaluation]:
    """Yield the checks' results as those of the report that was just made."""
    (made,) = context.instance.fetch_materializations(key, limit=1).records
    target = AssetCheckEvaluationTargetMaterializationData(
        storage_id=made.storage_id, run_id=made.run_id, timestamp=made.timestamp
    )
    for result in results:
        yield dg.AssetCheckEvaluation(
            asset_key=key,
            check_name=str(result.check_name),
            passed=result.passed,
            metadata=result.metadata,
            target_materialization_data=target,
            severity=result.severity,
            description=result.description,
        )
